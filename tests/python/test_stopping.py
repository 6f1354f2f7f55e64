"""Runs leave the GIL, and end when they are told to. One that does not runs for minutes."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import weft
from support.graphs import floats, parse
from support.package import COUNTING, MANY_TRIPS, assert_same, session_of
from support.toy_decoder import save_graph

# Does `trips` of work, and returns their number.
Work = Callable[[int, weft.RunOptions | None], int]


def by_run(folder: Path) -> Work:
    session = session_of(COUNTING)
    return lambda trips, options: session.run(None, {"trips": trips}, options)[0]


def by_binding(folder: Path) -> Work:
    session = session_of(COUNTING)
    binding = session.io_binding()
    binding.bind_output("total")

    def work(trips: int, options: weft.RunOptions | None) -> int:
        binding.bind_cpu_input("trips", trips)
        session.run_with_iobinding(binding, options)
        return binding.copy_outputs_to_cpu()[0]

    return work


def by_stream(folder: Path) -> Work:
    stream = session_of(COUNTING).stream()
    return lambda trips, options: stream.feed(None, {"trips": trips}, options)[0]


def endless_decoder(folder: Path) -> weft.Decoder:
    """Its encoder counts to the source's id, and its steps never choose the end token."""
    save_graph(
        folder / "encoder.onnx",
        """encoder (int64[1, 1] ids) => (int64[1, 1] memory) {
            trips = Squeeze(ids)
            memory = Loop(trips, , ids) <body = body (int64 i, bool go, int64[1, 1] sum)
                => (bool on, int64[1, 1] more) { on = Identity(go) more = Add(sum, i) }>
        }""",
    )
    save_graph(
        folder / "step.onnx",
        "step (int64[N] tokens, int64[N, 1] memory) => (float[N, V] logits) "
        "{ logits = Gather(table, tokens) }",
        table=np.tile(np.float32([-1e30, *[0] * 499]), (500, 1)),
    )
    (folder / "weft.ini").write_text(
        "[decoder endless]\nencoder = encoder.onnx\nmodel = step.onnx\nend_id = 0\nbeams = 50\n"
    )
    return weft.Decoder(folder)


def by_encoder(folder: Path) -> Work:
    decoder = endless_decoder(folder)
    return lambda trips, options: (
        trips * len(decoder.decode([trips], max_new_tokens=1, run_options=options))
    )


def by_steps(folder: Path) -> Work:
    decoder = endless_decoder(folder)
    return lambda trips, options: len(
        decoder.decode([1], max_new_tokens=min(trips, 10**6), run_options=options)[0].tokens
    )


@pytest.fixture(params=[by_run, by_binding, by_stream, by_encoder, by_steps])
def work(request: pytest.FixtureRequest, tmp_path: Path) -> Work:
    return request.param(tmp_path)


@contextmanager
def soon(action: Callable[..., Any], *arguments: Any) -> Iterator[None]:
    timer = threading.Timer(0.1, action, arguments)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def test_terminate_ends_runs_until_it_is_cleared(work: Work) -> None:
    options = weft.RunOptions()
    with soon(setattr, options, "terminate", True), pytest.raises(weft.Cancelled):
        work(MANY_TRIPS, options)
    with pytest.raises(weft.Cancelled, match="terminate"):
        work(3, options)
    assert work(3, None) == 3
    options.terminate = False
    assert work(3, options) == 3


def test_a_deadline_is_set_before_or_during_a_run(work: Work) -> None:
    options = weft.RunOptions()
    with soon(options.set_deadline, 0), pytest.raises(weft.DeadlineExceeded):
        work(MANY_TRIPS, options)
    options.set_deadline(0.02)
    with pytest.raises(TimeoutError):
        work(MANY_TRIPS, options)
    assert work(3, None) == 3
    for seconds in (None, 1000, 1e300, float("inf")):
        options.set_deadline(seconds)
        assert work(3, options) == 3


def test_ctrl_c_ends_a_run(work: Work) -> None:
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    options = weft.RunOptions()
    options.set_deadline(30)
    try:
        with soon(os.kill, os.getpid(), signal.SIGINT), pytest.raises(KeyboardInterrupt) as caught:
            work(MANY_TRIPS, options)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert caught.value.__context__ is None
    assert work(3, options) == 3  # so it was not the deadline that ended it


def test_one_terminate_ends_the_runs_of_many_threads() -> None:
    session, options = session_of(COUNTING), weft.RunOptions()
    with ThreadPoolExecutor(3) as pool, soon(setattr, options, "terminate", True):
        runs = [pool.submit(session.run, None, {"trips": MANY_TRIPS}, options) for _ in range(3)]
        assert [type(run.exception()) for run in runs] == [weft.Cancelled] * 3


def test_many_threads_run_one_session() -> None:
    session = session_of("(float[n] x) => (float[n] y) { y = Add(x, x) }")

    def check(seed: int) -> None:
        feed = floats(1 + seed * 37, seed=seed)
        for _ in range(20):
            assert_same(session.run(None, {"x": feed})[0], feed + feed)
        session.trim()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, range(100)))


FORK_AND_EXIT = """
import os, sys, threading, time
import weft

session = weft.InferenceSession(sys.argv[1])
kept = weft.OrtValue.from_dlpack(session.run(None, {"trips": 2})[0]).__dlpack__()
if os.fork() == 0:
    total = int(session.run(None, {"trips": 7})[0])
    del session
    os._exit(total)
assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
threading.Thread(target=session.run, args=(None, {"trips": 10**12}), daemon=True).start()
time.sleep(0.1)
"""


def test_a_process_may_fork_and_may_exit_during_a_run(tmp_path: Path) -> None:
    (tmp_path / "model.onnx").write_bytes(parse(COUNTING).SerializeToString())
    command = [sys.executable, "-c", FORK_AND_EXIT, tmp_path / "model.onnx"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


# Kept outputs make each run allocate, where it has to wait while another thread forks.
FORK_BESIDE_RUNS = """
import os, signal, sys, threading
import numpy as np
import weft

session = weft.InferenceSession(sys.argv[1], weft.SessionOptions(intra_op_num_threads=1))
x = np.ones(200_000, np.float32)

def work():
    kept = []
    while True:
        kept.append(session.run(None, {"x": x}))

for _ in range(2):
    threading.Thread(target=work, daemon=True).start()
for _ in range(150):
    if os.fork() == 0:
        signal.alarm(10)
        os._exit(int(session.run(None, {"x": x[:7]})[0]))
    assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
"""


def test_a_child_may_run_a_session_that_other_threads_were_running(tmp_path: Path) -> None:
    model = parse("(float[n] x) => (float y) { a = Abs(x) y = ReduceSum<keepdims = 0>(a) }")
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    command = [sys.executable, "-c", FORK_BESIDE_RUNS, tmp_path / "model.onnx"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
