"""Float32 C for the host's vector unit, compiled with the model's sizes as constants."""

import platform
from math import prod
from pathlib import Path

import numpy as np

from tensim.model.arrays import AnyArray
from tensim.model.compiler import compile_program, run_program
from tensim.model.fixed.formats import Form
from tensim.timing.baseline import SMALLEST_RATIO, TIMING_SECONDS, Baseline, Forms, Task

WIDEST = 16  # floats in the widest vector: landmarks and classes are padded to it
GROUP = 64  # basis vectors stored side by side


def c_baseline(task: Task, forms: Forms, folder: Path) -> Baseline:
    """`folder` must last as long as the result is used."""
    source = folder / "kernel.c"
    source.write_text(_definitions(task, forms) + Path(__file__).with_name("kernel.c").read_text())
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    host = ["-march=native", "-mprefer-vector-width=512"] if x86 else ["-mcpu=native"]
    program = compile_program([source], ["-O3", "-ffp-contract=fast", "-fno-math-errno", *host])
    data = _model_bytes(task) + task.samples.tobytes()

    def run(budget: float) -> list[AnyArray]:
        reply = np.frombuffer(run_program(program, np.float64(budget).tobytes() + data), np.float32)
        return np.split(reply.astype(np.float64), [-count])

    size, count = task.size, len(task.samples)
    halves, scores = np.split(run(0)[0].reshape(count, -1), [-size.classes], axis=1)
    halves = halves.reshape(count, size.features // size.landmarks, -1)[..., : size.landmarks]
    return Baseline(2 * halves.reshape(count, -1) - 1, scores, lambda: float(run(TIMING_SECONDS)[1].mean()))


def _padded(values: AnyArray, axis: int, multiple: int, fill: float = 0) -> AnyArray:
    widths = [(0, -size % multiple if n == axis else 0) for n, size in enumerate(values.shape)]
    return np.pad(values, widths, constant_values=fill)


def _definitions(task: Task, forms: Forms) -> str:
    size, shape, dtype = task.size, task.predictor.shape, task.samples.dtype
    modes = " ".join(
        f"MODE({n}, {side}, {prod(shape[n + 1 :])}, {size.ranks[n]}, {int(forms[n] is Form.GRAM)})"
        for n, side in enumerate(shape)
    )
    definitions = {
        "ELEMENT": "float" if dtype.kind == "f" else f"{dtype.name}_t",
        "ELEMENTS": prod(shape),
        "SAMPLES": len(task.samples),
        "SCALES": int(task.scales),
        "LANDMARKS": size.landmarks,
        "SUMS": size.features // size.landmarks,
        "CLASSES": size.classes,
        "WIDEST": WIDEST,
        "GROUP": GROUP,
        "SMALLEST_RATIO": f"{SMALLEST_RATIO}f",
        "EACH_MODE": modes,
    }
    return "".join(f"#define {name} {value}\n" for name, value in definitions.items())


def _model_bytes(task: Task) -> bytes:
    """In the order that the kernel's `main` reads."""
    size, scaling = task.size, task.predictor.scaling
    weights, bias = task.readout()
    weights = _padded(weights.reshape(size.classes, -1, size.landmarks), 2, WIDEST)
    arrays = [scaling.offset, 1 / scaling.divisor, _padded(weights, 0, WIDEST), _padded(bias, 0, WIDEST)]
    for mode, side in enumerate(task.predictor.shape):
        vectors = _padded(_padded(task.ratio_bases(mode), 1, WIDEST).reshape(-1, side), 0, GROUP)
        arrays += [vectors.reshape(-1, GROUP, side).mT, _padded(task.ratio_floors(mode), 1, WIDEST, 1)]
    return b"".join(array.astype(np.float32).tobytes() for array in arrays)
