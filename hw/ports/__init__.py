"""Everything between the core and the outside of a chip."""
