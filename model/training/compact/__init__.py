"""The compact model: a front end, a shared compression, K against few landmarks and E against prototypes."""

from tensim.model.training.compact.search import CompactSearch

__all__ = ["CompactSearch"]
