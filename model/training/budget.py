"""Limits that a trained model must keep to."""

from typing import Protocol

from tensim.model.stages import FixedModel


class Budget(Protocol):
    """It is asked about blank models, so its answer must depend on their sizes and forms alone."""

    @property
    def name(self) -> str: ...

    def problem(self, fixed: FixedModel) -> str | None:
        """Why the model is over the budget, and the remedy; None if it is within it."""
