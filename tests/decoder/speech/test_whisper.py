"""A tiny Whisper against the recorded answers of `transformers`."""

import json
import shutil

import numpy as np
import pytest

from support import tiny_models
from support.audio import melody, write_wav
from support.cli import SOURCE_DIR, WeftError
from support.speech_cases import ENGLISH_ONLY, WHISPER_CASES, whisper_input
from support.transcribing import probe, times_of, transcribe

ANSWERS = json.loads((SOURCE_DIR / "tests/fixtures/speech/whisper.json").read_text())
IDS = {token: tiny_models.VOCABULARY + at for at, token in enumerate(tiny_models.WHISPER_TOKENS)}
END, NO_TIMESTAMPS = IDS["<|endoftext|>"], IDS["<|notimestamps|>"]


def case_with(keys):
    return next(index for index, case in enumerate(WHISPER_CASES) if case[1] == keys)


def generated(index):
    tokens = ANSWERS[index]["tokens"]
    return tokens[tokens.index(NO_TIMESTAMPS) + 1 :]


def hear(tmp_path, samples, folder=None, **keys):
    path = write_wav(tmp_path / "a.wav", samples)
    return transcribe(folder or tiny_models.folder("whisper"), "--audio", path, **keys)


def changed(tmp_path, **generation):
    """The model with other keys in its generation_config.json. None removes one."""
    folder = shutil.copytree(tiny_models.folder("whisper"), tmp_path / "model")
    config = {**json.loads((folder / "generation_config.json").read_text()), **generation}
    kept = {key: value for key, value in config.items() if value is not None}
    (folder / "generation_config.json").write_text(json.dumps(kept))
    return folder


@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
@pytest.mark.parametrize("index", range(len(WHISPER_CASES)))
def test_tokens_scores_and_segments_equal_those_of_transformers(tmp_path, index, exporter):
    folder, answer = tiny_models.folder("whisper", exporter), ANSWERS[index]
    result = hear(tmp_path, whisper_input(index), folder, **WHISPER_CASES[index][1])
    [found] = result["hypotheses"]
    if "segments" in answer:
        expected = [token for _, _, tokens in answer["segments"] for token in tokens]
        assert found["tokens"] in (expected, [*expected, END])
        assert times_of(found) == [segment[:2] for segment in answer["segments"]]
        return
    assert found["tokens"] == generated(index)
    assert IDS[f"<|{result['language']}|>"] == answer["tokens"][1]
    assert "<|" not in found["text"]
    if "score" in answer:
        assert found["score"] == pytest.approx(answer["score"], rel=1e-4)


def test_a_long_recording_has_the_same_tokens_without_segments(tmp_path):
    index = WHISPER_CASES.index((7, {"timestamps": True}))
    [plain] = hear(tmp_path, whisper_input(index))["hypotheses"]
    [timed] = hear(tmp_path, whisper_input(index), timestamps=True)["hypotheses"]
    assert not plain.get("segments")
    assert (plain["tokens"], plain["text"]) == (timed["tokens"], timed["text"])
    assert "<|" not in plain["text"]


def test_the_padding_after_a_short_clip_is_not_searched_again(tmp_path):
    [found] = hear(tmp_path, melody(0.01, seed=0), timestamps=True)["hypotheses"]
    assert found["segments"]
    assert all(end <= 1 for _, end in times_of(found))


def test_detection_gives_the_likeliest_of_the_listed_languages(tmp_path):
    table = {"<|xx|>": IDS["<|de|>"], "<|yue|>": IDS["<|en|>"], "<|zz|>": IDS["<|fr|>"]}
    result = hear(tmp_path, whisper_input(0), changed(tmp_path, lang_to_id=table))
    assert (result["language"], result["hypotheses"][0]["tokens"]) == ("yue", generated(0))


@pytest.mark.parametrize(
    ("generation", "keys"),
    [
        ({}, {"language": "DE"}),
        ({}, {"language": "german", "task": "transcribe"}),
        ({"language": "<|de|>"}, {}),
        ({"language": "french", "task": "translate"}, {"language": "de", "task": "transcribe"}),
        ({"forced_decoder_ids": [[1, IDS["<|de|>"]], [2, IDS["<|transcribe|>"]], [3, 310]]}, {}),
    ],
)
def test_each_way_to_choose_a_language_gives_the_same(tmp_path, generation, keys):
    index = case_with({"language": "de"})
    result = hear(tmp_path, whisper_input(index), changed(tmp_path, **generation), **keys)
    assert (result["language"], result["hypotheses"][0]["tokens"]) == ("de", generated(index))


@pytest.mark.parametrize(
    ("generation", "keys"),
    [
        ({"forced_decoder_ids": [[1, None], [2, IDS["<|transcribe|>"]]]}, {}),
        ({"language": "de"}, {"language": "auto"}),
    ],
)
def test_a_language_that_is_left_open_is_detected(tmp_path, generation, keys):
    index = case_with({"task": "transcribe"})
    result = hear(tmp_path, whisper_input(index), changed(tmp_path, **generation), **keys)
    assert (result["language"], result["hypotheses"][0]["tokens"]) == ("en", generated(index))


def test_an_english_only_model_is_prompted_with_no_language(tmp_path):
    folder = changed(tmp_path, **ENGLISH_ONLY)
    for keys in ({}, {"language": "English", "task": "transcribe"}):
        result = hear(tmp_path, whisper_input(0), folder, **keys)
        assert (result["language"], result["hypotheses"][0]["tokens"]) == ("en", generated(-1))
    with pytest.raises(WeftError, match='"de", but the model knows only English'):
        hear(tmp_path, whisper_input(0), folder, language="de")
    with pytest.raises(WeftError, match="only transcribes"):
        hear(tmp_path, whisper_input(0), folder, task="translate")


def test_a_model_without_timestamps_takes_a_long_recording_window_by_window(tmp_path):
    folder = changed(tmp_path, no_timestamps_token_id=None)
    [found] = hear(tmp_path, melody(2.5, seed=0), folder, max_new_tokens=2)["hypotheses"]
    assert len(found["tokens"]) == 6
    with pytest.raises(WeftError, match="timestamps need a no_timestamps_token_id"):
        hear(tmp_path, melody(1, seed=0), folder, timestamps=True)


def test_one_window_has_n_best(tmp_path):
    index = case_with({"beams": 4})
    found = hear(tmp_path, whisper_input(index), beams=4, n_best=3)["hypotheses"]
    assert found[0]["tokens"] == generated(index)
    assert len({tuple(each["tokens"]) for each in found}) == 3
    assert found[0]["score"] >= found[1]["score"] >= found[2]["score"]


def test_wrong_input_is_named(tmp_path):
    with pytest.raises(WeftError, match='"klingon", but must be auto or one of de en fr'):
        hear(tmp_path, melody(1, seed=0), language="klingon")
    with pytest.raises(WeftError, match=r"a\.wav: sample 1, at 0\.00 s, is nan"):
        hear(tmp_path, np.array([0, np.nan]))
    with pytest.raises(WeftError, match="the prefix: id 9999 is not in"):
        transcribe(
            tiny_models.folder("whisper"),
            "--audio",
            write_wav(tmp_path / "a.wav", np.zeros(9)),
            "--prefix-ids=9999",
        )
    with pytest.raises(WeftError, match="takes audio, not text"):
        transcribe(tiny_models.folder("whisper"), "hello")


@pytest.mark.parametrize("index", [0, WHISPER_CASES.index((2.5, {"timestamps": True}))])
def test_a_shortlist_equals_suppressing_the_rest(tmp_path, index):
    keys, words = WHISPER_CASES[index][1], range(0, END, 7)
    allowed = {*words, END, *(range(NO_TIMESTAMPS + 1, 362) if "timestamps" in keys else [])}
    rest = ",".join(str(token) for token in range(362) if token not in allowed)
    listed = hear(tmp_path, whisper_input(index), shortlist=",".join(map(str, words)), **keys)
    masked = hear(tmp_path, whisper_input(index), suppress_ids=rest, **keys)
    assert listed["language"] == masked["language"]
    assert listed["hypotheses"][0]["tokens"] == masked["hypotheses"][0]["tokens"]


def test_features_stand_for_audio(tmp_path):
    index = WHISPER_CASES.index((1, {"beams": 1}))
    folder = tiny_models.folder("whisper")
    path = write_wav(tmp_path / "a.wav", whisper_input(index))
    features = probe("features", path, folder / "preprocessor_config.json", 0)
    np.save(tmp_path / "a.npy", features.reshape(tiny_models.MEL_BINS, -1))
    [found] = transcribe(folder, "--features", tmp_path / "a.npy")["hypotheses"]
    assert found["tokens"] == generated(index)
