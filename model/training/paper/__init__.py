"""The paper's model: a scaling, K against landmarks, and the head."""

from tensim.model.training.paper.search import PaperSearch

__all__ = ["PaperSearch"]
