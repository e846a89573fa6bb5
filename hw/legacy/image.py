"""A paper model as a version 1 build loads it."""

import numpy as np

from tensim.hw.legacy.plan import Plan
from tensim.hw.legacy.record import plan_signature
from tensim.hw.lib.counters import preset
from tensim.model.arrays import IntArray
from tensim.model.fixed.formats import Size
from tensim.model.stages import FixedModel


def _header(plan: Plan, size: Size) -> dict[str, int]:
    """The counts that let one build run any model within its capacity, in the image's order."""
    sweep = plan.padded_landmarks(size) // plan.term_units
    return {
        **{f"passes_{mode}": preset(passes) for mode, passes in enumerate(plan.passes(size))},
        "sweep": preset(sweep),
        "mode_stride": sweep if size.per_mode else 0,
        "features": preset(plan.padded_features(size)),
        "classes": preset(size.classes),
        "class_passes": preset(plan.class_passes(size)),
        "lane_words": preset(plan.lane_words(size)),
    }


def _slot_lanes(plan: Plan) -> IntArray:
    """The lane of each place in a pass. Term units read their own groups side by side."""
    lanes = np.arange(plan.lanes).reshape(-1, plan.term_units, plan.group_lanes)
    return lanes.transpose(0, 2, 1).ravel()


def _in_slots(plan: Plan, size: Size, mode: int, values: IntArray, fill: int = 0) -> IntArray:
    """(landmarks, rank, ...) -> (passes, places, ...): every landmark's first vector, then every second."""
    rest = values.shape[2:]
    slots = np.full((plan.passes(size)[mode] * plan.lanes, *rest), fill)
    rank, padded = size.ranks[mode], plan.padded_landmarks(size)
    slots[: rank * padded].reshape(rank, padded, *rest)[:, : size.landmarks] = values.swapaxes(0, 1)
    return slots.reshape(-1, plan.lanes, *rest)


def _in_features(plan: Plan, size: Size, values: IntArray, fill: int = 0) -> IntArray:
    """(features, ...) -> (padded features, ...)."""
    rest = values.shape[1:]
    by_mode = values.reshape(-1, size.landmarks, *rest)
    padded = np.full((len(by_mode), plan.padded_landmarks(size), *rest), fill)
    padded[:, : size.landmarks] = by_mode
    return padded.reshape(-1, *rest)


def _basis_rows(plan: Plan, fixed: FixedModel, mode: int) -> IntArray:
    basis = fixed.paper.bases[mode]
    if plan.formats.basis_bits == 8:
        high_bytes = np.pad(basis >> 8 & 0xFF, ((0, 0), (0, 0), (0, basis.shape[2] % 2)))
        basis = high_bytes[..., ::2] | high_bytes[..., 1::2] << 8
    slots = _in_slots(
        plan, fixed.size, mode, np.concatenate([fixed.paper.levels[mode][..., None], basis], axis=2)
    )
    return slots[:, np.argsort(_slot_lanes(plan))].transpose(0, 2, 1).reshape(-1, plan.lanes)


def _weight_rows(plan: Plan, fixed: FixedModel) -> IntArray:
    weights = np.vstack([_in_features(plan, fixed.size, fixed.paper.weights[:-1]), fixed.paper.weights[-1]])
    weights = np.pad(weights, ((0, 0), (0, -fixed.size.classes % plan.lanes)))
    return np.vstack(np.hsplit(weights, plan.class_passes(fixed.size)))


def model_image(plan: Plan, fixed: FixedModel) -> list[int]:
    """16-bit words: the plan's signature, the header, the scaler's table, then the lanes' memories."""
    plan.check(fixed)
    gain, shift, bias = fixed.paper.table.T
    parts = [
        np.array([plan_signature(plan), *_header(plan, fixed.size).values()]),
        np.stack([gain, shift, bias, bias >> 16], axis=1),
        *(_basis_rows(plan, fixed, mode) for mode in range(plan.order)),
        _weight_rows(plan, fixed),
    ]
    return [int(word) for word in np.concatenate([part.ravel() for part in parts]) & 0xFFFF]
