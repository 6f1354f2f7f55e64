"""The CUDA provider's memory, streams and errors, as a session's user meets them."""

import gc
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import weft
from support import stand_in
from support.graphs import floats
from support.package import MANY_TRIPS, assert_same, identity_model, session_of
from weft import OrtValue

LAYERS = """(float[n, 64] x) => (float[n, 64] y) {
    product = MatMul(x, w)
    hidden = Relu(product)
    y = MatMul(hidden, w)
}"""
LOOK_UP = "(int64[n] ids) => (float[n, 64] y) { rows = Gather(w, ids) y = Neg(rows) }"
W = np.round(2 * floats(64, 64))


def layers(**options):
    return session_of(LAYERS, [("cuda", options)], w=W)


def check_layers(session, rows=3, seed=0):
    """Small integers, so that any order of summation gives the same."""
    x = np.round(2 * floats(rows, 64, seed=seed))
    assert_same(session.run(None, {"x": x})[0], np.maximum(x @ W, 0) @ W)


def test_tensors_larger_than_the_staging_buffer_cross_whole():
    session = session_of("(int32[n] a, int32[n] b) => (int32[n] y) { y = Sub(a, b) }", ["cuda"])
    for count in (1 << 20) - 1, (1 << 20) + 17:
        a = np.arange(count, dtype=np.int32)
        assert_same(session.run(None, {"a": a, "b": a[::-1]})[0], a - a[::-1])


def test_more_outputs_than_a_stream_keeps_waiting():
    names = [f"y{i}" for i in range(40)]
    steps = " ".join(f"{to} = Add({of}, x)" for of, to in itertools.pairwise(["x", *names]))
    outputs = ", ".join(f"int64[1] {name}" for name in names)
    session = session_of(f"(int64[1] x) => ({outputs}) {{ {steps} }}", ["cuda"])
    assert np.concatenate(session.run(None, {"x": [1]})).tolist() == list(range(2, 42))


def test_threads_share_a_session():
    session = layers()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda seed: check_layers(session, 1 + seed % 7, seed), range(40)))


# `twice` is the result only if the first branch is taken. The loop then keeps the host busy.
DROPS_A_VALUE = """(float[n] x, bool flag, int64 trips) => (float[a, b] y, float[n] z, int64 last) {
    twice = Add(x, x)
    y = If(flag) <then_branch = a () => (float[a, b] s) { s = Reshape(twice, shape) },
                  else_branch = b () => (float[a, b] t) { t = Add(twice, row) }>
    z = Neg(x)
    last = Loop(trips, , trips) <body = body (int64 i, bool go, int64 at) => (bool on, int64 up) {
        on = Identity(go)
        up = Add(at, i)
    }>
}"""


@pytest.mark.stand_in
def test_memory_that_a_run_has_dropped_goes_to_no_other_while_its_work_is_queued():
    session = session_of(DROPS_A_VALUE, ["cuda"], shape=np.int64([1, -1]), row=floats(1, 8))
    options = weft.RunOptions()

    def run(x, flag, trips, options=None):
        binding = session.io_binding()
        for name, feed in {"x": np.full(8, x, np.float32), "flag": flag, "trips": trips}.items():
            binding.bind_cpu_input(name, np.asarray(feed))
        binding.bind_output("y", "cuda")
        session.run_with_iobinding(binding, options)
        return binding.get_outputs()[0]

    with stand_in.counting() as whole:
        run(1, False, 0)
    queued = stand_in.counts().launches + whole.launches
    with ThreadPoolExecutor(1) as thread:
        slow = thread.submit(run, 1, False, MANY_TRIPS, options)
        try:
            while stand_in.counts().launches < queued and not slow.done():
                time.sleep(0.001)
            y = run(5, True, 0)
        finally:
            options.terminate = True
    assert isinstance(slow.exception(), weft.Error)
    assert_same(y.numpy(), np.full((1, 8), 10, np.float32))


@pytest.mark.parametrize("dtype", [np.float32, np.complex64, np.complex128])
def test_an_address_that_would_break_the_device_is_refused(dtype):
    session = weft.InferenceSession(identity_model(dtype), providers=["cuda"])
    value = OrtValue.ortvalue_from_numpy(np.ones(3, dtype), "cuda", 0)
    halfway = value.data_ptr() + np.dtype(dtype).itemsize // 2
    with pytest.raises(weft.InvalidArgument, match="not aligned"):
        session.io_binding().bind_input("x", "cuda", 0, dtype, [2], halfway)


def test_a_bad_index_is_an_error_that_leaves_the_session_usable():
    session = session_of(LOOK_UP, ["cuda"], w=W)
    with pytest.raises(weft.InvalidArgument, match=r'node "rows" \(Gather\): index 64 '):
        session.run(None, {"ids": [1, 64]})
    assert_same(session.run(None, {"ids": [1, -1]})[0], -W[[1, -1]])


def test_a_fault_is_not_lost_among_more_launches_than_a_stream_has_sites():
    session = session_of(
        """(int64 trips, int64[1] start) => (int64[1] end) {
            end = Loop(trips, , start) <body = body (int64 i, bool go, int64[1] at)
                => (bool on, int64[1] next) { on = Identity(go) next = Gather(table, at) }>
        }""",
        ["cuda"],
        table=np.arange(1, 1501),
    )
    assert session.run(None, {"trips": 1500, "start": [0]})[0].tolist() == [1500]
    for trips, start in [(1501, 0), (1100, 1400)]:
        with pytest.raises(weft.InvalidArgument, match="1500"):
            session.run(None, {"trips": trips, "start": [start]})


def test_the_memory_limit_is_an_error_that_leaves_the_session_usable():
    session = layers(memory_limit="1 MB")
    for _ in range(2):
        check_layers(session, 1000)
        with pytest.raises(MemoryError, match="memory_limit"):
            check_layers(session, 5000)
    with pytest.raises(MemoryError, match="memory_limit"):
        layers(memory_limit=1000)


@pytest.mark.stand_in
def test_a_full_device_is_an_error_that_leaves_the_session_usable():
    session = layers()
    stand_in.library().stand_in_set_capacity(stand_in.counts().bytes_held + (1 << 20))
    try:
        with pytest.raises(MemoryError, match="out of device memory"):
            check_layers(session, 1 << 18)
        check_layers(session, 1000)
    finally:
        stand_in.library().stand_in_set_capacity(0)


@pytest.mark.stand_in
def test_weights_go_up_once_and_a_steady_run_allocates_nothing():
    first = layers()
    with stand_in.counting() as second_load:
        second = layers()
    assert second_load.bytes_to_device == 0
    for session in first, second, second:
        check_layers(session)
    with stand_in.counting() as run:
        check_layers(second)
    assert (run.allocations, run.streams_held, run.synchronizations) == (0, 0, 1)
    assert run.bytes_to_device == run.bytes_to_host == 3 * 64 * 4


@pytest.mark.stand_in
@pytest.mark.filterwarnings("ignore::weft.WeftWarning")  # from clean-up, which cannot fail
def test_each_call_that_fails_is_reported_and_leaks_nothing():
    """No other test keeps the second device open, so all that it holds must go with the session."""
    gc.collect()
    before = stand_in.counts()
    errors = 0
    for successes in itertools.count():
        session = None
        with stand_in.failing("", successes):
            try:
                session = layers(device=1)
                check_layers(session)
            except weft.Error as error:
                errors += 1
                assert "cannot" in str(error) or "does not start" in str(error)
            was_reached = not stand_in.library().stand_in_will_fail()
        if session is not None:
            check_layers(session)
        del session
        gc.collect(0)
        if not was_reached:
            break
    gc.collect()
    after = stand_in.counts()
    assert errors > 15
    assert (after.bytes_held, after.streams_held) == (before.bytes_held, before.streams_held)


@pytest.mark.stand_in
@pytest.mark.parametrize("callers", [-1, 0, 1])
def test_a_thread_keeps_its_own_device(callers):
    def work():
        if callers >= 0:
            stand_in.library().cudaSetDevice(callers)
        check_layers(layers(device=1))
        return stand_in.library().stand_in_current_device()

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(work).result() == callers


@pytest.mark.stand_in
def test_values_are_shared_by_device_and_not_by_other_options():
    x = np.round(floats(3, 64))
    value = OrtValue.ortvalue_from_numpy(x, "cuda", 0)
    for device, crossings in (0, 0), (1, 1):
        options = {"device_id": device, "gpu_mem_limit": 1 << 30, "use_tf32": 1}
        session = session_of(LAYERS, [("CUDAExecutionProvider", options)], w=W)
        binding = session.io_binding()
        binding.bind_ortvalue_input("x", value)
        binding.bind_output("y", "cuda", device)
        with stand_in.counting() as run:
            session.run_with_iobinding(binding)
        assert run.copies_to_host == run.copies_to_device == crossings
        [y] = binding.get_outputs()
        assert y.__dlpack_device__() == (2, device)
        assert_same(y.numpy(), np.maximum(x @ W, 0) @ W)
