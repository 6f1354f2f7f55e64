"""Runs `weft decode` on a recording, and shows what it makes of the sound."""

import json
import subprocess
from typing import Any

import numpy as np

from support.cli import BUILD_DIR, WeftError, weft


def transcribe_all(model: object, *flags: object, **keys: object) -> Any:
    """The parsed JSON of each input. A crash is an AssertionError, never taken for a refusal."""
    settings = [part for key, value in keys.items() for part in ("--set", f"{key}={value}")]
    result = weft("decode", model, "--json", *flags, *settings)
    if result.returncode == 1 and "Sanitizer" not in result.stderr:
        raise WeftError(result.stderr)
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]


def transcribe(model: object, *flags: object, **keys: object) -> Any:
    [result] = transcribe_all(model, *flags, **keys)
    return result


def times_of(hypothesis: Any) -> list[list[float]]:
    return [[round(each[key], 3) for key in ("start", "end")] for each in hypothesis["segments"]]


def probe(*arguments: object, stdin: bytes = b"") -> np.ndarray:
    """The output of audio_probe.c."""
    command = [BUILD_DIR / "tests/decoder/speech/audio_probe", *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if result.returncode == 1 and b"Sanitizer" not in result.stderr:
        raise WeftError(result.stderr.decode())
    assert result.returncode == 0, result.stderr
    return np.frombuffer(result.stdout, np.float32)
