"""Published speech models, as Optimum exports them, against `transformers`."""

import numpy as np
import pytest

from support.audio import RATE, espeak, spoken, write_wav
from support.hub_models import exported
from support.speech_models import WAV2VEC2, WHISPER, wav2vec2_answer, whisper_answer
from support.transcribing import times_of, transcribe, transcribe_all

pytestmark = pytest.mark.models

END = 50257
PROMPT_LENGTH = 4

SENTENCES = [
    "Good morning, how are you today?",
    "The train to the coast leaves at half past nine.",
    "Please put the blue book back on the top shelf.",
    "It rained all night, and the river is rising.",
    "We need three apples, two eggs and a cup of sugar.",
    "My brother works in a small hospital near the airport.",
    "Could you tell me the way to the museum?",
    "The meeting has been moved to Thursday afternoon.",
    "She opened the window and listened to the birds.",
    "Turn left at the second traffic light.",
    "The children built a castle of sand on the beach.",
    "I have never seen so many stars in the sky.",
    "This computer is much faster than the old one.",
    "Thank you very much for your help.",
    "The price of coffee went up by twelve percent.",
    "He forgot his keys, so he waited in the garden.",
    "Winter is long and dark in the north of the country.",
    "Yes.",
    "A good teacher asks more questions than she answers.",
    "They walked home slowly, talking about the film they had just seen.",
]
FOREIGN = {
    "de": "Guten Morgen, ich möchte heute mit dem Zug nach Berlin fahren.",
    "es": "Buenos días, mañana vamos a comer en la casa de mi hermano.",
}


def lecture() -> np.ndarray:
    """All the sentences with pauses between them, which takes over a minute."""
    pause = np.zeros(RATE // 2, np.float32)
    return np.concatenate([part for text in SENTENCES for part in (spoken(text), pause)])


def hear(tmp_path, model, samples, **keys):
    return transcribe(exported(model), "--audio", write_wav(tmp_path / "a.wav", samples), **keys)


def assert_same_words(found, answer):
    assert (found["tokens"], found["text"]) == (answer["tokens"][PROMPT_LENGTH:], answer["text"])


def assert_same_segments(found, answer):
    assert found["tokens"] == [*answer["tokens"], END]
    assert found["text"] == answer["text"]
    assert times_of(found) == [segment[:2] for segment in answer["segments"]]
    assert [each["text"] for each in found["segments"]] == [each[3] for each in answer["segments"]]


def test_an_optimised_export_of_whisper(tmp_path):
    clip = spoken(SENTENCES[1])
    audio = write_wav(tmp_path / "a.wav", clip)
    [found] = transcribe(exported(WHISPER, "O2"), "--audio", audio, beams=4)["hypotheses"]
    assert_same_words(found, whisper_answer(clip, num_beams=4))


@pytest.mark.parametrize("beams", [1, 4])
def test_whisper_gives_the_tokens_of_transformers(tmp_path, beams):
    clips = [spoken(text) for text in SENTENCES]
    flags = [
        flag
        for index, clip in enumerate(clips)
        for flag in ("--audio", write_wav(tmp_path / f"{index}.wav", clip))
    ]
    results = transcribe_all(exported(WHISPER), *flags, beams=beams)
    for clip, result in zip(clips, results, strict=True):
        answer, [found] = whisper_answer(clip, num_beams=beams), result["hypotheses"]
        assert_same_words(found, answer)
        if beams > 1:
            assert found["score"] == pytest.approx(answer["score"], abs=1e-4)


@pytest.mark.parametrize("language", FOREIGN)
def test_whisper_detects_the_language(tmp_path, language):
    clip = spoken(FOREIGN[language], language)
    result = hear(tmp_path, WHISPER, clip)
    assert result["language"] == language
    assert_same_words(result["hypotheses"][0], whisper_answer(clip, num_beams=1))


def test_whisper_translates(tmp_path):
    clip, keys = spoken(FOREIGN["de"], "de"), {"language": "de", "task": "translate"}
    [found] = hear(tmp_path, WHISPER, clip, **keys)["hypotheses"]
    assert_same_words(found, whisper_answer(clip, num_beams=1, **keys))


@pytest.mark.parametrize("beams", [1, 4])
def test_whisper_gives_timestamps(tmp_path, beams):
    clip = lecture()[: 12 * RATE]
    [found] = hear(tmp_path, WHISPER, clip, timestamps=True, beams=beams)["hypotheses"]
    assert_same_segments(found, whisper_answer(clip, num_beams=beams, return_timestamps=True))


def test_whisper_takes_a_recording_of_over_a_minute(tmp_path):
    recording = lecture()
    assert len(recording) > 60 * RATE
    [found] = hear(tmp_path, WHISPER, recording, timestamps=True)["hypotheses"]
    assert_same_segments(found, whisper_answer(recording, num_beams=1))


def test_whisper_takes_a_file_as_espeak_writes_it(tmp_path):
    (tmp_path / "a.wav").write_bytes(espeak(SENTENCES[0]))
    [found] = transcribe(exported(WHISPER), "--audio", tmp_path / "a.wav")["hypotheses"]
    assert found["text"].strip() == SENTENCES[0]


@pytest.mark.parametrize("sentence", SENTENCES[1:3])
def test_wav2vec2_gives_the_text_of_transformers(tmp_path, sentence):
    clip = spoken(sentence)
    answer, [found] = wav2vec2_answer(clip), hear(tmp_path, WAV2VEC2, clip)["hypotheses"]
    assert found["text"] == answer["text"]
    assert found["score"] == pytest.approx(answer["score"], rel=1e-3)
