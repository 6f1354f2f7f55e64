"""weft.Decoder on the shipped example. The pronunciations are CMUdict's."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import weft
from support import tiny_models
from support.audio import melody, write_wav
from support.cli import SOURCE_DIR
from support.cli import weft as weft_command
from support.generation import assert_same
from support.transcribing import transcribe

EXAMPLE = SOURCE_DIR / "examples/g2p"
WORDS = {"world": "W ER L D", "weaving": "W IY V IH NG"}
ANSWERS = json.loads((tiny_models.FIXTURES / "answers.json").read_text())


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


def test_keywords_make_an_ensemble_of_folders_with_commas(tmp_path: Path) -> None:
    answers = json.loads((tiny_models.FIXTURES / "answers.json").read_text())
    folders = [tmp_path / "first, gpt2", tmp_path / 'second, "llama"']
    folders[0].symlink_to(tiny_models.folder("gpt2"))
    folders[1].symlink_to(tiny_models.folder("llama"))
    decoder = weft.Decoder(folders[0], model=folders, ensemble_weights=[3, 1])
    found = decoder.decode(
        answers["texts"], beams=3, n_best=3, max_new_tokens=12, end_id=answers["gpt2"]["end_ids"]
    )
    for hypotheses, wanted in zip(found, answers["ensemble"], strict=True):
        assert_same([vars(each) for each in hypotheses], wanted)


def test_a_list_gives_a_list_for_each_input() -> None:
    decoder = weft.Decoder(tiny_models.folder("t5"), max_new_tokens=12)
    found = decoder.decode([*ANSWERS["texts"], ""])
    expected = [[each["tokens"] for each in answer] for answer in ANSWERS["t5"]["greedy"]]
    assert [[each.tokens for each in hypotheses] for hypotheses in found] == [*expected, []]
    assert decoder.decode([[7, 8, 2], np.array([9, 2])]) == [
        decoder.decode([7, 8, 2]),
        decoder.decode([9, 2]),
    ]


def test_keywords_are_keys_of_the_search(decoder: weft.Decoder) -> None:
    (best,) = decoder.decode("world")
    first, second = best.tokens[:2]
    assert first not in decoder.decode("world", suppress_ids=np.array([first, 5]))[0].tokens
    assert decoder.decode("world", bad_word_ids=[[first, second]])[0].tokens[:2] != [first, second]
    assert decoder.decode("world", bad_word_ids=[[second, first]], top_p=None) == [best]
    assert decoder.decode("world", prefix="ZH")[0].text.startswith("ZH ")
    assert decoder.decode("world", prefix=[second])[0].tokens[0] == second
    allowed = [first, best.tokens[-1]]
    assert set(decoder.decode("world", shortlist=allowed)[0].tokens) <= set(allowed)


def test_the_callback_gets_the_text_of_each_input(decoder: weft.Decoder) -> None:
    texts = ["", ""]

    def collect(token: weft.Token) -> int:
        texts[token.input] += token.text
        return len(token.text)

    decoder.decode([*WORDS], on_token=collect)
    assert texts == [*WORDS.values()]


def test_the_callback_cancels_by_true_or_by_raising(decoder: weft.Decoder) -> None:
    seen: list[weft.Token] = []
    with pytest.raises(weft.Cancelled):
        decoder.decode("weaving", beams=1, on_token=lambda token: seen.append(token) or True)
    assert [token.text for token in seen] == ["W"]
    with pytest.raises(ZeroDivisionError):
        decoder.decode([*WORDS], on_token=lambda token: 1 / token.progress)
    assert decoder.decode("world")[0].text == WORDS["world"]


def test_audio_is_a_path_or_samples_in_any_usual_layout(tmp_path: Path) -> None:
    decoder = weft.Decoder(tiny_models.folder("whisper"), timestamps=True)
    whole = (melody(1.5, seed=3) * 32768).astype(np.int16)
    samples = whole / 32768
    path = write_wav(tmp_path / "melody.wav", samples)
    (best,) = decoder.decode(audio=path, language="de")
    printed = transcribe(
        tiny_models.folder("whisper"), "--audio", path, timestamps=1, language="de"
    )
    assert (best.language, best.tokens) == ("de", printed["hypotheses"][0]["tokens"])
    assert [vars(segment) for segment in best.segments] == [
        pytest.approx(segment) for segment in printed["hypotheses"][0]["segments"]
    ]
    stereo = np.stack([2 * samples, 0 * samples])
    forms = [str(path), samples, whole, stereo, stereo.T]
    assert decoder.decode(audio=forms, sample_rate=16000, language="de") == [[best]] * len(forms)


@pytest.mark.parametrize(
    ("source", "keywords", "message"),
    [
        ("naïve☃", {}, "ï"),
        ("a\0b", {}, "null"),
        ([1000], {}, "1000"),
        ([1.5], {}, "1.5"),
        (np.ones((1, 1), int), {}, "shape"),
        (["two", "t3xts"], {}, "request 2"),
        (b"bytes", {}, "a str or ids"),
        (None, {}, "give one of"),
        ("a", {"audio": "a.wav"}, "give one of"),
        ("a", {"top_q": 1}, "top_q"),
        ("a", {"language": "de"}, "language is for recordings"),
        ("a", {"prefix": [0.5]}, "prefix"),
        (None, {"audio": np.zeros(9)}, "sample_rate"),
        (None, {"audio": np.zeros(9, np.int64), "sample_rate": 8000}, "int64"),
        (None, {"audio": np.zeros((9, 9)), "sample_rate": 8000}, "shape"),
        ("a", {"beams": 0}, "beams is 0"),
        ("a", {"beams": 1, "n_best": 2}, "n_best"),
    ],
)
def test_a_wrong_request_names_its_cause(
    decoder: weft.Decoder, source: Any, keywords: dict[str, Any], message: str
) -> None:
    with pytest.raises(ValueError, match=message):
        decoder.decode(source, **keywords)
