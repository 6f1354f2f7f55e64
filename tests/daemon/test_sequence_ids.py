"""Streams, which requests name by their sequence_id."""

import time

import numpy as np
import pytest
import tritonclient.http as triton

from support.daemon import receive, wait_for
from support.graphs import floats
from support.served_models import (
    FOREVER,
    LSTM,
    TABLE,
    client_of,
    first_output,
    look_up,
    section,
    triton_inputs,
)

TALLY = "/v2/models/tally/infer"


def step(daemon, sequence_id, row, start=False, end=False):
    flags = {"sequence_start": start, "sequence_end": end}
    return daemon.request(TALLY, look_up(row, sequence_id=sequence_id, **flags))


def assert_sum(answer, *rows):
    np.testing.assert_array_equal(first_output(answer)[0], sum(TABLE[row] for row in rows))


def assert_unknown(answer):
    assert answer.status == 404
    assert "is not open" in answer.error


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5, strict=True)


def test_interleaved_streams_each_give_their_whole_sequence(serve):
    ids = [7, "7", 2**64 - 1, 'a "b"']
    x = floats(len(ids), 6, 6)
    chunks = [[] for _ in ids]
    with client_of(serve(section("lstm"))) as client:
        for first, last in (0, 1), (1, 4), (4, 6):
            flags = {"sequence_start": first == 0, "sequence_end": last == 6}
            for row, name in enumerate(ids):
                inputs = triton_inputs(x=x[[row], first:last])
                result = client.infer("lstm", inputs, sequence_id=name, **flags)
                assert [output["name"] for output in result.get_response()["outputs"]] == ["y"]
                chunks[row].append(result.as_numpy("y"))
    assert_close(np.concatenate([np.concatenate(c, 1) for c in chunks]), LSTM.expected(x)[0])


def test_states_can_be_taken_from_one_stream_and_start_another_or_a_plain_run(serve):
    x = floats(1, 4, 6)
    outputs = [triton.InferRequestedOutput(name) for name in LSTM.states]
    start = {"sequence_id": 1, "sequence_start": True}
    with client_of(serve(section("lstm"))) as client:
        first = client.infer("lstm", triton_inputs(x=x[:, :2]), outputs=outputs, **start)
        states = {name: first.as_numpy(output) for output, name in LSTM.states.items()}
        for flags in start, {}:
            y = client.infer("lstm", triton_inputs(x=x[:, 2:], **states), **flags).as_numpy("y")
            assert_close(y, LSTM.expected(x)[0][:, 2:])


def test_an_id_that_is_not_open_is_never_a_fresh_start(serve):
    daemon = serve(section("tally"))
    assert_unknown(step(daemon, 1, 0))
    assert_sum(step(daemon, 1, 2, start=True), 2)
    assert_sum(step(daemon, 1, 3, end=True), 2, 3)
    assert_unknown(step(daemon, 1, 0))
    assert step(daemon, 2, 99, start=True).status == 400
    assert_unknown(step(daemon, 2, 0))
    assert daemon.metric("streams") == 0


def test_a_start_begins_again_and_an_end_needs_no_inputs(serve):
    daemon = serve(section("tally"))
    assert_sum(step(daemon, 1, 2, start=True), 2)
    assert_sum(step(daemon, 1, 3, start=True), 3)
    answer = daemon.request(TALLY, {"parameters": {"sequence_id": 1, "sequence_end": True}})
    assert answer.json()["outputs"] == []
    assert_unknown(step(daemon, 1, 0))


def test_a_request_that_fails_leaves_the_stream_as_it_was(serve):
    daemon = serve(section("tally"))
    assert_sum(step(daemon, 1, 2, start=True), 2)
    for flags in {}, {"start": True}, {"end": True}:
        assert step(daemon, 1, 99, **flags).status == 400
    late = daemon.request(TALLY, look_up(1, trips=FOREVER, sequence_id=1, timeout=20000))
    assert late.status == 504
    assert_sum(step(daemon, 1, 3), 2, 3)


@pytest.mark.parametrize(
    ("model", "parameters", "message"),
    [
        ("tally", {}, 'give a sequence_id, or input "before"'),
        ("tally", {"sequence_start": True}, "need a sequence_id"),
        ("tally", {"sequence_id": 0, "sequence_start": True}, "need a sequence_id"),
        ("tally", {"sequence_id": -1}, "unsigned 64-bit integer"),
        ("tally", {"sequence_id": "a" * 257}, "at most 256 bytes"),
        ("tally", {"sequence_id": 1, "sequence_start": 1}, "must be true or false"),
        ("slow", {"sequence_id": 1, "sequence_start": True}, "has no state"),
    ],
)
def test_wrong_parameters_are_refused(serve, model, parameters, message):
    answer = serve(section(model)).request(f"/v2/models/{model}/infer", look_up(1, **parameters))
    assert answer.status == 400
    assert message in answer.error


def test_the_number_of_streams_is_capped(serve):
    daemon = serve("[server]\nmax_streams = 2\n" + section("tally"))
    for name in 1, 2:
        assert_sum(step(daemon, name, name, start=True), name)
    refused = step(daemon, 3, 0, start=True)
    assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
    assert "max_streams" in refused.error
    assert_sum(step(daemon, 1, 4, end=True), 1, 4)
    assert_sum(step(daemon, 3, 5, start=True), 5)


def test_idle_streams_expire_but_not_one_whose_request_is_running(serve):
    daemon = serve("[server]\nstream_idle_seconds = 0.2\n" + section("tally"))
    busy = daemon.send(TALLY, look_up(1, trips=FOREVER, sequence_id=1, sequence_start=True))
    daemon.wait_for_pending("tally", 1)
    time.sleep(0.3)
    assert daemon.metric("streams") == 1
    busy.close()
    assert_sum(step(daemon, 2, 2, start=True), 2)
    wait_for(lambda: daemon.metric("streams") == 0)
    assert daemon.metric("expired_streams_total") == 1
    assert_unknown(step(daemon, 2, 0))


def test_requests_for_one_stream_take_turns_in_their_order(serve):
    daemon = serve(section("tally", parallel_runs=4))
    assert_sum(step(daemon, 1, 0, start=True), 0)
    waiting = []
    for row in range(5):
        trips = FOREVER if row == 0 else 0
        waiting.append(daemon.send(TALLY, look_up(row, trips=trips, sequence_id=1)))
        daemon.wait_for_pending("tally", row + 1)
        time.sleep(0.02)  # from its place in the queue to its place in the line
    waiting[2].close()
    daemon.wait_for_pending("tally", 4)
    waiting[0].close()
    assert_sum(receive(waiting[1]), 0, 1)
    assert_sum(receive(waiting[3]), 0, 1, 3)
    assert_sum(receive(waiting[4]), 0, 1, 3, 4)
