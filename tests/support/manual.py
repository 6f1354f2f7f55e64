"""Reads the Markdown pages."""

import re
from pathlib import Path

from support.cli import SOURCE_DIR

README = SOURCE_DIR / "README.md"
PAGES = [
    README,
    *sorted(SOURCE_DIR.glob("docs/*.md")),
    *sorted(SOURCE_DIR.glob("examples/*/README.md")),
]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def name_of(page: Path) -> str:
    return str(page.relative_to(SOURCE_DIR))


def blocks(page: Path, language: str) -> list[str]:
    return [text for found, text in FENCED.findall(page.read_text()) if found == language]


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def exchanges(block: str) -> list[tuple[str, str]]:
    """Each command of a console block, and what the page shows it to print."""
    parts = (part.partition("\n") for part in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:])
    return [(command, shown.rstrip("\n")) for command, _, shown in parts]
