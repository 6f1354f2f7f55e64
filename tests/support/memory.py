"""How much memory `weft` takes."""

import subprocess
import sys

from support.cli import PROGRAM

# A child's peak starts at its parent's size, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_bytes(*args: object) -> int:
    """The most resident memory of a successful `weft`, mapped files included."""
    command = [sys.executable, "-S", "-c", MEASURE, str(PROGRAM), *map(str, args)]
    return 1024 * int(subprocess.check_output(command))
