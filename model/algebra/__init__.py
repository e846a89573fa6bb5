"""The method in floating point: `tensor` algebra, `landmarks` and the `similarity` K."""
