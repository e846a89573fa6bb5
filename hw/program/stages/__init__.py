"""Each stage of a model as tasks. A stage takes a tensor, adds its tasks to the draft, and gives a tensor."""
