"""A whole board in simulation, driven by the exported C driver. docs/results/device.md has the results."""
