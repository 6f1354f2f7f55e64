"""Times Weft beside its peers, and prints a Markdown table of the peer's time over Weft's."""

import argparse
import os
import statistics
from collections.abc import Iterable
from pathlib import Path

# First, or onnxruntime loads the system's libstdc++, which is too old for conda's PyTorch.
import numpy as np  # noqa: F401
import onnxruntime

import weft
from calls import print_calls
from chart import Bars, draw
from contest import Contest, Row
from floors import floor, limits
from footprint import print_footprints
from rows import ROWS
from timing import measure


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return (
        f"Weft {weft.__version__}, ONNX Runtime {onnxruntime.__version__}; "
        f"{names[0] if names else os.uname().machine}, {len(os.sched_getaffinity(0))} processors, "
        f"load {os.getloadavg()[0]:.1f}"
    )


def parse_arguments() -> argparse.Namespace:
    keys = [*(row.key for row in ROWS), "memory", "calls"]
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=keys, default=keys, help="default: all")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], help="default: 1 2")
    parser.add_argument("--seconds", type=float, default=4, help="least time a line (default: 4)")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="an option for Weft"
    )
    parser.add_argument(
        "--chart", type=Path, metavar="FILE", help="draw the rows that have targets"
    )
    options = parser.parse_args()
    if any("=" not in setting for setting in options.set):
        parser.error("--set takes KEY=VALUE")
    return options


def print_limits(threads: list[int]) -> None:
    samples = [[limits(count) for _ in range(9)] for count in threads]
    flops = " / ".join(f"{statistics.median(s.flops for s in each) / 1e9:.0f}" for each in samples)
    reads = " / ".join(f"{statistics.median(s.bytes for s in each) / 1e9:.1f}" for each in samples)
    print(
        f"Threads: {' / '.join(map(str, threads))}. The limits: {flops} GFLOP/s and {reads} GB/s."
    )


def milliseconds(times: Iterable[float]) -> str:
    return " / ".join(f"{float(f'{1e3 * time:.3g}'):g}" for time in times)


def time_contest(contest: Contest, threads: int, seconds: float) -> tuple[float, float, float]:
    """The peer's time, Weft's and the floor, all measured in turns."""
    floors: list[float] = []
    peer, ours = measure(contest, seconds, lambda: floors.append(floor(contest.work, threads)))
    return peer, ours, statistics.median(floors)


def time_row(row: Row, options: argparse.Namespace) -> Bars:
    """Prints its line of the table. A ratio that misses its target is in bold."""
    settings = dict(pair.split("=", 1) for pair in options.set)
    times = [time_contest(row.prepare(n, settings), n, options.seconds) for n in options.threads]
    peer, ours, floors = zip(*times, strict=True)
    ratios = [round(theirs / mine, 2) for theirs, mine, _ in times]
    targets = [row.targets.get(threads) for threads in options.threads]
    cells = [row.title, row.peer, milliseconds(peer), milliseconds(ours)]
    cells.append(" / ".join(f"{least / mine:.0%}" for _, mine, least in times) * any(floors))
    shown = [
        f"**{r:.2f}**" if t and r < t else f"{r:.2f}" for r, t in zip(ratios, targets, strict=True)
    ]
    cells += [" / ".join(shown), " / ".join(f"{target:g}" for target in targets if target)]
    print(f"| {' | '.join(cells)} |", flush=True)
    return Bars(f"{row.title}: {row.peer}", ratios, targets)


def print_rows(rows: list[Row], options: argparse.Namespace) -> None:
    print_limits(options.threads)
    print("\n| Work | Peer | Peer, ms | Weft, ms | Floor | Ratio | Target |")
    print("|---|---|--:|--:|--:|--:|--:|")
    results = [time_row(row, options) for row in rows]
    if options.chart:
        options.chart.write_text(
            draw([bars for bars in results if any(bars.targets)], options.threads)
        )


def main() -> None:
    options = parse_arguments()
    print(describe_machine())
    if rows := [row for row in ROWS if row.key in options.rows]:
        print_rows(rows, options)
    if "memory" in options.rows:
        print_footprints()
    if "calls" in options.rows:
        print_calls()


if __name__ == "__main__":
    main()
