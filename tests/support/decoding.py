"""Runs `weft decode`, and compares its hypotheses with expected ones."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from support.cli import weft


class Hypothesis(NamedTuple):
    score: float
    tokens: list[int]
    attention: list[np.ndarray]


def decode(model: object, sources: Iterable[Sequence[int]], *flags: object) -> list[list[Any]]:
    """Each source's hypotheses, as parsed JSON."""
    lines = "".join(" ".join(map(str, source)) + "\n" for source in sources)
    result = weft("decode", model, "--json", *flags, stdin=lines)
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line)["hypotheses"] for line in result.stdout.splitlines()]


def assert_close(actual: Any, expected: Any) -> None:
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-6)


def assert_same_hypotheses(found: list[Any], expected: list[Hypothesis]) -> None:
    """`found` must have been decoded with --attention."""
    assert [each["tokens"] for each in found] == [each.tokens for each in expected]
    for actual, wanted in zip(found, expected, strict=True):
        assert_close(actual["score"], wanted.score)
        assert_close(actual["attention"], wanted.attention)
