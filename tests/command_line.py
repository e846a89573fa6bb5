"""Running `tensim` within the test's own process."""

import csv
import io
import json
import shlex

from typer.testing import CliRunner

from tensim.cli import app


def run(*arguments, status=0):
    """One argument is a whole command line."""
    words = shlex.split(arguments[0]) if len(arguments) == 1 else arguments
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert "\x1b" not in result.stderr
    return result


def run_json(*arguments, status=0):
    words = shlex.split(arguments[0]) if len(arguments) == 1 else arguments
    return json.loads(run(*words, "--json", status=status).stdout)


def run_csv(*arguments):
    """The columns by their headings."""
    return {
        column[0]: list(column[1:])
        for column in zip(*csv.reader(io.StringIO(run(*arguments).stdout)), strict=True)
    }
