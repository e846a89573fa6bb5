"""What the host needs to serve a board that holds a version 1 bitstream, which was made for one shape."""

from tensim.hw.legacy.image import model_image
from tensim.hw.legacy.plan import Plan
from tensim.hw.legacy.record import pack_plan, plan_from_json, unpack_plan
from tensim.hw.legacy.schedule import cycles

__all__ = ["Plan", "cycles", "model_image", "pack_plan", "plan_from_json", "unpack_plan"]
