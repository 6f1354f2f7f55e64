"""Measures weftd under bounded load on loopback, checks its answers, and prints a table."""

import argparse
from dataclasses import astuple

from compare import describe_machine
from served import memory, speed
from served.load import Conditions

ROWS = {
    "latency": speed.latency,
    "streams": speed.streams,
    "decodes": speed.decodes,
    "memory": memory.memory,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run serving", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), help="default: all")
    parser.add_argument("--threads", type=int, default=0, help="of a run (default: all)")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for weftd"
    )
    options = parser.parse_args()
    print(describe_machine())
    print("\n| Work | Baseline | Measured | Result | Target |")
    print("|---|--:|--:|--:|--:|", flush=True)
    for key in options.rows:
        for figure in ROWS[key](Conditions(options.threads, options.set)):
            print(f"| {' | '.join(astuple(figure))} |", flush=True)


if __name__ == "__main__":
    main()
