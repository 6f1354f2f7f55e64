"""A full queue, large bodies, many connections, deadlines and clients that leave."""

import gzip
import json
import socket

import pytest

from support.daemon import receive
from support.served_models import FOREVER, look_up, section

SLOW = "/v2/models/slow/infer"
BUSY = look_up(0, trips=FOREVER)


def slow_with(**keys):
    lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
    return f"[server]\n{lines}" + section("slow", parallel_runs=1)


def test_a_full_queue_answers_503_and_spares_other_models(serve):
    daemon = serve(slow_with(max_queue=2) + section("slow", "other"))
    held = [daemon.send(SLOW, BUSY) for _ in range(2)]
    daemon.wait_for_pending("slow", 2)
    refused = daemon.request(SLOW, look_up(1))
    assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
    assert "max_queue" in refused.error
    assert daemon.request("/v2/models/other/infer", look_up(1)).status == 200
    for connection in held:
        connection.close()
    daemon.wait_for_pending("slow", 0)
    assert daemon.request(SLOW, look_up(1)).status == 200
    codes = {
        code: daemon.metric("requests_total", model="slow", code=code) for code in ("499", "503")
    }
    assert codes == {"499": 2, "503": 1}


def test_a_client_that_leaves_the_queue_never_runs(serve):
    daemon = serve(slow_with())
    running = daemon.send(SLOW, BUSY)
    daemon.wait_for_metric(1, "batches_total")
    waiting = daemon.send(SLOW, BUSY)
    daemon.wait_for_pending("slow", 2)
    waiting.close()
    daemon.wait_for_log(r" 499 .*: the client has left\n")
    running.close()
    daemon.wait_for_pending("slow", 0)
    assert daemon.metric("batches_total") == 1


@pytest.mark.parametrize("timeout", [0, 10**9], ids=["none", "longer"])
def test_the_servers_deadline_holds_whatever_the_request_says(serve, timeout):
    answer = serve(slow_with(request_seconds=0.1)).request(
        SLOW, look_up(0, trips=FOREVER, timeout=timeout)
    )
    assert (answer.status, answer.error) == (504, "the request's deadline of 0.1 s has passed")


def test_a_requests_own_deadline_counts_its_wait(serve):
    daemon = serve(slow_with())
    running = daemon.send(SLOW, BUSY)
    daemon.wait_for_metric(1, "batches_total")
    assert daemon.request(SLOW, look_up(1, timeout=30000)).status == 504
    running.close()


def test_a_body_may_have_just_the_limit(serve):
    daemon = serve(slow_with(max_body_bytes=1000))
    body = json.dumps(look_up(1)).encode()
    assert daemon.request(SLOW, body.ljust(1000)).status == 200
    assert daemon.request(SLOW, body.ljust(1001)).status == 413


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (bytes(20_000_000), {}),
        (iter([bytes(100_000)] * 50), {}),
        (gzip.compress(bytes(100_000)), {"Content-Encoding": "gzip"}),
    ],
    ids=["announced", "chunked", "compressed"],
)
def test_a_client_that_sends_too_much_hears_why(serve, body, headers):
    answer = serve(slow_with(max_body_bytes=1000)).request(SLOW, body, headers)
    assert answer.status == 413
    assert "1000 bytes (max_body_bytes)" in answer.error


def test_a_client_that_asks_first_need_not_send_a_refused_body(serve):
    connection = serve(slow_with()).connect()
    connection.putrequest("POST", "/v2/models/fast/infer")
    connection.putheader("Content-Length", "5000")
    connection.putheader("Expect", "100-continue")
    connection.endheaders()
    assert receive(connection).status == 404


def test_connections_past_the_limit_are_told_so_but_probes_are_answered(serve):
    daemon = serve(slow_with(max_connections=2))
    held = [daemon.send("/v2") for _ in range(2)]
    assert [connection.getresponse().status for connection in held] == [200, 200]
    refused = daemon.request(SLOW, look_up(1))
    assert (refused.status, refused.headers["Connection"]) == (503, "close")
    assert "max_connections" in refused.error
    assert daemon.request("/v2/health/live").status == 200
    assert daemon.metric("connections") >= 3
    for connection in held:
        connection.close()
    daemon.wait_for_metric(1, "connections")


def test_a_silent_connection_is_closed_but_not_one_that_waits_for_us(serve):
    daemon = serve(slow_with(connection_idle_seconds=1))
    host, port = daemon.address.split(":")
    with socket.create_connection((host, port), 60) as silent:
        silent.sendall(f"POST {SLOW} HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{{".encode())
        assert daemon.request(SLOW, look_up(0, trips=FOREVER, timeout=2100000)).status == 504
        assert silent.recv(1) == b""
    daemon.wait_for_log("the client has been silent too long")
