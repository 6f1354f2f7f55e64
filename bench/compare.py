"""Times Weft beside its peers, and prints a Markdown table of the peer's time over Weft's."""

import argparse
import os
from pathlib import Path

# First, or onnxruntime loads the system's libstdc++, which is too old for conda's PyTorch.
import numpy as np  # noqa: F401
import onnxruntime

import weft
from calls import print_calls
from contest import Row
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
    keys = [*(row.key for row in ROWS), "calls"]
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=keys, default=keys, help="default: all")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], help="default: 1 2")
    parser.add_argument("--seconds", type=float, default=4, help="least time a line (default: 4)")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="an option for Weft"
    )
    options = parser.parse_args()
    if any("=" not in setting for setting in options.set):
        parser.error("--set takes KEY=VALUE")
    return options


def print_rows(rows: list[Row], options: argparse.Namespace) -> None:
    settings = dict(pair.split("=", 1) for pair in options.set)
    print("\n| Work | Threads | Peer | Peer, ms | Weft, ms | Ratio | Target |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for row in rows:
        for threads in options.threads:
            peer, ours = measure(row.prepare(threads, settings), options.seconds)
            target = f"{row.targets[threads]}×" if threads in row.targets else ""
            print(
                f"| {row.title} | {threads} | {row.peer} | {1e3 * peer:.4g} | {1e3 * ours:.4g} "
                f"| {peer / ours:.2f}× | {target} |",
                flush=True,
            )


def main() -> None:
    options = parse_arguments()
    print(describe_machine())
    if rows := [row for row in ROWS if row.key in options.rows]:
        print_rows(rows, options)
    if "calls" in options.rows:
        print_calls()


if __name__ == "__main__":
    main()
