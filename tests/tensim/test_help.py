import re

from typer.testing import CliRunner

from tensim.cli import app


def test_data_options_are_listed_in_groups():
    text = CliRunner().invoke(app, ["inspect", "--help"]).output
    sections = dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.M))
    assert re.findall(r"^  (-[-\w]+)", sections["Options"], re.M) == ["--json", "-h"]
    assert "--window" in sections["Data: recordings"]
    assert "--label-pattern" in sections["Data: labels and groups"]
