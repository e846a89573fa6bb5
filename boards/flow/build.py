"""Building a model's bitstream, once for each distinct design."""

import contextlib
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tensim.boards.flow.cache import cache_folder, cached, content_key
from tensim.boards.flow.floorplan import floorplan
from tensim.boards.flow.pll import PRINTED_MHZ, Pll, pll_for
from tensim.boards.flow.record import BITSTREAM, RECORD, Build, read_build, write_record
from tensim.boards.flow.routing import ROUTING_LOG
from tensim.boards.flow.toolchain import LOGS, place_and_route, tool_inputs
from tensim.boards.flow.yowasp import tool_versions
from tensim.boards.planning import estimate
from tensim.boards.table import Board
from tensim.hw.link.device import Device
from tensim.hw.link.protocol import BUILD_HASH_BYTES
from tensim.hw.plan import Plan
from tensim.model.errors import CheckFailed, InputError
from tensim.model.files import write_atomically
from tensim.model.progress import Progress, silent
from tensim.model.trained import Model

# A new clock changes the UART's divisor and so the whole placement. Each retry leaves more room for that.
RETRY_MARGINS = (0.97, 0.93)


def build(
    model: Model,
    board: Board,
    directory: Path,
    clock_mhz: float | None = None,
    *,
    check: Callable[[Model, Plan, Progress], object] | None = None,
    progress: Progress = silent,
) -> Build:
    """Write the bitstream, `build.json` and the tools' logs to `directory`.

    `check` runs before synthesis and raises to stop it. A `clock_mhz` that is missed is an error; without
    one, a missed planned clock is lowered. Once the arguments are accepted, an earlier bitstream in
    `directory` is removed, so that it cannot pass for this one if the build fails.
    """
    pll = pll_for(board, clock_mhz)
    if clock_mhz is not None and clock_mhz - pll.mhz > PRINTED_MHZ:
        progress(f"Using {pll.mhz:.2f} MHz, the nearest below {clock_mhz:g} that suits the PLL and UART")
    _clear(directory)
    plan = estimate(model.fixed.formats, model.fixed.size, board, pll.mhz).require()
    if check:
        check(model, plan, progress)

    result = _cached_attempt(plan, board, pll, progress)
    for margin in RETRY_MARGINS if clock_mhz is None else ():
        if not result.meets_timing and (slower := _slower_pll(board, result.fmax_mhz * margin)):
            progress(f"{_shortfall(result)}: trying {slower.mhz:.2f} MHz")
            result = _cached_attempt(plan, board, slower, progress)

    for name in LOGS:
        write_atomically(directory / name, (result.directory / name).read_bytes())
    if not result.meets_timing:
        raise CheckFailed(
            f"{_shortfall(result)}, so there is no bitstream. Ask for a lower --clock. "
            f"The critical path is in {directory / ROUTING_LOG}."
        )
    delivered = replace(result, directory=directory)
    write_atomically(delivered.bitstream, result.bitstream.read_bytes())
    write_record(delivered)
    return delivered


def cached_build(plan: Plan, board: Board) -> Build | None:
    """The fastest build of this plan in the cache that today's gateware and tools would make again."""
    candidates = []
    for folder in cache_folder("builds").glob("[!.]*"):
        with contextlib.suppress(InputError):  # made by another version
            candidates.append(read_build(folder))
    for found in sorted(candidates, key=lambda found: -found.clock_mhz):
        if (found.board, found.plan) != (board, plan) or not found.meets_timing:
            continue
        if found.directory.name == _design_key(plan, board, pll_for(board, found.clock_mhz)):
            return found
    return None


def _cached_attempt(plan: Plan, board: Board, pll: Pll, progress: Progress) -> Build:
    """A run that missed timing is cached too, without a bitstream: repeating it would give the same."""
    progress("Generating the design")
    key = _design_key(plan, board, pll)

    def make(folder: Path) -> None:
        build_hash = bytes.fromhex(key)[:BUILD_HASH_BYTES]
        routed = place_and_route(board, pll, _inputs(plan, board, pll, build_hash), folder, progress)
        write_record(Build(board, plan, build_hash, pll.mhz, routed.fmax_mhz, routed.resources, folder))
        for path in folder.iterdir():
            if path.name not in (RECORD, *LOGS, *BITSTREAM.values()):
                path.unlink()

    entry = cache_folder("builds") / key
    with contextlib.suppress(InputError):
        found = read_build(entry)
        progress(f"Using the cached build for {pll.mhz:.2f} MHz")
        return found
    shutil.rmtree(entry, ignore_errors=True)  # absent or damaged
    return read_build(cached("builds", key, make))


def _design_key(plan: Plan, board: Board, pll: Pll) -> str:
    """A hash of all that the tools read. The design holds its own hash, so it is hashed with zeros there."""
    return content_key(_inputs(plan, board, pll, bytes(BUILD_HASH_BYTES)), tool_versions(board.family))


def _inputs(plan: Plan, board: Board, pll: Pll, build_hash: bytes) -> dict[str, str]:
    device = Device(plan, build_hash, pll.clocks_per_bit, board.family)
    return tool_inputs(board, pll, device, floorplan(plan, board))


def _slower_pll(board: Board, clock_mhz: float) -> Pll | None:
    with contextlib.suppress(InputError):
        return pll_for(board, clock_mhz)
    return None


def _shortfall(result: Build) -> str:
    return f"The routed design reaches {result.fmax_mhz:.2f} MHz and misses {result.clock_mhz:.2f} MHz"


def _clear(directory: Path) -> None:
    """Remove an earlier build, and find out before minutes of work whether the folder takes a new one."""
    write_atomically(directory / ROUTING_LOG, "")
    for name in (RECORD, *LOGS, *BITSTREAM.values()):
        (directory / name).unlink(missing_ok=True)
