import json
import os
import re
import subprocess
import sys
from pathlib import Path


def followed(name, folder):
    page = (Path(__file__).parents[2] / "docs/tutorials" / name).read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.M | re.S))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_the_tutorial_goes_from_recordings_to_streaming_c(tmp_path):
    done = followed("streaming.md", tmp_path)
    assert "bands" in done.stdout and "time_ms" in done.stderr
    changes = re.findall(r"^(\d+) ms: (\w+)$", done.stdout, re.M)
    assert [label for _, label in changes] == ["balanced", "rattle", "wobble"]
    assert all(0 < int(time) - 1500 * turn < 333 for turn, (time, _) in enumerate(changes))


def test_the_tutorial_goes_from_a_csv_file_to_a_bitstream(tmp_path):
    done = followed("first-model.md", tmp_path)
    assert float(re.search(r"Test accuracy +([\d.]+)", done.stdout)[1]) > 0.85
    assert re.search(r"Mismatches +0\n", done.stdout)
    record = json.loads((tmp_path / "build" / "build.json").read_text())
    assert record["fmax_mhz"] >= record["clock_mhz"]
    assert b"\x7e\xaa\x99\x7e" in (tmp_path / "build" / "top.bin").read_bytes()  # the iCE40's sync word
    assert "As placed by nextpnr" in (tmp_path / "report.html").read_text(encoding="utf-8")
