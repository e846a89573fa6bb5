"""A plan as data: the record that a board reports, and the JSON in a build's folder."""

import struct
import zlib
from dataclasses import replace
from typing import Any

from tensim.hw.legacy.plan import MAX_ORDER, Plan
from tensim.model.fixed.formats import Form, Formats, Port, Scaler, Size

_RECORD = struct.Struct("<4I4H2H4B13B")
_PORTS, _SCALERS, _FORMS = list(Port), list(Scaler), list(Form)


def pack_plan(plan: Plan) -> bytes:
    formats, room, spare = plan.formats, plan.capacity, [0] * (MAX_ORDER - plan.order)
    return _RECORD.pack(
        *formats.shape, *spare, *room.ranks, *spare, room.landmarks, room.classes,
        *map(_FORMS.index, formats.forms), *spare,
        _PORTS.index(formats.port), _SCALERS.index(formats.scaler), formats.basis_bits, room.per_mode,
        plan.groups, plan.group_lanes, plan.term_units, plan.tile_rows, plan.tile_columns,
        plan.word_elements, plan.buffers, plan.compact, plan.single_port_sample,
    )  # fmt: skip


def unpack_plan(record: bytes) -> Plan:
    fields = _RECORD.unpack(record)
    shape = tuple(size for size in fields[:4] if size)
    forms = tuple(_FORMS[form] for form in fields[10 : 10 + len(shape)])
    port, scaler, basis_bits, per_mode, *array, compact, single_port_sample = fields[14:]
    capacity = Size(fields[8], fields[4 : 4 + len(shape)], fields[9], bool(per_mode))
    formats = Formats(shape, _PORTS[port], _SCALERS[scaler], forms, basis_bits)
    return replace(
        Plan(formats, capacity, *array), compact=bool(compact), single_port_sample=bool(single_port_sample)
    )


def plan_signature(plan: Plan) -> int:
    """The first word of every image made for this plan."""
    return zlib.crc32(pack_plan(plan)) & 0xFFFF


def plan_from_json(data: dict[str, Any]) -> Plan:
    named, room = data["formats"], data["capacity"]
    forms = tuple(map(Form, named["forms"]))
    formats = Formats(
        tuple(named["shape"]), Port(named["port"]), Scaler(named["scaler"]), forms, named["basis_bits"]
    )
    capacity = Size(room["landmarks"], tuple(room["ranks"]), room["classes"], room["per_mode"])
    array = {name: value for name, value in data.items() if name not in ("formats", "capacity")}
    return Plan(formats, capacity, **array)
