"""The installed manual pages, as a terminal shows them, against what they describe."""

import re

import pytest

from support.cli import BUILD_DIR, SOURCE_DIR, weft
from support.installing import execute, output_of


def rendered(stage, name, width=2000):
    page = next(stage.rglob(f"man{name[-1]}/{name}"))
    result = execute("groff", "-man", "-ww", "-Tutf8", "-P-cbou", f"-rLL={width}n", page)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", ["weft.1", "weft.ini.5", "weftd.8"])
def test_a_page_renders_with_no_markup_left(stage, name):
    assert not re.search(r"@\w+@|`|\]\(|\\f| \| .* \| ", rendered(stage, name, width=78))


def test_weft_1_has_the_whole_help_of_each_command(stage):
    page = words(rendered(stage, "weft.1"))
    commands = re.findall(r"^  (\w+) ", weft("--help").stdout, re.M)
    assert "decode" in commands
    for command in commands:
        assert words(weft(command, "--help").stdout.removeprefix("Usage:")) in page


def test_weftd_8_has_the_whole_help(stage):
    page = words(rendered(stage, "weftd.8").replace("DESCRIPTION", ""))
    assert words(output_of(BUILD_DIR / "weftd", "--help").removeprefix("Usage:")) in page


def test_weft_ini_5_has_each_key_of_the_commented_files(stage):
    """tests/core/config/test_reference.c holds those to the table of keys."""
    page = rendered(stage, "weft.ini.5")
    files = "".join((SOURCE_DIR / "etc" / name).read_text() for name in ["weft.ini", "weftd.ini"])
    keys = set(re.findall(r"^;(\w+) =", files, re.M))
    assert {"beams", "isa", "listen"} <= keys
    assert keys == set(re.findall(r"^ {7}([a-z0-9_]+) \(.*\)\n {14}\S", page, re.M))
