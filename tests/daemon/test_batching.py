"""Requests that wait for a session run together, and each ends as it would alone."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.daemon import receive
from support.graphs import floats
from support.served_models import FOREVER, LSTM, TABLE, first_output, look_up, section, tensor


def behind_a_blocker(daemon, model, bodies, **blocker_parameters):
    """The answers to requests that were all waiting when the model became free."""
    path = f"/v2/models/{model}/infer"
    batches = daemon.metric("batches_total")
    blocker = daemon.send(path, look_up(0, trips=FOREVER, **blocker_parameters))
    daemon.wait_for_metric(batches + 1, "batches_total")
    waiting = [daemon.send(path, body) for body in bodies]
    daemon.wait_for_pending(model, 1 + len(bodies))
    blocker.close()
    return [receive(connection) for connection in waiting]


@pytest.mark.parametrize(("keys", "batches"), [({}, 8), ({"batch_size": 4}, 2)], ids=str)
def test_requests_run_together_only_where_the_section_allows(serve, keys, batches):
    daemon = serve(section("slow", parallel_runs=1, **keys))
    for row, answer in enumerate(behind_a_blocker(daemon, "slow", [*map(look_up, range(8))])):
        np.testing.assert_array_equal(first_output(answer), TABLE[[row]])
    assert daemon.metric("batched_requests_total") == 1 + 8
    assert batches <= daemon.metric("batches_total") - 1 <= max(batches, 4)


def test_a_bad_request_fails_alone_whatever_its_mates(serve):
    daemon = serve(section("slow", batch_size=16))
    lists = [[1], [2, 3], [99], [4], [5, 6], [7, -99], [8]]
    answers = behind_a_blocker(daemon, "slow", [look_up(*ids) for ids in lists])
    for ids, answer in zip(lists, answers, strict=True):
        if abs(ids[-1]) == 99:
            assert answer.status == 400
            assert answer.error.startswith(f'node "rows" (Gather): index {ids[-1]} ')
        else:
            np.testing.assert_array_equal(first_output(answer), TABLE[ids])


def test_a_bad_step_leaves_its_mates_streams_one_step_on(serve):
    daemon = serve(section("tally", batch_size=16))
    path = "/v2/models/tally/infer"
    for name in range(1, 6):
        daemon.request(path, look_up(name, sequence_id=name, sequence_start=True))
    bodies = [look_up(99 if name == 3 else 0, sequence_id=name) for name in range(1, 6)]
    answers = behind_a_blocker(daemon, "tally", bodies, sequence_id=9, sequence_start=True)
    assert [answer.status for answer in answers] == [200, 200, 400, 200, 200]
    for name in range(1, 6):
        found = first_output(daemon.request(path, look_up(7, sequence_id=name)))[0]
        np.testing.assert_array_equal(found, TABLE[name] + (name != 3) * TABLE[0] + TABLE[7])


def test_a_batch_goes_on_until_all_its_clients_have_left(serve):
    daemon = serve(section("slow", batch_size=16))
    path = "/v2/models/slow/infer"
    blocker = daemon.send(path, look_up(0, 0, trips=FOREVER))
    daemon.wait_for_metric(1, "batches_total")
    patient = daemon.send(path, look_up(1, trips=FOREVER, timeout=1500000))
    leaving = daemon.send(path, look_up(2, trips=FOREVER))
    daemon.wait_for_pending("slow", 3)
    blocker.close()
    daemon.wait_for_metric(3, "batched_requests_total")
    leaving.close()
    answer = receive(patient)
    assert (answer.status, answer.error) == (504, "the request's deadline of 1.5 s has passed")
    daemon.wait_for_pending("slow", 0)


def test_concurrent_streams_get_the_bits_that_they_get_alone(serve):
    daemon = serve(section("lstm", "together", batch_size=8) + section("lstm", "alone"))
    x = floats(12, 30, 6)

    def run_stream(model, row):
        frames = []
        for time in range(x.shape[1]):
            parameters = {"sequence_id": row + 1, "sequence_start": time == 0}
            body = {"inputs": [tensor("x", x[[row], time : time + 1])], "parameters": parameters}
            frames.append(first_output(daemon.request(f"/v2/models/{model}/infer", body)))
        return np.concatenate(frames, 1)[0]

    with ThreadPoolExecutor(len(x)) as threads:
        together = np.stack(list(threads.map(run_stream, ["together"] * len(x), range(len(x)))))
    np.testing.assert_array_equal(together, [run_stream("alone", row) for row in range(len(x))])
    np.testing.assert_allclose(together, LSTM.expected(x)[0], atol=1e-5)
