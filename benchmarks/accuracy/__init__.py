"""The figures of docs/results/accuracy.md."""
