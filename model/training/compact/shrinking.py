"""The orders in which a compact model gives up its parts to meet a budget."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tensim.model.training.compact.recipe import Layout, Recipe
from tensim.model.training.search import halvings

# The entries of the box, its dimensions after whitening, and the prototypes that a class may have.
CORE_SIZES = (
    (96, 48, 64), (96, 32, 32), (80, 32, 16), (64, 32, 12), (64, 24, 8), (48, 24, 8), (48, 24, 4),
    (48, 16, 4), (36, 16, 2), (32, 16, 1), (24, 12, 1), (16, 8, 1), (8, 8, 1), (4, 4, 1),
    (2, 2, 0), (1, 1, 0),
)  # fmt: skip
LANDMARK_SIZES = ((12, 16), (8, 16), (8, 8), (6, 6))  # the core's side, and the landmarks


def ladders(start: Layout, classes: int) -> Iterator[list[Recipe]]:
    """Lists of ever smaller recipes: prototypes alone, with some landmarks, and landmarks alone."""
    recipe = start.recipe
    if recipe.prototypes:
        beside = [(side, min(count, recipe.landmarks)) for side, count in LANDMARK_SIZES if start.prototypes]
        for side, count in dict.fromkeys([(12, 0), *(sizes for sizes in beside if sizes[1])]):
            yield [
                replace(
                    recipe,
                    side=side,
                    landmarks=count,
                    entries=entries,
                    dimensions=dimensions,
                    prototypes=min(recipe.prototypes, max(each * classes, 2)),
                )
                for entries, dimensions, each in CORE_SIZES
            ]
    if recipe.landmarks:
        counts = [recipe.landmarks, *halvings(recipe.landmarks)]
        for core_side, rank in ((recipe.side, 8), (8, 4), (4, 2), (2, 1)):
            ranks = tuple(np.minimum(start.ranks, rank).tolist())
            yield [
                replace(recipe, side=core_side, ranks=ranks, landmarks=count, prototypes=0)
                for count in counts
            ]
