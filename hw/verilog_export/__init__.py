"""The core as portable Verilog, with a model's image, test vectors, a testbench and a page about them."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from tensim.hw.axi import WRONG_LENGTH_BIT, AxiCore
from tensim.hw.image import LABEL_BITS, NO_MODEL_BIT, SATURATED_BIT, model_image, result_words, sample_words
from tensim.hw.plan import Plan
from tensim.hw.schedule import cycles
from tensim.hw.verilog import to_verilog
from tensim.model.files import write_atomically
from tensim.model.fixed.arithmetic import RAIL
from tensim.model.fixed.formats import Scaler
from tensim.model.stages import Input
from tensim.model.templates import templates_beside
from tensim.model.trained import Model

MODULE = "tensim_core"


def export_verilog(model: Model, plan: Plan, directory: Path) -> list[Path]:
    """Write the files and return their paths."""
    fixed, elements = model.fixed, model.test_vectors.elements
    image, outcome = model_image(plan, fixed), fixed.run(elements)
    context = {
        "module": MODULE,
        "plan": plan,
        "size": fixed.size,
        "cycles": cycles(plan, fixed.size),
        "image_words": len(image),
        "vectors": len(elements),
        "host_scaled": plan.formats.scaler is Scaler.HOST,
        "rail": RAIL,
        "score_step": fixed.head.score_step,
        # As JSON in a code block, a label stays on one line and is never markup.
        "labels": [json.dumps(label, ensure_ascii=False) for label in model.classes.tolist()],
        "label_bits": LABEL_BITS,
        "saturated_bit": SATURATED_BIT,
        "no_model_bit": NO_MODEL_BIT,
        "wrong_length_bit": WRONG_LENGTH_BIT,
    }
    templates = templates_beside(__file__)
    files = {
        f"{MODULE}.v": to_verilog(AxiCore(plan), MODULE),
        "model.hex": _hex(image, 16),
        "samples.hex": _hex(
            (word for sample in elements for word in sample_words(plan, sample)), plan.port_bits
        ),
        "results.hex": _hex(
            (word for index in range(len(elements)) for word in result_words(outcome, index)), 32
        ),
        **{
            name: templates.get_template(f"{name}.j2").render(context)
            for name in ("testbench.v", "README.md")
        },
    }
    if context["host_scaled"]:
        files["scaling.csv"] = _scaling_table(fixed.input, plan.formats.shape)
    for name, text in files.items():
        write_atomically(directory / name, text)
    return [directory / name for name in files]


def _hex(words: Iterable[int], bits: int) -> str:
    """For `$readmemh`."""
    return "".join(f"{word:0{bits // 4}x}\n" for word in words)


def _scaling_table(entrance: Input, shape: tuple[int, ...]) -> str:
    columns = (
        np.broadcast_to(values, shape).ravel().tolist() for values in (entrance.offset, entrance.divisor)
    )
    return "offset,divisor\n" + "".join(
        f"{offset!r},{divisor!r}\n" for offset, divisor in zip(*columns, strict=True)
    )
