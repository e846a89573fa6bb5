"""From labelled samples to a model, with whatever the caller leaves open chosen by cross-validation."""

from tensim.model.training.budget import Budget
from tensim.model.training.options import TrainingOptions
from tensim.model.training.procedure import train

__all__ = ["Budget", "TrainingOptions", "train"]
