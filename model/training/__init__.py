"""From labelled samples to a model, with whatever the caller leaves open chosen by cross-validation."""

from tensim.model.training.procedure import train

__all__ = ["train"]
