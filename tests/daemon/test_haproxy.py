"""etc/haproxy.cfg, in the real HAProxy, before two replicas."""

import contextlib
import http.server
import json
import threading

import numpy as np
import pytest
from tritonclient.utils import InferenceServerException

from support.daemon import PATIENCE, Daemon, wait_for
from support.proxy import proxying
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
LONG = "x" * 250
# Pairs that a rounded number, a cut string or a missed escape would confuse.
IDS = [7, "7", 2**64 - 1, 2**64 - 2, 'a "b", c', 'a "b", d', LONG + "1", LONG + "2", "é\\", "é"]


class Cluster:
    def __init__(self, folder, models):
        self.folder = folder
        self.ini = (section("lstm") + section("tally")).replace("{models}", str(models))
        self.replicas = []

    def start_replica(self, address="127.0.0.1:0"):
        folder = self.folder / f"replica{len(self.replicas)}"
        folder.mkdir()
        self.replicas.append(Daemon(folder, f"[server]\nlisten = {address}\n{self.ini}"))
        return self.replicas[-1]

    def kill_first(self):
        self.replicas[0].process.kill()
        self.replicas[0].process.wait()

    def stop(self):
        for replica in self.replicas:
            if replica.process.returncode is None:
                replica.stop()


@pytest.fixture
def cluster(tmp_path, models):
    cluster = Cluster(tmp_path, models)
    yield cluster
    cluster.stop()


@pytest.fixture
def proxy(cluster, tmp_path):
    with proxying(tmp_path, [cluster.start_replica().address for _ in range(2)]) as proxy:
        yield proxy


class Stream:
    """Random frames for the LSTM, whose answers are checked against the whole sequence's."""

    def __init__(self, client, name, frames=8):
        self.client, self.name, self.done = client, name, 0
        seed = list(repr(name).encode())
        self.x = np.random.default_rng(seed).standard_normal((1, frames, 6), np.float32)
        self.y = LSTM.expected(self.x)[0]

    def feed(self, frames=1, binary=True, **options):
        part = np.s_[:, self.done : self.done + frames]
        result = self.client.infer(
            "lstm",
            triton_inputs(binary, x=self.x[part]),
            sequence_id=self.name,
            sequence_start=self.done == 0,
            **options,
        )
        np.testing.assert_allclose(result.as_numpy("y"), self.y[part], atol=1e-5, strict=True)
        self.done += frames

    def refusal(self, **options):
        with pytest.raises(InferenceServerException) as caught:
            self.feed(**options)
        return int(caught.value.status()), caught.value.message()


@pytest.fixture
def client(proxy):
    with client_of(proxy) as client:
        yield client


def start_streams(client, names, first_replica):
    """The streams that have landed on that replica, and the others."""
    here, elsewhere = [], []
    for name in names:
        stream = Stream(client, name)
        stream.feed()
        (here if first_replica.metric("streams") > len(here) else elsewhere).append(stream)
    return here, elsewhere


def feed_all(streams, **options):
    """In an order that does not suit the balancer's turns."""
    for stream in streams:
        stream.feed(**options)
        stream.feed(**options)


def test_a_replica_dies_half_way_and_comes_back(cluster, proxy, client):
    lost, kept = start_streams(client, IDS, cluster.replicas[0])
    assert len(lost) == len(kept)
    feed_all(lost + kept, binary=False)

    cluster.kill_first()
    early = [Stream(client, name) for name in (101, 102)]  # before a health check has failed
    feed_all(early + kept)
    assert lost[0].refusal()[0] == 503
    proxy.wait_for_log("replicas/one is DOWN")
    assert lost[1].refusal()[0] == 503
    again = Stream(client, lost.pop().name)
    feed_all([again])

    returned = cluster.start_replica(cluster.replicas[0].address)
    proxy.wait_for_log("replicas/one is UP")
    feed_all([*early, *kept, again])
    for stream in lost:
        status, message = stream.refusal()
        assert status == 404
        assert "is not open" in message
    assert returned.metric("streams") == 0
    here, elsewhere = start_streams(client, range(201, 205), returned)
    assert here
    feed_all(here + elsewhere)


def test_a_reload_of_the_proxy_keeps_the_streams(cluster, proxy):
    def step(name, start):
        body = look_up(name, sequence_id=name, sequence_start=start)
        return first_output(proxy.request(TALLY, body))[0]

    for name in range(1, 5):
        step(name, True)
    proxy.hand_over()
    for name in 1, 3, 2, 4:
        np.testing.assert_array_equal(step(name, False), 2 * TABLE[name])


def test_binary_tensors_may_exceed_the_buffer(client):
    stream = Stream(client, 2**63, frames=40002)
    for frames in 20000, 1, 20000, 1:  # of 24 bytes
        stream.feed(frames)


def test_a_request_whose_id_may_be_hidden_is_refused_and_leaves_the_stream(client):
    stream = Stream(client, 1, frames=5000)
    stream.feed(1000, binary=False)
    status, message = stream.refusal(frames=4000, binary=False)
    assert status == 413
    assert "binary" in message
    assert stream.refusal(request_compression_algorithm="gzip")[0] == 415
    feed_all([stream])


def test_the_id_is_found_in_json_of_any_layout(proxy):
    layouts = [{}, {"indent": "\t"}, {"separators": (",", ":")}, {"separators": ("\r\n,", " : ")}]
    for turn, layout in enumerate(layouts):
        body = look_up(1, sequence_start=turn == 0, sequence_id=5)
        decoy = {"id": f'{{"sequence_id": {turn + 10}, "sequence_start": true}}'}
        answer = proxy.request(TALLY, json.dumps({**decoy, **body}, **layout))
        np.testing.assert_allclose(first_output(answer)[0], (turn + 1) * TABLE[1], rtol=1e-6)


@pytest.mark.parametrize("parameters", [{}, {"sequence_id": 0}, {"sequence_id": ""}])
def test_requests_of_no_stream_are_spread(cluster, proxy, parameters):
    before = {"name": "before", "datatype": "FP32", "shape": [1, 4], "data": [0] * 4}
    body = look_up(3, **parameters)
    body["inputs"].append(before)
    for _ in range(4):
        np.testing.assert_array_equal(first_output(proxy.request(TALLY, body))[0], TABLE[3])
    for replica in cluster.replicas:
        replica.wait_for_log(TALLY)


def test_a_stream_that_never_started_is_an_error(proxy):
    answer = proxy.request(TALLY, look_up(1, sequence_id=9))
    assert answer.status == 404
    assert "is not open" in answer.error


def test_a_client_that_leaves_cancels_its_request(cluster, proxy):
    body = look_up(1, trips=FOREVER, sequence_id=1, sequence_start=True)
    connection = proxy.send(TALLY, body)
    wait_for(lambda: sum(replica.metric("pending_requests") for replica in cluster.replicas) == 1)
    connection.close()
    for replica in cluster.replicas:
        replica.wait_for_pending("tally", 0)


@contextlib.contextmanager
def proxy_of_mocks(folder, post):
    """Both replicas are one healthy server, which answers a POST with `post`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            reply(self, 200)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            post(self)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            with proxying(folder, [f"127.0.0.1:{server.server_port}"] * 2) as proxy:
                yield proxy
        finally:
            server.shutdown()


def reply(handler, status):
    handler.send_response(status)
    handler.send_header("Content-Length", "0")
    handler.end_headers()


@pytest.mark.parametrize("status", [None, 500, 503, 504])
def test_a_step_that_has_reached_a_replica_is_never_sent_again(tmp_path, status):
    arrivals = []

    def post(handler):
        arrivals.append(handler.path)
        if len(arrivals) == 1:
            reply(handler, 200)
        elif status:
            reply(handler, status)
        handler.close_connection = True

    with proxy_of_mocks(tmp_path, post) as proxy:
        answers = [
            proxy.request(TALLY, look_up(1, sequence_id=1, sequence_start=start)).status
            for start in (True, False, True)
        ]
    assert answers == [200, status or 502, status or 502]
    assert len(arrivals) == 3


def test_an_event_arrives_before_the_next_is_made(tmp_path):
    events = [b"data: %d\n" % number for number in range(3)]
    has_arrived = threading.Semaphore(0)

    def post(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream")
        handler.send_header("Transfer-Encoding", "chunked")
        handler.end_headers()
        for event in events:
            handler.wfile.write(b"%x\r\n%s\n\r\n" % (len(event) + 1, event))
            has_arrived.acquire(timeout=2 * PATIENCE)
        handler.wfile.write(b"0\r\n\r\n")

    with proxy_of_mocks(tmp_path, post) as proxy:
        connection = proxy.send("/v2/models/any/generate_stream", {"text_input": "a"})
        with contextlib.closing(connection):
            response = connection.getresponse()
            for event in events:
                assert (response.readline(), response.readline()) == (event, b"\n")
                has_arrived.release()
