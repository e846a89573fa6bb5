"""The PC's side of a board: the driver and the programmer."""
