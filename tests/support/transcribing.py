"""Runs `weft decode` on a recording."""

import json
from typing import Any

from support.cli import WeftError, weft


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
