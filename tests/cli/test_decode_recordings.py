"""The formats of `weft decode --audio`, on a CTC model whose logits are its samples."""

import json
import shutil

import numpy as np
import pytest

from support.audio import write_wav
from support.cli import SOURCE_DIR, weft

LETTERS = "_ ab-><&"
FRAME_RATE = 1000


@pytest.fixture
def model(tmp_path):
    folder = shutil.copytree(SOURCE_DIR / "tests/fixtures/speech", tmp_path / "model")
    (folder / "letters.txt").write_text("\n".join(LETTERS))
    return folder / "frames.ini"


def spell(path, frames):
    """Each letter lasts a millisecond."""
    logits = np.eye(len(LETTERS))[[LETTERS.index(letter) for letter in frames]] / 2
    return write_wav(path, logits.ravel(), len(LETTERS) * FRAME_RATE)


@pytest.fixture
def talk(tmp_path):
    return spell(tmp_path / "talk.wav", "_" * 250 + "ab b" + "_" * 61_000 + " a-_->&<" + "_" * 99)


def test_srt_numbers_its_cues(model, talk):
    assert weft("decode", model, "--audio", talk, "--format", "srt").stdout == (
        "1\n00:00:00,250 --> 00:00:00,254\nab b\n\n2\n00:01:01,255 --> 00:01:01,262\na->&<\n\n"
    )


def test_vtt_escapes_its_markup(model, talk):
    assert weft("decode", model, "--audio", talk, "--format", "vtt").stdout == (
        "WEBVTT\n\n00:00:00.250 --> 00:00:00.254\nab b\n\n"
        "00:01:01.255 --> 00:01:01.262\na--&gt;&amp;&lt;\n\n"
    )


def test_json_has_the_segments_only_with_timestamps(model, talk):
    plain, timed = (
        json.loads(weft("decode", model, "--audio", talk, "--json", *flags).stdout)["hypotheses"][0]
        for flags in ([], ["--timestamps"])
    )
    assert list(plain) == ["text", "tokens", "score"]
    assert timed["segments"][0] == {"start": 0.25, "end": 0.254, "text": "ab b "}


def test_recordings_keep_their_order_and_those_before_a_bad_one_are_kept(model, tmp_path):
    a, b, silence = (spell(tmp_path / f"{name}.wav", name * 9) for name in "ab_")
    assert weft("decode", model, "--audio", b, silence, a).stdout == "b\n\na\n"
    result = weft("decode", model, "--audio", a, "--audio", model, "--audio", b)
    assert (result.returncode, result.stdout) == (1, "a\n")
    assert result.stderr.count("frames.ini") == 1


def test_each_recording_gets_a_file_of_its_name(model, tmp_path):
    a, b = (spell(tmp_path / f"{name}.1.wav", name + "_" * 9) for name in "ab")
    flags = ["--format", "srt", "--output-dir", tmp_path / "out/srt"]
    assert weft("decode", model, "--audio", a, b, *flags).stdout == ""
    assert {each.name: each.read_text() for each in (tmp_path / "out/srt").iterdir()} == {
        f"{name}.1.srt": f"1\n00:00:00,000 --> 00:00:00,001\n{name}\n\n" for name in "ab"
    }
    twin = shutil.copy(b, model.with_name("a.1.flac"))
    assert "both be written to a.1.srt" in weft("decode", model, "--audio", a, twin, *flags).stderr
