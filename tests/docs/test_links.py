"""Links lead somewhere, and the README leads to every page."""

import re

import pytest

from support.cli import SOURCE_DIR
from support.manual import PAGES, README, name_of, prose


def links(page):
    """The file and the anchor of each link within the tree."""
    for target in re.findall(r"\]\(([^):]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_each_link_has_its_file_and_heading(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", prose(README), re.MULTILINE)
    assert sorted(SOURCE_DIR / name for name in listed) == sorted(SOURCE_DIR.glob("docs/*.md"))
