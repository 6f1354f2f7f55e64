"""The public headers."""

import re
import subprocess

import pytest

from support.cli import SOURCE_DIR

HEADERS = SOURCE_DIR / "include/weft"


@pytest.mark.parametrize("header", sorted(path.name for path in HEADERS.glob("*.h")))
def test_each_compiles_alone_as_c99(header):
    flags = ["-std=c99", "-pedantic-errors", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    subprocess.run(["cc", *flags, f"-I{HEADERS.parent}", "-xc", HEADERS / header], check=True)


def test_users_and_providers_have_the_same_basic_types():
    block = re.compile(r"#ifndef WEFT_BASIC_TYPES.*#endif /\* WEFT_BASIC_TYPES \*/", re.DOTALL)
    (users,) = block.findall((HEADERS / "weft.h").read_text())
    (providers,) = block.findall((HEADERS / "provider.h").read_text())
    assert users == providers
