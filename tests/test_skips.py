import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("source", "options", "passes"),
    [
        ("def test(): pytest.skip('no data')", [], True),
        ("def test(): pytest.skip('no data')", ["--strict-skips"], False),
        ("pytest.importorskip('no_such_module')", ["--strict-skips"], False),
        ("def test(): pytest.skip('narrows an x86 vector unit')", ["--strict-skips"], True),
    ],
)
def test_an_unexpected_skip_fails_a_strict_run(tmp_path, source, options, passes):
    (tmp_path / "test_one.py").write_text(f"import pytest\n{source}\n")
    command = [sys.executable, "-m", "pytest", "-p", "skips", "--disable-plugin-autoload", *options, tmp_path]
    run = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    assert (run.returncode == 0, "Not expected here" in run.stdout) == (passes, not passes)
