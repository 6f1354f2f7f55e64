"""weft.Decoder on the shipped example. The pronunciations are CMUdict's."""

import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest

import weft
from support.cli import SOURCE_DIR
from support.cli import weft as weft_command

EXAMPLE = SOURCE_DIR / "examples/g2p"
WORDS = {"world": "W ER L D", "weaving": "W IY V IH NG"}


@pytest.fixture(scope="module")
def decoder() -> weft.Decoder:
    return weft.Decoder(EXAMPLE)


def test_many_threads_decode_at_once(decoder: weft.Decoder) -> None:
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(decoder.decode, [*WORDS] * 10))
    assert [best.text for (best,) in found] == [*WORDS.values()] * 10


def test_hypotheses_are_those_of_the_command(decoder: weft.Decoder) -> None:
    printed = weft_command("decode", EXAMPLE, "tomato", "--json", "--beams", 7, "--set", "n_best=3")
    found = decoder.decode("tomato", beams=7, n_best=3, attention=True)
    assert json.loads(printed.stdout)["hypotheses"] == [
        {"text": h.text, "tokens": h.tokens, "score": float(f"{h.score:.9g}")} for h in found
    ]
    for hypothesis in found:
        assert hypothesis.attention.shape == (len(hypothesis.tokens), len("tomato") + 1)
        np.testing.assert_allclose(hypothesis.attention.sum(1), 1, rtol=1e-5)


def test_a_source_may_be_ids_or_empty(decoder: weft.Decoder) -> None:
    letters = (EXAMPLE / "letters.txt").read_text().splitlines()
    ids = [letters.index(letter) for letter in "world"]
    assert decoder.decode(ids) == decoder.decode(np.int32(ids)) == decoder.decode("world")
    assert decoder.decode("") == decoder.decode([]) == []


def test_settings_override_a_named_section() -> None:
    decoder = weft.Decoder.from_config(EXAMPLE / "weft.ini", "g2p", settings={"n_best": 2})
    assert [len(h.tokens) for h in decoder.decode("world", max_new_tokens=2)] == [2, 2]
    with pytest.raises(weft.ConfigError, match='did you mean "beams"'):
        weft.Decoder(EXAMPLE, settings={"beam": 2})
    with pytest.raises(weft.ProviderError, match="nowhere"):
        weft.Decoder(EXAMPLE, providers=["nowhere"])


@pytest.mark.parametrize(
    ("source", "keywords", "message"),
    [
        ("naïve☃", {}, "ï"),
        ("a\0b", {}, "null"),
        ([1000], {}, "1000"),
        ([1.5], {}, "1.5"),
        ([[1]], {}, "shape"),
        (["two", "texts"], {}, "one text"),
        ("a", {"beams": 0}, "beams is 0"),
        ("a", {"beams": 1, "n_best": 2}, "n_best"),
    ],
)
def test_a_wrong_request_names_its_cause(
    decoder: weft.Decoder, source: Any, keywords: dict[str, int], message: str
) -> None:
    with pytest.raises(ValueError, match=message):
        decoder.decode(source, **keywords)
