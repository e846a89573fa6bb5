"""What serves version 1 gateware, made for one shape: a board that holds it, or a design around it."""

from tensim.hw.legacy.image import model_image
from tensim.hw.legacy.plan import Plan
from tensim.hw.legacy.planner import Supply, exported_plan
from tensim.hw.legacy.record import pack_plan, plan_from_json, unpack_plan
from tensim.hw.legacy.schedule import cycles

__all__ = [
    "Plan",
    "Supply",
    "cycles",
    "exported_plan",
    "model_image",
    "pack_plan",
    "plan_from_json",
    "unpack_plan",
]
