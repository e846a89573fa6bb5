"""A model as a chain of stages."""

from tensim.model.stages.chain import FixedModel, Outcome, Trace

__all__ = ["FixedModel", "Outcome", "Trace"]
