"""Recordings at /v1/audio and /infer, for a tiny Whisper."""

import json

import numpy as np
import openai
import pytest
import tritonclient.http as triton

from support import tiny_models
from support.audio import melody, write_wav
from support.cli import SOURCE_DIR, weft
from support.daemon import serving
from support.served_decoders import MULTIPART, export_section, form
from support.speech_cases import WHISPER_CASES, whisper_input
from support.transcribing import transcribe

# The client marks translations so.
pytestmark = pytest.mark.filterwarnings("ignore:deprecated:DeprecationWarning")

ANSWERS = json.loads((SOURCE_DIR / "tests/fixtures/speech/whisper.json").read_text())
TIMED = WHISPER_CASES.index((5.1, {"timestamps": True, "language": "fr", "max_new_tokens": 12}))
ROUTE = "/v1/audio/transcriptions"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    brief = export_section("brief", tiny_models.folder("whisper"), "max_audio_seconds = 1")
    ini = export_section("whisper") + brief + export_section("gpt2")
    with serving(tmp_path_factory.mktemp("audio"), ini) as started:
        yield started


@pytest.fixture(scope="module")
def audio(daemon):
    with openai.OpenAI(base_url=f"{daemon.url}/v1", api_key="none", max_retries=0) as opened:
        yield opened.audio


@pytest.fixture
def clip(tmp_path):
    return write_wav(tmp_path / "clip.wav", melody(0.7, seed=1))


def text_by_command(path, **keys):
    result = transcribe(tiny_models.folder("whisper"), "--audio", path, **keys)
    return result["hypotheses"][0]["text"]


def test_a_transcription_is_the_text_of_the_command(audio, clip):
    expected = text_by_command(clip, task="transcribe").lstrip(" \t\r\n")
    assert audio.transcriptions.create(model="whisper", file=clip).text == expected
    keys = {"response_format": "text", "temperature": 0.0, "prompt": "", "stream": False}
    assert audio.transcriptions.create(model="whisper", file=clip, **keys) == expected + "\n"


def test_language_task_and_search_are_passed_on(audio, clip):
    found = [
        audio.transcriptions.create(model="whisper", file=clip, language="de"),
        audio.translations.create(model="whisper", file=clip, extra_body={"beams": 3}),
        audio.transcriptions.create(
            model="whisper", file=clip, temperature=1.5, extra_body={"seed": 2}
        ),
    ]
    expected = [
        text_by_command(clip, task="transcribe", language="de"),
        text_by_command(clip, task="translate", beams=3),
        text_by_command(clip, task="transcribe", temperature=1.5, seed=2),
    ]
    assert len(set(expected)) == 3
    assert [each.text for each in found] == [each.lstrip(" \t\r\n") for each in expected]


def test_segments_have_the_times_of_transformers(audio, tmp_path):
    found = audio.transcriptions.create(
        model="whisper",
        file=write_wav(tmp_path / "long.wav", whisper_input(TIMED)),
        language="fr",
        response_format="verbose_json",
        timestamp_granularities=["segment"],
        extra_body={"max_new_tokens": 12},
    )
    assert (found.task, found.language, found.duration) == ("transcribe", "fr", 5.1)
    assert [[each.id, each.start, each.end] for each in found.segments] == [
        [number, *segment[:2]] for number, segment in enumerate(ANSWERS[TIMED]["segments"])
    ]


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_subtitles_are_those_of_the_command(audio, tmp_path, name):
    path = write_wav(tmp_path / "long.wav", whisper_input(TIMED))
    flags = ["--audio", path, "--format", name, "--language", "fr"]
    expected = weft("decode", tiny_models.folder("whisper"), *flags).stdout
    assert " --> " in expected
    keys = {"language": "fr", "response_format": name}
    assert audio.transcriptions.create(model="whisper", file=path, **keys) == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"prompt": "Weft"}, "prompt"),
        ({"stream": True}, "stream"),
        ({"include": ["logprobs"]}, "include"),
        ({"timestamp_granularities": ["segment", "word"]}, "can only be segment"),
        ({"response_format": "diarized_json"}, "diarized_json"),
        ({"language": "xx"}, "must be auto or one of"),
        ({"extra_body": {"preprocessor": "x.json"}}, "preprocessor"),
        ({"extra_body": {"task": "translate"}}, "follows from the route"),
        ({"extra_body": {"beams": 33}}, "max_hypotheses"),
        ({"file": b"no sound"}, "no audio that libsndfile reads"),
        ({"file": b""}, "empty"),
        ({"model": "gpt2"}, "takes text, not audio"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(audio, clip, keys, message):
    with pytest.raises(openai.BadRequestError, match=message):
        audio.transcriptions.create(**{"model": "whisper", "file": clip, **keys})


def test_recordings_are_bounded(audio, tmp_path):
    with pytest.raises(openai.BadRequestError, match="max_audio_seconds, which is 1"):
        audio.transcriptions.create(model="brief", file=write_wav(tmp_path / "a", melody(1.1, 0)))


def test_a_bad_form_is_refused_with_its_fault(daemon, clip):
    model, file = ("model", b"whisper"), ("file", clip.read_bytes())
    assert daemon.request(ROUTE, form(file, ("language", b""), model), MULTIPART).status == 200
    for body, headers, message in [
        ({"model": "whisper"}, {"Content-Type": "application/json"}, "must be multipart"),
        (form(model, file), {"Content-Type": "multipart/form-data"}, "with a boundary"),
        (form(model, file)[:-100], MULTIPART, "cut short"),
        (b"--cut\r\n\r\nx\r\n--cut--\r\n", MULTIPART, "without name"),
        (b"", MULTIPART, '"model" is missing'),
        (form(model), MULTIPART, '"file" is missing'),
        (form(model, file, file), MULTIPART, "file is given twice"),
        (form(model, file, ("language", b"de\0x")), MULTIPART, "NUL"),
        (form(model, file, ("language", b"\xff")), MULTIPART, "\ufffd"),
        (form(*[model] * 65), MULTIPART, "too many fields"),
    ]:
        answer = daemon.request(ROUTE, body, headers)
        assert (answer.status, message in answer.error) == (400, True), answer.body


def test_infer_takes_the_bytes_of_files(daemon, tmp_path):
    paths = [write_wav(tmp_path / f"{seed}.wav", melody(0.6, seed)) for seed in range(2)]
    files = np.array([path.read_bytes() for path in paths], object)
    given = triton.InferInput("audio", [2], "BYTES").set_data_from_numpy(files)
    with triton.InferenceServerClient(daemon.address) as client:
        assert client.get_model_metadata("whisper")["inputs"][0]["name"] == "audio"
        found = client.infer("whisper", [given], parameters={"language": "de"})
    assert found.as_numpy("text_output").tolist() == [
        text_by_command(path, language="de").encode() for path in paths
    ]
