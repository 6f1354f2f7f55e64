"""/v1/models and /v1/completions, through OpenAI's own client."""

import openai
import pytest

from support import tiny_models
from support.daemon import serving
from support.generation import decode_texts
from support.served_decoders import as_text, export_section, toy_greedy, toy_section

# The client marks these routes so.
pytestmark = pytest.mark.filterwarnings("ignore:deprecated:DeprecationWarning")

SOURCES = [[3, 1, 4], [5], [9, 2, 6, 5]]
NO_END = {"extra_body": {"min_new_tokens": 8}}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("openai")
    ini = toy_section(folder) + export_section("org/gpt2", tiny_models.folder("gpt2"))
    ini += export_section("whisper") + f"[session plain]\nmodel = {sorted(models.iterdir())[0]}\n"
    with serving(folder, ini) as started:
        yield started


@pytest.fixture(scope="module")
def client(daemon):
    with openai.OpenAI(base_url=f"{daemon.url}/v1", api_key="none", max_retries=0) as opened:
        yield opened


@pytest.fixture(params=["whole", "streamed"])
def complete(request, client):
    """Gives each choice's text and finish_reason, in order, and the usage."""

    def call(model, prompt, **keys):
        if request.param == "whole":
            chunks = [client.completions.create(model=model, prompt=prompt, **keys)]
        else:
            keys |= {"stream": True, "stream_options": {"include_usage": True}}
            chunks = list(client.completions.create(model=model, prompt=prompt, **keys))
            assert chunks[-1].choices == []
        assert len({(each.id, each.created) for each in chunks}) == 1
        assert {(each.object, each.model) for each in chunks} == {("text_completion", model)}
        assert all(each.usage is None for each in chunks[:-1])
        found = {}
        for choice in (choice for chunk in chunks for choice in chunk.choices):
            text, reason = found.get(choice.index, ("", None))
            assert reason is None
            found[choice.index] = (text + choice.text, choice.finish_reason)
        usage = chunks[-1].usage
        assert usage.total_tokens == usage.prompt_tokens + usage.completion_tokens
        return [found[i] for i in range(len(found))], (usage.prompt_tokens, usage.completion_tokens)

    return call


def test_the_decoders_are_listed(client):
    assert [each.id for each in client.models.list()] == ["toy", "org/gpt2", "whisper"]
    assert client.models.retrieve("org/gpt2").object == "model"
    for name in ("plain", "absent"):
        with pytest.raises(openai.NotFoundError, match=name):
            client.models.retrieve(name)


@pytest.mark.parametrize("form", [as_text, list])
def test_prompts_are_texts_or_ids_and_one_or_many(complete, form):
    expected = [(as_text(toy_greedy(source, 5)), "length") for source in SOURCES]
    assert complete("toy", form(SOURCES[0]), max_tokens=5, **NO_END) == (expected[:1], (3, 5))
    assert complete("toy", [*map(form, SOURCES)], max_tokens=5, **NO_END) == (expected, (8, 15))


def test_an_end_token_and_a_stop_are_reasons_to_stop(complete):
    tokens = toy_greedy(SOURCES[0], 8)
    ends = {"extra_body": {"end_id": [tokens[0]], "suppress_ids": [0]}}
    assert complete("toy", SOURCES[0], **ends) == ([("", "stop")], (3, 1))
    whole = as_text(tokens)
    choices, _ = complete("toy", SOURCES[0], stop=[whole[4:9]], **NO_END)
    assert choices == [(whole[: whole.index(whole[4:9])], "stop")]


def test_without_a_temperature_the_decoder_searches_as_it_is_set_to(complete):
    [[expected]] = decode_texts(tiny_models.folder("gpt2"), ["the loom"])
    for keys in ({}, {"temperature": 0}):
        [(text, _)], (_, count) = complete("org/gpt2", "the loom", **keys)
        assert (text, count) == (expected["text"], len(expected["tokens"]))


def test_samples_of_several_prompts_are_echoed_and_numbered_in_order(complete):
    prompts = ["the loom", 'a "b"\n\ndata: [DONE]\n\n']
    flags = ["--temperature=1.5", "--top-p=0.95", "--seed=7", "--n-best=3", "--max-new-tokens=6"]
    expected = decode_texts(tiny_models.folder("gpt2"), prompts, *flags)
    keys = {"temperature": 1.5, "top_p": 0.95, "seed": 7, "n": 3, "max_tokens": 6, "echo": True}
    choices, (_, count) = complete("org/gpt2", prompts, **keys)
    assert [text for text, _ in choices] == [
        prompt + each["text"] for prompt, row in zip(prompts, expected, strict=True) for each in row
    ]
    assert len(set(choices)) == 6
    assert count == sum(len(each["tokens"]) for row in expected for each in row)


def test_an_empty_prompt_has_an_empty_choice(complete):
    assert complete("toy", "") == ([("", "stop")], (0, 0))


def test_defaults_that_clients_send_change_nothing(complete):
    harmless = {"frequency_penalty": 0, "presence_penalty": 0.0, "logit_bias": {}, "best_of": 1}
    harmless |= {"logprobs": None, "suffix": "", "user": "u", "stop": None, "seed": None}
    assert complete("toy", "3 1 4", **harmless) == complete("toy", "3 1 4")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"frequency_penalty": 0.5}, "frequency_penalty"),
        ({"presence_penalty": -1}, "presence_penalty"),
        ({"logit_bias": {"1": 5}}, "logit_bias"),
        ({"logprobs": 0}, "logprobs"),
        ({"suffix": "end"}, "suffix"),
        ({"best_of": 3}, "best_of"),
        ({"extra_body": {"threads": 9}}, "threads"),
        ({"max_tokens": 1025}, r"allows 1024 \(max_tokens"),
        ({"n": 33, "temperature": 1}, "max_hypotheses"),
        ({"prompt": None}, "must be a string"),
        ({"prompt": [1, "2"]}, "must be a string"),
        ({"prompt": [1], "echo": True}, "echo needs"),
        ({"prompt": ["1", "2", "x"]}, "input 3 of 3"),
        ({"model": "org/gpt2", "prompt": [-1]}, "-1"),
        ({"model": "plain"}, "is a session"),
        ({"model": "whisper"}, "takes audio, not text; use /v1/audio/transcriptions"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(complete, keys, message):
    with pytest.raises(openai.BadRequestError, match=message):
        complete(**{"model": "toy", "prompt": "1", **keys})


def test_a_model_must_be_named_and_served(daemon, complete):
    assert '"model" is missing' in daemon.request("/v1/completions", {"prompt": "1"}).error
    with pytest.raises(openai.NotFoundError, match="absent"):
        complete("absent", "1")


def test_a_stream_has_no_usage_unless_it_is_wanted(daemon):
    body = {"model": "toy", "prompt": "1", "stream": True}
    events = daemon.request("/v1/completions", body).body
    assert events.endswith(b"\n\ndata: [DONE]\n\n")
    assert b"total_tokens" not in events
