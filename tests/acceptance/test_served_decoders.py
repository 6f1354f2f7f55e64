"""Published models behind the daemon give the texts of `transformers`."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from support import hub_models
from support.audio import spoken, write_wav
from support.daemon import serving
from support.generation import generate
from support.served_decoders import MULTIPART, events_of, export_section, form
from support.speech_models import WHISPER, whisper_answer

pytestmark = pytest.mark.models

PROMPTS = ["The old weaver", "A student from Zürich opened the door", "Nobody", 'He said:\n\n"']


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda ini: stack.enter_context(serving(tmp_path, ini))


def text_by_transformers(name, texts, **settings):
    model, tokenizer = hub_models.pretrained(name)
    answers = [generate(model, tokenizer(text).input_ids, **settings)[0] for text in texts]
    return [tokenizer.decode(each["tokens"], skip_special_tokens=True) for each in answers]


def test_distilgpt2_completes_prompts_that_arrive_together(serve):
    name = "distilbert/distilgpt2"
    daemon = serve(export_section(name, hub_models.exported(name)))

    def complete(prompt):
        body = {"model": name, "prompt": prompt, "max_tokens": 16}
        return daemon.request("/v1/completions", body).json()["choices"][0]["text"]

    with ThreadPoolExecutor(len(PROMPTS)) as pool:
        found = list(pool.map(complete, PROMPTS))
    assert found == text_by_transformers(name, PROMPTS, max_new_tokens=16)


def test_t5_streams_a_beam_search(serve):
    name, text = "google-t5/t5-small", "translate English to German: The doors are too big."
    daemon = serve(export_section("t5", hub_models.exported(name)))
    body = {"text_input": text, "parameters": {"beams": 4, "max_tokens": 30}}
    events = events_of(daemon.request("/v2/models/t5/generate_stream", body))
    [expected] = text_by_transformers(name, [text], num_beams=4, max_new_tokens=30)
    assert "".join(each["text_output"] for each in events) == expected


@pytest.mark.parametrize(
    ("route", "task"), [("transcriptions", "transcribe"), ("translations", "translate")]
)
def test_whisper_writes_down_and_translates(serve, tmp_path, route, task):
    samples = spoken("Guten Morgen, ich möchte heute mit dem Zug nach Berlin fahren.", "de")
    file = write_wav(tmp_path / "a.wav", samples).read_bytes()
    daemon = serve(export_section("whisper", hub_models.exported(WHISPER)))
    body = form(("model", b"whisper"), ("language", b"de"), ("file", file))
    expected = whisper_answer(samples, language="de", task=task)["text"].strip()
    assert daemon.request(f"/v1/audio/{route}", body, MULTIPART).json() == {"text": expected}
