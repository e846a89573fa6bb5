"""The figures of docs/results/performance.md."""
