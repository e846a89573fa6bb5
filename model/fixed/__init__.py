"""Integer arithmetic that every back end shares: `formats`, `logarithm` and slice `energies`."""
