"""From a design to a bitstream: the clock, the tools, the floorplan, the cache and the build record."""
