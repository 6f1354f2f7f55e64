"""Drives the `weft` program of the build in $WEFT_BUILD_DIR."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

SOURCE_DIR = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ.get("WEFT_BUILD_DIR", SOURCE_DIR / "build")).resolve()
PROGRAM = BUILD_DIR / "weft"
PROVIDER_PATH = f"{BUILD_DIR}/providers/.libs:{BUILD_DIR}/tests/plugins/.libs"
STAND_IN_FOLDER = BUILD_DIR / "tests/stand-in/provider/.libs"

# Given to `weft run` and `weft decode`. The `provider` fixture sets them.
provider_flags: list[str] = []


class WeftError(Exception):
    """`weft` failed cleanly. The text is its standard error."""


def weft(
    *args: object, stdin: str | None = None, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs `weft`, whatever its exit status. `env` adds to the environment."""
    if args[:1] in [("run",), ("decode",)]:
        args = (args[0], *provider_flags, *args[1:])
    return subprocess.run(
        [PROGRAM, *map(str, args)],
        input=stdin or "",
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        check=False,
    )


def run_check(program: str, *args: object) -> None:
    """Runs a C test of the build that takes its cases as arguments."""
    result = subprocess.run(
        [BUILD_DIR / program, *map(str, args)], capture_output=True, errors="replace", check=False
    )
    assert result.returncode == 0, result.stdout[-300:] + result.stderr


def run_model(
    model: onnx.ModelProto | Path, feeds: Mapping[str, Any], *flags: object
) -> list[np.ndarray]:
    """The outputs of `weft run`. A crash is a RuntimeError, so it never passes for a refusal."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if isinstance(model, onnx.ModelProto):
            (folder / "model.onnx").write_bytes(model.SerializeToString())
            model = folder / "model.onnx"
        arguments = [
            "run",
            model,
            "--output-dir",
            folder / "out",
            "--format",
            "pb",
            *flags,
        ]
        for position, (name, array) in enumerate(feeds.items()):
            path = folder / f"input_{position}.pb"
            path.write_bytes(numpy_helper.from_array(np.asarray(array)).SerializeToString())
            arguments += ["--input", f"{name}={path}"]

        result = weft(*arguments)
        if result.returncode in (1, 2) and "Sanitizer" not in result.stderr:
            raise WeftError(result.stderr)
        if result.returncode != 0:
            raise RuntimeError(f"weft ended with status {result.returncode}: {result.stderr}")
        count = len(list((folder / "out").glob("output_*.pb")))
        return [
            numpy_helper.to_array(onnx.load_tensor(folder / "out" / f"output_{position}.pb"))
            for position in range(count)
        ]
