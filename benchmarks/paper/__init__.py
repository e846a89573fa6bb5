"""The experiments of Ragusa et al. (2018). docs/results/paper.md has the protocols and results."""
