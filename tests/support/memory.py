"""How much memory `weft` takes, and how it does with little."""

import subprocess
import sys

from support.cli import PROGRAM

# A child's peak starts at its parent's size, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


# A gigabyte of address space, a small stack, and ten seconds of a processor.
CONFINE = 'ulimit -v 1000000 -s 256 -t 10 && exec "$@"'


def confined(*command: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Runs a program under `ulimit`, whatever its exit status."""
    return subprocess.run(
        ["bash", "-c", CONFINE, "bash", *map(str, command)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def peak_bytes(*args: object) -> int:
    """The most resident memory of a successful `weft`, mapped files included."""
    command = [sys.executable, "-S", "-c", MEASURE, str(PROGRAM), *map(str, args)]
    return 1024 * int(subprocess.check_output(command))
