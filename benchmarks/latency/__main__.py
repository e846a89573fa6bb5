"""Build, train, verify and time, and write the performance page's tables and chart."""

import argparse
from collections.abc import Callable
from pathlib import Path

from benchmarks.command import CHECKOUT, add_table_option, publish_tables, run_command
from benchmarks.latency import cores, cpu, gateware
from benchmarks.latency.subjects import Subjects

PAGE = CHECKOUT / "docs/results/performance.md"
TABLES: dict[str, Callable[[Subjects], str]] = {
    "gateware": lambda _: gateware.standard_builds(CHECKOUT / "build/gateware"),
    "default": lambda subjects: cores.on_every_board(subjects.default()),
    "budgets": lambda subjects: cores.within_budgets(subjects.within_budget),
    "streams": lambda subjects: cores.streams(subjects.streams),
    "paper": lambda subjects: cores.paper_models(subjects.paper()),
    "cpu": lambda subjects: cpu.comparison(subjects.within_budget(cpu.BOARD), PAGE.with_name("latency.svg")),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.latency", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that benchmarks.prepare wrote")
    add_table_option(parser, TABLES)
    arguments = parser.parse_args()
    publish_tables(PAGE, TABLES, arguments.only, Subjects(arguments.data))


if __name__ == "__main__":
    run_command(main)
