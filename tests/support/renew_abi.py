"""Adds what the build offers to the baseline and the promised names. It removes nothing."""

import sys
import tempfile
from pathlib import Path

from support import abi, promised_names


def renew(scratch: Path) -> None:
    names = [
        *promised_names.flags(),
        *promised_names.keys(scratch),
        *promised_names.python_names(),
        *promised_names.routes(),
    ]
    libraries = {part: abi.library_of(part, scratch) for part in abi.PARTS}
    lost = promised_names.missing(promised_names.promised(), names)
    for part, library in libraries.items():
        if (abi.BASELINE / f"{part}.xml").exists():
            lost += filter(None, [abi.breaks(part, library, scratch)])
    if lost:
        sys.exit("\n".join(["The build breaks what has been promised:", *lost]))

    for part, library in libraries.items():
        abi.write(abi.describe(library, scratch), abi.BASELINE / f"{part}.xml")
    comment = [line for line in promised_names.LIST.read_text().splitlines() if line[0] == "#"]
    promised_names.LIST.write_text("\n".join([*comment, *sorted(set(names)), ""]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        renew(Path(folder))
