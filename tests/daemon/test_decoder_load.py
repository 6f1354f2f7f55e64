"""Decoders' sections, their limits, and requests that are given up."""

import json
import shutil

import pytest

from support import tiny_models
from support.cli import weft
from support.daemon import receive, wait_for, weftd
from support.generation import decode_texts
from support.served_decoders import (
    ENDLESS,
    G2P,
    NO_TOKEN_LIMIT,
    as_text,
    events_of,
    exactly,
    export_section,
    toy_greedy,
    toy_section,
)
from support.toy_decoder import save_graph

GENERATE = "/v2/models/toy/generate"
SHORT = {"text_input": "3 1 4", **exactly(4)}
SHORT_ANSWER = as_text(toy_greedy([3, 1, 4], 4))


def changed_gpt2(folder, **generation):
    copy = shutil.copytree(tiny_models.folder("gpt2"), folder)
    path = copy / "generation_config.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **generation}))
    return copy


def infer_body(texts, **parameters):
    given = {"name": "text_input", "datatype": "BYTES", "shape": [len(texts)], "data": texts}
    return {"inputs": [given], "parameters": parameters}


def begin_endless(daemon):
    """Returns once a worker has it."""
    connection = daemon.send(f"{GENERATE}_stream", {"text_input": "1", **ENDLESS})
    response = connection.getresponse()
    assert response.readline().startswith(b"data: ")
    return connection, response


def leave(*ends):
    for end in ends:
        end.close()


def assert_the_worker_is_free(daemon):
    """With a batch_size of 1 this waits for what came before, whose tokens would be counted."""
    assert daemon.request(GENERATE, SHORT).json()["text_output"] == SHORT_ANSWER
    assert daemon.metric("generated_tokens_total", model="toy") == 4


# ---- Sections ----


def test_a_bundle_is_served(tmp_path, serve):
    assert weft("edit", "bundle", G2P, "-o", tmp_path / "g2p.weft").returncode == 0
    daemon = serve(export_section("g2p", tmp_path / "g2p.weft"))
    answer = daemon.request("/v2/models/g2p/infer", infer_body(["Hello", "world"]))
    assert answer.json()["outputs"][0]["data"] == ["HH EH L OW", "W ER L D"]


def test_a_folder_with_its_own_configuration_lies_beneath_the_section(serve):
    daemon = serve(export_section("g2p", G2P) + export_section("two", G2P, "n_best = 2"))
    for name, expected in ("g2p", 1), ("two", 2):
        answer = daemon.request(f"/v2/models/{name}/infer", infer_body(["Hello"]))
        texts = answer.json()["outputs"][0]["data"]
        assert (texts[0], len(texts)) == ("HH EH L OW", expected)


def test_a_folder_with_several_decoders_is_served_only_by_its_own_file(tmp_path):
    folder = changed_gpt2(tmp_path / "gpt2")
    (folder / "weft.ini").write_text("[decoder a]\nmodel = .\n[decoder b]\nmodel = .\n")
    assert weftd("--config", folder / "weft.ini", "--check").returncode == 0
    (tmp_path / "weftd.ini").write_text(export_section("gpt2", folder))
    result = weftd("--config", tmp_path / "weftd.ini", "--check")
    assert result.returncode == 1
    assert 'has several decoders, such as "a" and "b"' in result.stderr


def test_a_decoder_without_a_preprocessor_takes_features(tmp_path, serve):
    """They are its logits, and CTC joins repeats and drops the blank."""
    save_graph(tmp_path / "m.onnx", "same (float[1, T, 3] x) => (float[1, T, 3] y) {y = Relu(x)}")
    daemon = serve(f"[decoder ctc]\nencoder = {tmp_path / 'm.onnx'}\nblank_id = 0\n")
    frames = [[9 * (column == best) for column in range(3)] for best in (2, 2, 0, 2, 1)]
    given = {"name": "features", "datatype": "FP32", "shape": [5, 3], "data": frames}
    [output] = daemon.request("/v2/models/ctc/infer", {"inputs": [given]}).json()["outputs"]
    assert (output["shape"], output["data"]) == ([1], ["2 2 1"])
    given |= {"datatype": "BYTES", "shape": [1], "data": ["a"]}
    assert daemon.request("/v2/models/ctc/infer", {"inputs": [given]}).status == 400


def test_a_stream_outlasts_a_reload(tmp_path, serve):
    daemon = serve(NO_TOKEN_LIMIT + toy_section(tmp_path))
    connection, response = begin_endless(daemon)
    assert "reloaded" in daemon.reload()
    assert daemon.request(GENERATE, SHORT).json()["text_output"] == SHORT_ANSWER
    assert b"error" not in response.read(100000)
    leave(response, connection)


# ---- Limits ----


def test_asking_for_more_than_the_limits_is_refused(tmp_path, serve):
    limits = "[server]\nmax_tokens = 10\nmax_hypotheses = 6\n"
    daemon = serve(limits + toy_section(tmp_path, "beams = 3"))
    for count, keys, limit in [
        (1, {"max_tokens": 10}, None),
        (1, {"max_tokens": 11}, "max_tokens"),
        (1, {"max_new_tokens": "+11"}, "max_tokens"),
        (1, {"max_length": 500}, "max_tokens"),
        (1, {"beams": 6}, None),
        (1, {"beams": 7}, "max_hypotheses"),
        (1, {"beams": 4096}, "max_hypotheses"),
        (2, {"temperature": 1, "n_best": 3}, None),
        (2, {"temperature": 1, "n_best": 4}, "max_hypotheses"),
        (2, {}, None),
        (3, {}, "max_hypotheses"),
        (6, {"temperature": 1}, None),
        (6, {"temperature": ""}, "max_hypotheses"),
        (6, {"temperature": 1, "sample": "off"}, "max_hypotheses"),
    ]:
        answer = daemon.request("/v2/models/toy/infer", infer_body(["1"] * count, **keys))
        assert answer.status == (400 if limit else 200), (keys, answer.body)
        assert not limit or f"({limit})" in answer.error


def test_defaults_beyond_the_limits_are_cut_and_others_kept(tmp_path, serve):
    long = changed_gpt2(tmp_path / "long", max_length=40, num_beams=8, num_return_sequences=8)
    assert weft("edit", "bundle", long, "-o", tmp_path / "long.weft").returncode == 0
    (long / "onnx").mkdir()
    shutil.copy(long / "model.onnx", long / "onnx")
    plain = tiny_models.folder("gpt2")
    cut = ["--max-new-tokens=6", "--beams=2", "--n-best=2"]
    cases = {
        "export": (long, "", cut),
        "subfolder": (long / "onnx", "", cut),
        "bundle": (tmp_path / "long.weft", "", cut),
        "section": (plain, "max_new_tokens = 30\nbeams = 4\nn_best = 3", cut),
        "library": (plain, "", cut[:1]),
        "short": (changed_gpt2(tmp_path / "short", max_new_tokens=3), "", ["--max-new-tokens=3"]),
        "samples": (long, "top_k = 9\nseed = 1", [*cut[::2], "--top-k=9", "--seed=1"]),
    }
    ini = "".join(export_section(name, *case[:2]) for name, case in cases.items())
    daemon = serve("[server]\nmax_tokens = 6\nmax_hypotheses = 2\n" + ini)
    for name, (_, _, flags) in cases.items():
        [expected] = decode_texts(plain, ["the loom"], *flags)
        answer = daemon.request(f"/v2/models/{name}/infer", infer_body(["the loom"]))
        assert answer.json()["outputs"][0]["data"] == [each["text"] for each in expected], name
        tokens = sum(len(each["tokens"]) for each in expected)
        assert daemon.metric("generated_tokens_total", model=name) == tokens


# ---- Giving up ----


@pytest.fixture
def narrow(tmp_path, serve):
    """It runs one request at a time."""
    return serve(NO_TOKEN_LIMIT + toy_section(tmp_path, "beams = 1\nbatch_size = 1"))


def test_requests_whose_clients_left_are_cancelled_running_or_waiting(narrow):
    running = begin_endless(narrow)
    waiting = narrow.send(GENERATE, {"text_input": "2", **ENDLESS})
    narrow.wait_for_pending("toy", 2)
    leave(waiting)
    narrow.wait_for_pending("toy", 1)
    leave(*running)
    assert_the_worker_is_free(narrow)
    wait_for(lambda: narrow.metric("requests_total", model="toy", code="499") == 2)


def test_a_deadline_ends_a_request_running_or_waiting(narrow):
    late = infer_body(["1", "2"], timeout=20000, **ENDLESS)
    assert narrow.request("/v2/models/toy/infer", late).status == 504
    running = begin_endless(narrow)
    answer = narrow.request("/v2/models/toy/infer", late)
    assert (answer.status, "deadline" in answer.error) == (504, True)
    leave(*running)
    assert_the_worker_is_free(narrow)


def test_a_bad_input_ends_the_others_of_its_request(narrow):
    answer = narrow.request("/v2/models/toy/infer", infer_body(["x", "1", "2"], **ENDLESS))
    assert (answer.status, answer.error[:13]) == (400, "input 1 of 3:")
    assert_the_worker_is_free(narrow)


def test_a_deadline_in_a_stream_is_its_last_event(tmp_path, serve):
    daemon = serve(NO_TOKEN_LIMIT + "request_seconds = 1\n" + toy_section(tmp_path))
    *texts, last = events_of(daemon.request(f"{GENERATE}_stream", {"text_input": "1", **ENDLESS}))
    assert all("text_output" in each for each in texts)
    assert "deadline" in last["error"]


def test_a_client_that_does_not_read_stalls_no_worker(narrow):
    """Each event repeats the id, so that they are more than any socket holds."""
    body = {"id": "x" * 100000, "text_input": "3 1 4", **exactly(300)}
    unread = narrow.send(f"{GENERATE}_stream", body)
    wait_for(lambda: narrow.metric("generated_tokens_total", model="toy") == 300)
    assert narrow.metric("pending_requests", model="toy") == 1
    assert narrow.request(GENERATE, SHORT).json()["text_output"] == SHORT_ANSWER
    assert receive(unread).body.count(b"\n\n") == 300


@pytest.mark.parametrize("keys", ["parallel_runs = 2\nbatch_size = 1"])
def test_a_short_request_need_not_wait_for_a_long_one(tmp_path, serve, keys):
    daemon = serve(NO_TOKEN_LIMIT + toy_section(tmp_path, f"beams = 1\n{keys}"))
    running = begin_endless(daemon)
    assert_the_worker_is_free(daemon)
    leave(*running)


def test_a_full_queue_refuses_every_route(tmp_path, serve):
    daemon = serve(NO_TOKEN_LIMIT + "max_queue = 1\n" + toy_section(tmp_path))
    running = begin_endless(daemon)
    assert daemon.request(GENERATE, SHORT).status == 503
    assert daemon.request("/v1/completions", {"model": "toy", "prompt": "1"}).status == 503
    leave(*running)


def test_stopping_cancels_what_outlasts_the_drain(tmp_path, serve):
    daemon = serve(NO_TOKEN_LIMIT + "drain_seconds = 0.01\n" + toy_section(tmp_path))
    connection = daemon.send(GENERATE, {"text_input": "1", **ENDLESS})
    daemon.wait_for_pending("toy", 1)
    daemon.stop()
    answer = receive(connection)
    assert (answer.status, answer.error) == (503, "the server is stopping")
