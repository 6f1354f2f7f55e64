"""--check, reloading, stopping, metrics and the log."""

import json
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import numpy as np
import onnx
import pytest

from support.daemon import receive, wait_for, weftd
from support.graphs import parse
from support.served_models import FOREVER, TABLE, first_output, look_up, section, tensor

SLOW = "/v2/models/slow/infer"


def adder(amount):
    text = "(float[1] x, float[1] s) => (float[1] y, float[1] t) { t = Add(s, c) y = Add(t, x) }"
    return parse(text, c=np.float32([amount]))


# ---- Starting ----


@pytest.fixture
def check(models, tmp_path):
    def run(ini):
        (tmp_path / "weftd.ini").write_text(ini.replace("{models}", str(models)))
        return weftd("--config", tmp_path / "weftd.ini", "--check")

    return run


def test_a_flag_cannot_be_abbreviated():
    result = weftd("--conf", "weftd.ini")
    assert result.returncode == 2
    assert "--conf must be written out, as --config" in result.stderr


def test_check_passes_while_a_daemon_has_the_port(serve, check):
    result = check(f"[server]\nlisten = {serve(section('slow')).address}\n" + section("lstm"))
    assert result.returncode == 0
    assert result.stderr.endswith("weftd.ini is valid, with 1 model\n")


@pytest.mark.parametrize(
    ("ini", "message"),
    [
        ("[server]\nmax_queu = 1\n", 'weftd.ini:2: unknown key "max_queu" in [server]; did you'),
        ("[runtime]\nlisten = a:1\n", "it belongs in [server]"),
        ("[server]\n", "there is no [session NAME] or [decoder NAME]"),
        ("[server]\nlisten = 8000\n", 'listen: "8000" is neither HOST:PORT'),
        ("[server]\nlisten = http://127.0.0.1:80\n", "is neither HOST:PORT"),
        ("[server]\nlisten = 127.0.0.1:65536\n", "is neither HOST:PORT"),
        (f"[server]\nlisten = unix:/{'a' * 200}\n", "a socket's path takes 1 to 107 bytes"),
        ("[server]\ntoken_file = absent\n", "token_file: "),
        ("[server]\ntoken_file = weftd.ini\n", "must hold one word"),
        ("[server]\ntoken_file = empty\n", "must hold one word"),
        ("[server]\ntls_key = empty\n", "needs both tls_certificate and tls_key"),
        ("[server]\ntls_key = empty\ntls_certificate = empty\n", "not a certificate and its key"),
        ("[session a]\nmodel = absent.onnx\n", "[session a]: "),
        ("[session a]\nmodel = list.onnx\n", 'output "y" is a sequence of float32, which the'),
        (section("slow") + "[decoder slow]\n", "[decoder slow]: a session has this name too"),
        (section("slow") + "state = rows -> absent\n", '"absent"'),
    ],
)
def test_check_names_what_is_wrong(check, tmp_path, ini, message):
    (tmp_path / "empty").touch()
    listing = parse("(float[1] x) => (seq(float[1]) y) { y = SequenceConstruct(x) }")
    onnx.save(listing, tmp_path / "list.onnx")
    result = check(ini)
    assert result.returncode == 1
    assert message in result.stderr


def test_flags():
    assert "--check" in weftd("--help").stdout
    assert re.fullmatch(r"weftd \d+\.\d+\.\d+\n", weftd("--version").stdout)
    assert [weftd(wrong).returncode for wrong in ("--port", "--config", "weftd.ini")] == [2, 2, 2]


# ---- Reloading ----


def test_a_reload_adds_and_removes_models_but_lets_their_requests_finish(serve, models):
    daemon = serve(section("slow"))
    running = daemon.send(SLOW, look_up(0, trips=FOREVER))
    daemon.wait_for_pending("slow", 1)
    assert "reloaded" in daemon.reload(section("slow", "other").format(models=models))
    assert daemon.request(SLOW, look_up(1)).status == 404
    assert daemon.request("/v2/models/other/infer", look_up(1)).status == 200
    assert " 499 " not in daemon.log
    running.close()
    daemon.wait_for_log(" 499 ")


def test_no_request_is_dropped_and_no_count_is_lost_over_many_reloads(serve):
    daemon = serve(section("slow", batch_size=4))
    is_over = threading.Event()

    def ask(row):
        count = 0
        while not is_over.is_set() or count == 0:
            found = first_output(daemon.request(SLOW, look_up(row, trips=100)))
            np.testing.assert_array_equal(found, TABLE[[row]])
            count += 1
        return count

    with ThreadPoolExecutor(4) as threads:
        counts = threads.map(ask, range(4))
        try:
            for _ in range(20):
                assert "reloaded" in daemon.reload()
        finally:
            is_over.set()
        total = sum(counts)
    assert daemon.metric("requests_total", model="slow", code="200") == total
    assert daemon.metric("reloads_total") == 20


def test_a_stream_stays_with_the_model_that_it_started_on(serve, tmp_path):
    onnx.save(adder(1), tmp_path / "adder.onnx")
    daemon = serve("[session adder]\nmodel = ../adder.onnx\nstate = t -> s\n")

    def step(name, **flags):
        body = {
            "inputs": [tensor("x", np.float32([0]))],
            "parameters": {"sequence_id": name, **flags},
        }
        return first_output(daemon.request("/v2/models/adder/infer", body)).item()

    assert step(1, sequence_start=True) == 1
    onnx.save(adder(100), tmp_path / "adder.onnx")
    assert step(1) == 2
    daemon.reload()
    assert [step(1), step(2, sequence_start=True), step(1), step(2)] == [3, 100, 4, 200]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("[sever]\n", "weftd.ini:5:"),
        ("[session new]\nmodel = absent.onnx\n", "absent.onnx"),
    ],
)
def test_a_bad_configuration_changes_nothing(serve, more, message):
    daemon = serve(section("slow"))
    line = daemon.reload(daemon.config.read_text() + "[server]\nmax_body_bytes = 1\n" + more)
    assert "keeping the old configuration" in line and message in line
    assert daemon.request(SLOW, look_up(1)).status == 200
    assert (daemon.metric("reloads_total"), daemon.metric("failed_reloads_total")) == (0, 1)


def test_limits_can_be_reloaded_but_not_the_address(serve):
    daemon = serve("[server]\nlisten = unix:a\n" + section("slow"))
    ini = daemon.config.read_text()
    assert "listen needs a restart" in daemon.reload(ini.replace("unix:a", "unix:b"))
    assert "reloaded" in daemon.reload(ini + "[server]\nmax_body_bytes = 1\n")
    assert daemon.request(SLOW, look_up(1)).status == 413


# ---- Stopping ----


def is_refused(daemon):
    try:
        daemon.request("/v2")
    except ConnectionError as error:
        return isinstance(error, ConnectionRefusedError)
    return False


def test_sigterm_takes_no_new_client_and_lets_requests_finish(serve):
    daemon = serve(section("slow", parallel_runs=1))
    kept = daemon.send("/v2/health/ready")
    assert json.load(kept.getresponse()) == {"ready": True}
    blocker = daemon.send(SLOW, look_up(0, trips=FOREVER))
    daemon.wait_for_metric(1, "batches_total")
    waiting = daemon.send(SLOW, look_up(3))
    daemon.wait_for_pending("slow", 2)

    daemon.process.terminate()
    wait_for(lambda: is_refused(daemon))
    kept.request("GET", "/v2/health/ready")
    assert receive(kept).status == 503
    blocker.close()
    answer = receive(waiting)
    np.testing.assert_array_equal(first_output(answer), TABLE[[3]])
    assert answer.headers["Connection"] == "close"
    assert daemon.process.wait(60) == 0


@pytest.mark.parametrize("seconds", [0.1, 0], ids=["drain_seconds", "a second signal"])
def test_requests_that_outlast_the_drain_are_told_so(serve, seconds):
    daemon = serve(f"[server]\ndrain_seconds = {seconds}\n" + section("slow"))
    idle = daemon.send("/v2")
    running = daemon.send(SLOW, look_up(0, trips=FOREVER))
    daemon.wait_for_pending("slow", 1)
    daemon.process.terminate()
    if seconds == 0:
        daemon.wait_for_log("stopping")
        daemon.process.send_signal(signal.SIGINT)
    answer = receive(running)
    assert (answer.status, answer.error) == (503, "the server is stopping")
    assert daemon.process.wait(60) == 0
    idle.close()


# ---- Watching ----


def test_metrics_count_requests_under_their_models_name_whatever_that_is(serve):
    name = 'a "b" \\n é'
    daemon = serve(section("slow", name))
    for row in 1, 2, 99:
        daemon.request(f"/v2/models/{quote(name)}/infer", look_up(row))
    daemon.request("/v2/models/made-up/infer", look_up(1))
    assert daemon.metric("requests_total", model=name, code="200") == 2
    assert daemon.metric("requests_total", model=name, code="400") == 1
    assert daemon.metric("requests_total", model="", code="404") == 1
    assert daemon.metric("request_duration_seconds_bucket", model=name, le="300") == 3
    assert daemon.metric("request_duration_seconds_count", model=name) == 3
    assert 0 < daemon.metric("request_duration_seconds_sum", model=name) < 60
    assert b"made-up" not in daemon.request("/metrics").body


def test_each_request_has_one_line_of_log_whatever_it_says(serve):
    daemon = serve(section("slow"))
    daemon.request(SLOW + "?key=private", look_up(1))
    daemon.wait_for_log(" 200 ")
    answer = daemon.request("/v2/models/a%0Aweftd:%20%1B[2J%FF")
    assert answer.error == 'there is no model "a\nweftd: \x1b[2J\ufffd"'
    daemon.wait_for_log(" 404 ")  # a request's line comes after its answer
    daemon.stop()
    _, good, bad, _ = daemon.log.splitlines()
    assert re.fullmatch(
        rf"\d{{4}}-\d\d-\d\dT[\d:.]{{12}}Z 127.0.0.1 200 [\d.]+ms POST {SLOW}", good
    )
    assert bad.endswith(r'there is no model "a\x0aweftd: \x1b[2J\xff"')


def test_the_log_of_requests_can_be_turned_off(serve):
    daemon = serve("[server]\nlog_requests = off\n" + section("slow"))
    daemon.request(SLOW, look_up(1))
    daemon.stop()
    assert "POST" not in daemon.log
