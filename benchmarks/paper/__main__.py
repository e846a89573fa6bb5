"""Run the paper's experiments and write the tables of docs/results/paper.md."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.command import CHECKOUT, publish, run_command, say
from benchmarks.paper.protocols import PAIRWISE, SYNTHETIC
from benchmarks.paper.runner import METHODS, SYNTHETIC_METHODS, run
from benchmarks.paper.tables import Results, sections


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.paper", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that benchmarks.prepare wrote")
    parser.add_argument("--work", type=Path, default=CHECKOUT / "build/paper", help="keeps finished steps")
    arguments = parser.parse_args()
    protocols = PAIRWISE | SYNTHETIC
    for protocol in protocols.values():
        next(protocol.pools(arguments.data))  # a missing file is reported now, not after half an hour
    results: Results = {name: {} for name in protocols}
    with threadpool_limits(1):  # the matrices are too small to gain from threads
        for name, protocol in protocols.items():
            for method, title in (SYNTHETIC_METHODS if name in SYNTHETIC else METHODS).items():
                say(f"{name}: {title}")
                results[name][method] = run(protocol, method, arguments.data, arguments.work)
    publish(CHECKOUT / "docs/results/paper.md", sections(results))


run_command(main)
