"""Decoders of text at /generate, /generate_stream and /infer."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tritonclient.http as triton

from support import tiny_models
from support.daemon import serving
from support.generation import decode_texts
from support.search_cases import in_weft_keys
from support.served_decoders import (
    as_text,
    events_of,
    exactly,
    export_section,
    toy_greedy,
    toy_section,
)

ODD_WORDS = ["data:", '"quoted"', "back\\slash", "a\u2028b", "é", "\x1b[0m", "[DONE]"]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("generate")
    words = ["</s>", *ODD_WORDS, *"wxyz"]
    (folder / "words.txt").write_text("\n".join(words) + "\n", encoding="utf-8")
    odd = toy_section(folder, "beams = 1\ntarget_vocabulary = words.txt")
    session = sorted(models.iterdir())[0]
    ini = toy_section(folder) + odd.replace("[decoder toy]", "[decoder odd]")
    ini += export_section("gpt2") + export_section("t5") + f"[session plain]\nmodel = {session}\n"
    with serving(folder, ini) as started:
        yield started


@pytest.fixture
def client(daemon):
    with triton.InferenceServerClient(daemon.address) as opened:
        yield opened


def generate(daemon, model, text, route="generate", /, **parameters):
    body = {"text_input": text, "parameters": parameters}
    return daemon.request(f"/v2/models/{model}/{route}", body)


def streamed(daemon, model, text, **parameters):
    events = events_of(generate(daemon, model, text, "generate_stream", **parameters))
    return [event["text_output"] for event in events]


def strings(texts, name="text_input", binary=True):
    array = np.array(texts, object)
    given = triton.InferInput(name, list(array.shape), "BYTES")
    return [given.set_data_from_numpy(array, binary_data=binary)]


def test_the_answer_has_the_form_of_tritons_and_the_tokens_of_numpy(daemon):
    body = {"id": "42", "text_input": "3 1 4", "parameters": {"stream": False, **exactly(6)}}
    assert daemon.request("/v2/models/toy/versions/1/generate", body).json() == {
        "id": "42",
        "model_name": "toy",
        "model_version": "1",
        "text_output": as_text(toy_greedy([3, 1, 4], 6)),
    }


def test_parameters_may_stand_beside_the_text_and_as_strings(daemon):
    body = {"text_input": "5 9", "max_tokens": 3.0, "min_new_tokens": "3", "seed": None}
    answer = daemon.request("/v2/models/toy/generate", body).json()
    assert answer["text_output"] == as_text(toy_greedy([5, 9], 3))
    assert "id" not in answer


def test_each_token_is_an_event(daemon):
    pieces = streamed(daemon, "toy", "3 1 4", **exactly(6))
    assert [int(piece) for piece in pieces] == toy_greedy([3, 1, 4], 6)
    assert "".join(pieces) == as_text(toy_greedy([3, 1, 4], 6))


def test_a_blank_input_has_an_empty_output(daemon):
    assert generate(daemon, "t5", " ").json()["text_output"] == ""
    assert streamed(daemon, "t5", "") == [""]


@pytest.mark.parametrize("family", ["gpt2", "t5"])
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"beams": 3, "length_penalty": 0.6, "early_stopping": True, "max_new_tokens": 9},
        {"temperature": 0.8, "top_p": 0.9, "seed": 4000000000, "max_new_tokens": 9},
    ],
)
def test_texts_equal_those_of_the_command(daemon, family, keys):
    flags = [f"--set={key}={json.dumps(value)}" for key, value in keys.items()]
    [[expected]] = decode_texts(tiny_models.folder(family), ["the loom"], *flags)
    assert generate(daemon, family, "the loom", **keys).json()["text_output"] == expected["text"]
    assert "".join(streamed(daemon, family, "the loom", **keys)) == expected["text"]


def test_the_searches_that_transformers_answered_give_its_tokens_together(tmp_path, serve):
    """Without a tokenizer the texts are ids. This takes every key through JSON."""
    folder = tmp_path / "bare"
    folder.mkdir()
    for path in tiny_models.folder("gpt2").iterdir():
        if path.suffix == ".onnx" or path.name in ("config.json", "generation_config.json"):
            (folder / path.name).write_bytes(path.read_bytes())
    daemon = serve(export_section("bare", folder, "parallel_runs = 2\nbatch_size = 4"))
    lines = (tiny_models.FIXTURES.parent / "search/cases.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if case["family"] == "gpt2"][:40]
    assert len(cases) == 40

    def check(case):
        keys = in_weft_keys(case["settings"])
        bad = generate(daemon, "bare", "1 99999", **keys)
        assert bad.status == 400, bad.body
        found = generate(daemon, "bare", as_text(case["ids"]), **keys).json()["text_output"]
        expected = [
            as_text(tokens[:-1] if tokens[-1] in keys["end_id"] else tokens)
            for tokens in (each["tokens"] for each in case["answer"])
        ]
        assert found == (expected if keys["n_best"] > 1 else expected[0])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, cases))


def test_a_stop_cuts_the_text_and_is_never_streamed(daemon):
    whole = as_text(toy_greedy([3, 1, 4], 8))
    stop = whole[4:9]
    expected = whole[: whole.index(stop)]
    assert (
        generate(daemon, "toy", "3 1 4", stop=stop, **exactly(8)).json()["text_output"] == expected
    )
    assert (
        "".join(streamed(daemon, "toy", "3 1 4", stop=['a,"b"\n', stop], **exactly(8))) == expected
    )


def test_text_stays_text(daemon):
    name = 'a\n\ndata: {"error": "x"}\r\n\r\n'
    for token, word in enumerate(ODD_WORDS, 1):
        body = {"id": name, "text_input": "1", "shortlist": [token], **exactly(2)}
        events = events_of(daemon.request("/v2/models/odd/generate_stream", body))
        assert [(each["id"], each["text_output"].strip()) for each in events] == [(name, word)] * 2


@pytest.mark.parametrize("route", ["generate", "generate_stream"])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, '"text_input" is missing'),
        ({"text_input": ["1"]}, '"text_input" must be a string'),
        ({"text_input": "one"}, '"one"'),
        ({"text_input": "1\0 2"}, "\\u0000"),
        (b'{"text_input": "\xff"}', "not valid JSON"),
        ({"text_input": "1", "parameters": []}, '"parameters" must be an object'),
        ({"text_input": "1", "top_p": 7}, "top_p is 7, but must be from 0 to 1"),
        ({"text_input": "1", "beams": [2]}, "beams is"),
        ({"text_input": "1", "beams": -1}, "beams is -1"),
        ({"text_input": "1", "stop": [1]}, "stop must be"),
        ({"text_input": "1", "stop": ["a"] * 33}, "stop has 33 texts"),
        ({"text_input": "1", "max_tokens": 2, "parameters": {"max_new_tokens": 2}}, "given twice"),
        ({"text_input": "1", "language": "de"}, "language"),
    ],
)
def test_a_bad_request_is_refused_before_any_event(daemon, route, body, message):
    answer = daemon.request(f"/v2/models/toy/{route}", body)
    assert (answer.status, answer.headers.get_content_type()) == (400, "application/json")
    assert message in answer.error


@pytest.mark.parametrize(
    "key", ["model", "target_vocabulary", "providers", "threads", "batch_size", "cpu-blas.isa"]
)
def test_a_request_sets_only_keys_of_the_search(daemon, key):
    answer = generate(daemon, "toy", "1", **{key: "1"})
    assert (answer.status, answer.error) == (400, f'the parameter "{key}" is not supported')


def test_a_refusal_does_not_say_where_the_model_lies(daemon):
    for model, text in [("gpt2", "the loom " * 100), ("toy", "1 500")]:
        answer = generate(daemon, model, text, "generate_stream")
        assert answer.status == 400, answer.body
        assert str(tiny_models.folder("gpt2").parent) not in answer.error
        assert str(daemon.config.parent) not in answer.error


def test_several_hypotheses_are_not_streamed(daemon):
    answer = generate(daemon, "toy", "1", "generate_stream", beams=2, n_best=2)
    assert (answer.status, "n_best above 1 needs /generate" in answer.error) == (400, True)


def test_a_session_does_not_generate(daemon):
    answer = generate(daemon, "plain", "1")
    assert (answer.status, "is a session" in answer.error) == (400, True)


@pytest.mark.parametrize("binary", [True, False])
def test_infer_answers_each_string_in_its_place(client, binary):
    sources = [[3, 1, 4], [5], [9, 2, 6, 5], [7, 7]]
    texts = np.array([as_text(source) for source in sources], object).reshape(2, 2)
    result = client.infer("toy", strings(texts, binary=binary), parameters=exactly(5), priority=1)
    found = result.as_numpy("text_output")
    assert found.shape == (2, 2)
    assert list(found.flat) == [as_text(toy_greedy(source, 5)).encode() for source in sources]


def test_infer_gives_hypotheses_an_axis(client):
    expected = decode_texts(tiny_models.folder("t5"), ["the loom"], "--beams=3", "--n-best=2")[0]
    result = client.infer("t5", strings(["the loom", ""]), parameters={"beams": 3, "n_best": 2})
    assert result.as_numpy("text_output").tolist() == [
        [each["text"].encode() for each in expected],
        [b"", b""],
    ]


def test_infer_takes_no_strings_too(client):
    assert client.infer("toy", strings([])).get_output("text_output")["shape"] == [0]


def test_metadata_names_the_input_and_the_output(client):
    metadata = client.get_model_metadata("t5")
    assert metadata["inputs"] == [{"name": "text_input", "datatype": "BYTES", "shape": [-1]}]
    assert metadata["outputs"] == [{"name": "text_output", "datatype": "BYTES", "shape": [-1]}]


def test_infer_names_what_is_wrong(client):
    numbers = triton.InferInput("text_input", [1], "INT64").set_data_from_numpy(np.array([1]))
    for inputs, more, message in [
        (strings(["a"], "prompt"), {}, 'one input, "text_input"'),
        ([numbers], {}, "must be BYTES"),
        (strings(["a"]), {"outputs": [triton.InferRequestedOutput("y")]}, "one output"),
        (strings(["a"]), {"sequence_id": 1}, "sequence_id"),
        (strings([b"a\0b"]), {}, "NUL"),
        (strings([b"a" * (2**20 + 1)]), {}, "1048577 bytes"),
        (strings([b"fine", b"\xff"]), {}, "input 2 of 2: .*UTF-8"),
    ]:
        with pytest.raises(triton.InferenceServerException, match=rf"\[400\].*{message}"):
            client.infer("t5", inputs, **more)
