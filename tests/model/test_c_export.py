import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from toy import toy_data, toy_model

from benchmarks.workloads import WORKLOADS
from tensim import demo
from tensim.boards.fitting import train_for_board
from tensim.model.c_export import EXPORTED, export_c, run_c
from tensim.model.compiler import compile_program, find_compiler, run_program
from tensim.model.errors import InputError, ToolMissing
from tensim.model.fixed.formats import Form, Scaler
from tensim.model.trained import Vectors
from tensim.model.training import train
from tensim.model.training.options import TrainingOptions

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wshadow", "-Wdouble-promotion", "-Werror"]
SANITIZED = ["-std=c99", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", *STRICT]
P, G, W = Form.PROJECTION, Form.GRAM, Form.WIDE_GRAM

CASES = {
    "host": {"shape": (6, 5, 4), "forms": (G, W, P), "scale": "standard"},
    "raw-uint8": {"shape": (7, 2), "dtype": "uint8", "forms": (P, P), "similarity": "per-mode"},
    "raw-int8": {"shape": (9,), "dtype": "int8", "forms": (G,), "basis_bits": 8, "classes": 2},
    "raw-int16": {"shape": (8, 2), "dtype": "int16", "forms": (W, G), "ranks": (4, 2)},
    "uniform": {
        "shape": (2, 3, 1, 4),
        "dtype": "uint16",
        "forms": (W, P, G, W),
        "scale": "min",
        "basis_bits": 8,
    },
    "element": {
        "shape": (3, 8),
        "dtype": "int16",
        "forms": (P, W),
        "scale": "standard",
        "similarity": "per-mode",
    },
}


def awkward_elements(model, dtype, count=12):
    """Ordinary samples, then zero, full-scale, one-count, random and single-slice ones."""
    fixed, shape = model.fixed, model.shape
    port, random = fixed.formats.port, np.random.default_rng(1)
    ordinary = fixed.encode(toy_data(shape, count, dtype=dtype)[0])[0]
    flat = [np.full(shape, value) for value in (0, 1, port.low, port.high)]
    rails = random.choice([port.low, port.high], (2, *shape))
    noise = random.integers(port.low, port.high + 1, (count, *shape))
    quiet = noise >> random.integers(0, port.bits, (count, *[1] * len(shape)))
    sparse = noise * (random.random(noise.shape) < 0.1)
    return np.concatenate([ordinary, flat, rails, quiet, sparse])


def with_awkward_vectors(case, count):
    model = toy_model(**CASES[case])
    elements = awkward_elements(model, CASES[case].get("dtype", "float64"), count)
    return replace(model, test_vectors=Vectors(elements, model.fixed.run(elements).scores))


def run_example(model, folder, flags=SANITIZED):
    export_c(model, folder)
    program = compile_program([folder / name for name in ("example.c", "tensim.c", "tensim_encode.c")], flags)
    return subprocess.run([program], capture_output=True)


def assert_same(got, expected):
    np.testing.assert_array_equal(got.scores, expected.scores)
    np.testing.assert_array_equal(got.labels, expected.labels)
    np.testing.assert_array_equal(got.saturated, expected.saturated)


def test_the_cases_cover_every_scaler():
    assert {toy_model(**case).fixed.formats.scaler for case in CASES.values()} == set(Scaler)


@pytest.mark.parametrize("case", CASES)
def test_equals_the_reference(case):
    model = with_awkward_vectors(case, 100)
    elements = model.test_vectors.elements
    assert_same(run_c(model, elements), model.fixed.run(elements))


def test_equals_the_reference_on_a_steep_spectrum():
    """Only the small energies of such data show a wrong last bit."""
    X, y = toy_data((6, 5, 4), 60)
    X = np.rint(8000 + 20 * X).astype(np.int16)
    options = TrainingOptions(
        (4, 4, 4), "none", "per-mode", 0.01, landmarks=12, forms=(W, G, P), assess=False
    )
    model = train(X, y, options)
    elements = model.fixed.encode(X)[0]
    assert_same(run_c(model, elements), model.fixed.run(elements))


@pytest.mark.parametrize("workload", WORKLOADS[:2], ids=lambda workload: workload.name)
def test_equals_the_reference_on_a_workload(workload, shared):
    training, test = workload.load(shared / "workloads")
    model = train(training.X, training.y, workload.options(len(training.y)))
    elements = model.fixed.encode(test.X)[0]
    assert_same(run_c(model, elements), model.fixed.run(elements))


def test_equals_the_reference_on_the_demo(tmp_path):
    training, test = map(np.load, demo.write_data(tmp_path))
    model = train_for_board(training["X"], training["y"], demo.BOARD, TrainingOptions(assess=False))
    elements = model.fixed.encode(test["X"])[0]
    assert_same(run_c(model, elements), model.fixed.run(elements))


@pytest.mark.parametrize("case", CASES)
def test_no_warning_and_clean_under_the_sanitizers(case, tmp_path):
    model = with_awkward_vectors(case, 12)
    done = run_example(model, tmp_path)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.count(b"scores match") == len(model.test_vectors.scores)
    optimised = ["-std=c99", "-O2", "-c", *STRICT]  # some warnings come only from the optimiser
    subprocess.run([*find_compiler(), *optimised, "tensim.c"], cwd=tmp_path, check=True)


def test_the_example_reports_a_wrong_score(tmp_path):
    model = toy_model()
    scores = model.test_vectors.scores.copy()
    scores[-1, -1] += 1
    done = run_example(replace(model, test_vectors=replace(model.test_vectors, scores=scores)), tmp_path, [])
    assert (done.returncode, done.stdout.count(b"DIFFER")) == (1, 1)


def test_the_first_of_equal_scores_wins():
    model = toy_model()
    weights = model.fixed.paper.weights[:, [0, 1, 1]]
    tied = replace(model, fixed=replace(model.fixed, head=replace(model.fixed.head, weights=weights)))
    assert set(run_c(tied, awkward_elements(model, "float64")).labels) == {0, 1}


def test_no_samples():
    assert run_c(toy_model(), np.empty((0, 4, 3), np.int64)).scores.shape == (0, 3)


def test_the_classifier_names_no_float_and_no_library(tmp_path):
    export_c(toy_model(**CASES["host"]), tmp_path)
    code = (tmp_path / "tensim.c").read_text() + (tmp_path / "tensim_model.h").read_text()
    assert not re.search(r"\b(float|double|malloc)\b|\d\.\d", re.sub(r"/\*.*?\*/", "", code, flags=re.S))
    assert re.findall(r"#include <(.*)>", code) == ["stddef.h"]


def test_labels_stay_text(tmp_path):
    labels = ['"*/ /* \\', "é1??/\n7", "=%s%n\x1b[2J {{ x }}"]
    model = toy_model(labels=labels)
    assert b"\x1b" not in run_example(model, tmp_path).stdout
    (tmp_path / "labels.c").write_text(
        '#include <stdio.h>\n#include "tensim.h"\n'
        'int main(void) { for (int i = 0; i < 3; i++) printf("%s|", tensim_labels[i]); return 0; }'
    )
    program = compile_program([tmp_path / "labels.c", tmp_path / "tensim.c"], ["-std=c99"])
    assert run_program(program, b"").decode().split("|")[:-1] == sorted(labels)


@pytest.mark.parametrize(("case", "real"), [("host", "float"), ("host", "double"), ("raw-uint8", "float")])
def test_the_helper_encodes_as_the_host_does(case, real, tmp_path):
    model = toy_model(**CASES[case])
    export_c(model, tmp_path)
    (tmp_path / "main.c").write_text("""
        #include <stdio.h>
        #include "tensim.h"
        int main(void) {
            TENSIM_REAL values[TENSIM_ELEMENTS];
            tensim_element sample[TENSIM_ELEMENTS];
            while (fread(values, sizeof values, 1, stdin) == 1) {
                printf("%d ", tensim_encode(values, sample));
                for (int i = 0; i < TENSIM_ELEMENTS; i++) printf("%d ", sample[i]);
            }
            return 0;
        }""")
    flags = [*SANITIZED, f"-DTENSIM_REAL={real}"]
    program = compile_program([tmp_path / "main.c", tmp_path / "tensim_encode.c"], flags)
    X = toy_data(model.shape, dtype=CASES[case].get("dtype", "float64"))[0]
    X = np.concatenate([X, X + 0.5, X * -40.0, np.full_like(X[:1], np.inf, float)])
    X = X.astype(np.float32 if real == "float" else np.float64)
    elements, clipped = model.fixed.encode(X)
    got = np.array(run_program(program, X.tobytes()).split(), int).reshape(len(X), -1)
    np.testing.assert_array_equal(got, np.column_stack([clipped, elements.reshape(len(X), -1)]))
    assert 0 < clipped.sum() < len(X)
    assert run_program(program, np.full_like(X[0], np.nan).tobytes()).startswith(b"1 ")


@pytest.mark.skipif(not all(map(shutil.which, ["avr-gcc", "simavr"])), reason="needs avr-gcc and simavr")
@pytest.mark.parametrize("case", CASES)
def test_right_where_int_has_16_bits(case, tmp_path):
    model = with_awkward_vectors(case, 2)
    export_c(model, tmp_path)
    (tmp_path / "board.c").write_text("""
        #include <avr/io.h>
        #include <stdio.h>
        static int put(char c, FILE *file) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = c; return 0; }
        __attribute__((constructor)) static void start(void) { UCSR0B = 1 << TXEN0; fdevopen(put, NULL); }
        __attribute__((destructor)) static void stop(void) { __asm__("cli \\n sleep"); }""")
    gcc = ["avr-gcc", "-mmcu=atmega1284p", "-std=c99", "-Os"]
    subprocess.run([*gcc, *STRICT, "-c", "tensim.c", "example.c"], cwd=tmp_path, check=True)
    subprocess.run([*gcc, "board.c", "tensim.o", "example.o", "-o", "avr.elf"], cwd=tmp_path, check=True)
    simulate = ["simavr", "-m", "atmega1284p", "-f", "16000000", "avr.elf"]
    done = subprocess.run(simulate, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.stdout + done.stderr).count("scores match") == len(model.test_vectors.scores)


def test_a_second_export_replaces_every_file(tmp_path):
    export_c(toy_model(**CASES["host"]), tmp_path / "a folder")
    assert run_example(toy_model(**CASES["raw-int8"]), tmp_path / "a folder", []).returncode == 0
    assert {path.name for path in (tmp_path / "a folder").glob("*.[ch]")} == set(EXPORTED)


def test_an_unwritable_folder_is_bad_input(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write"):
        export_c(toy_model(), tmp_path / "file")


@pytest.mark.parametrize(("compiler", "message"), [("no-such-cc", "no C compiler"), ("false", "failed")])
def test_a_missing_or_broken_compiler_is_named(compiler, message, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    model = toy_model()
    with pytest.raises(ToolMissing, match=message):
        run_c(model, model.test_vectors.elements)
