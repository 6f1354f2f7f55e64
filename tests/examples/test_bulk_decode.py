"""examples/ray-data, with two workers on this machine."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.cli import SOURCE_DIR, weft

pytestmark = pytest.mark.models

G2P = SOURCE_DIR / "examples/g2p"
BAD = "naïve"  # the model has no such letter
WORDS = [
    "".join(parts)
    for parts in itertools.product(
        ["", "re", "un", "pre", "over"],
        ["weav", "load", "spinn", "thread", "knott", "shuttl", "warp", "stitch"],
        ["ed", "er", "ing", "able", "ings"],
    )
]


def bulk_decode(*arguments):
    # Ray's sockets need a short path. Unless it finds the file, it asks the metadata addresses of
    # three clouds where it runs, even with its usage statistics off.
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        result = subprocess.run(
            [sys.executable, SOURCE_DIR / "examples/ray-data/bulk_decode.py", *arguments],
            env={**os.environ, "HOME": home, "RAY_TMPDIR": home},
            capture_output=True,
            text=True,
            timeout=600,
        )
    assert result.returncode == 0, result.stderr


def test_two_workers_give_what_the_command_line_does(tmp_path):
    source = tmp_path / "words"
    source.mkdir()
    (source / "plain.txt").write_text("\n".join([*WORDS[:150], "", BAD]))
    (source / "windows.txt").write_text("\n".join(WORDS[150:]), "utf-8-sig", newline="\r\n")
    bulk_decode(G2P, source, tmp_path / "out", "--workers=2", "--batch-size=16")

    files = (tmp_path / "out").iterdir()
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    expected = weft("decode", G2P, *WORDS).stdout.splitlines()
    found = [(row["source"], row["text"]) for row in rows if not row["error"]]
    assert sorted(found) == sorted(zip(WORDS, expected, strict=True))
    assert [row["source"] for row in rows if row["error"]] == [BAD]
