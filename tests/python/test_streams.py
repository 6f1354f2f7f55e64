"""weft.Stream: chunks, states, batches of streams, and what is left behind."""

import copy
import gc
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
import pytest

import weft
from support import published
from support.graphs import floats, parse
from support.package import MANY_TRIPS, assert_same
from support.streaming import HIDDEN, MODELS, WIDTH, Streamed, assert_close, recurrent

# A batch that falls back to single steps warns, and would pass for one that works.
pytestmark = pytest.mark.filterwarnings("error::weft.WeftWarning")
each_model = pytest.mark.parametrize("name", MODELS)

SUMMING = """(float[b, n] x, float[b, n] sum) => (float[b, n] y, float[b, n] total) {
    y = Neg(sum)
    total = Add(sum, x)
}"""


def open_session(case: Streamed, threads: int = 0) -> weft.InferenceSession:
    options = weft.SessionOptions(intra_op_num_threads=threads)
    return weft.InferenceSession(case.model.SerializeToString(), options, state=case.states)


def summing() -> weft.InferenceSession:
    return open_session(Streamed(parse(SUMMING), {"total": "sum"}))


def frames(count: int, seed: int = 0) -> dict[str, np.ndarray]:
    return {"x": floats(1, count, WIDTH, seed=seed)}


# ---- One stream ----


@each_model
@pytest.mark.parametrize("cuts", [[], [*range(1, 23)], [1, 9, 10, 20]], ids=len)
def test_chunks_of_any_lengths_give_the_whole_run(name, cuts):
    case = MODELS[name]()
    session = open_session(case)
    x = floats(1 if name == "batch-of-one" else 3, 23, WIDTH)
    stream = session.stream()
    pieces = [stream.feed(None, {"x": chunk}) for chunk in np.split(x, cuts, axis=1)]
    found = [np.concatenate([y for (y,) in pieces], axis=1)]
    found += [stream.get_state(state) for state in case.states.values()]
    whole = session.run(None, {"x": x, **case.zero_states(len(x))})
    for ours, at_once, peers in zip(found, whole, case.expected(x), strict=True):
        assert_same(ours, at_once)
        assert_close(ours, peers)


def test_states_are_named_as_text_as_a_mapping_or_in_a_file(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(parse(SUMMING), path)
    (tmp_path / "weft.ini").write_text(
        "[session s]\nmodel = model.onnx\nstate = total -> sum value=2"
    )
    sessions = [
        weft.InferenceSession(path, state="total->sum value=2", row_axes="x=0, sum=0"),
        weft.InferenceSession(path, state={"total": "sum value=2"}, row_axes={"x": 0, "sum": 0}),
        weft.InferenceSession(path, state=[("total", "sum value=2")], row_axes=[("x", 0)]),
        weft.InferenceSession(path, state="\n  total -> sum value=2,\r\n", row_axes="x=0\nsum=0"),
        weft.InferenceSession.from_config(tmp_path / "weft.ini", "s"),
    ]
    for session in sessions:
        session.set_providers(["cpu-blas"])
        assert session.get_states() == [("total", "sum")]
        assert session.stream().feed(["y"], {"x": [[1, 1]]})[0].tolist() == [[-2, -2]]
    with pytest.raises(TypeError, match="list of pairs"):
        weft.InferenceSession(path, state=("total", "sum"))
    with pytest.raises(weft.ConfigError, match="totl"):
        weft.InferenceSession(path, state={"totl": "sum"})
    with pytest.raises(weft.ConfigError, match='"x" has rank 2'):
        weft.InferenceSession(path, state={"total": "sum"}, row_axes={"x": 2})


def test_reset_copy_save_and_restore_go_on_from_their_point():
    case = recurrent("LSTM")
    stream = open_session(case).stream()
    first, second = frames(4), frames(5)
    expected = case.expected(np.concatenate([first["x"], second["x"]], axis=1))[0]
    unused = stream.save()
    stream.feed(None, first)
    restored = open_session(case).stream()
    restored.restore(bytearray(stream.save()))
    for each in [stream.copy(), copy.copy(stream), copy.deepcopy(stream), restored, stream]:
        assert_close(each.feed(None, second)[0], expected[:, 4:])
    stream.reset()
    restored.restore(unused)
    for each in [stream, restored]:
        assert each.get_state("h_in") is None
        assert_close(each.feed(None, first)[0], expected[:, :4])


def test_a_state_that_is_set_is_the_start():
    case = recurrent("LSTM")
    stream = open_session(case).stream()
    cell = floats(1, 1, HIDDEN)
    stream.set_state("c_in", cell.tolist())
    assert_same(stream.get_state("c_in"), cell)
    assert_close(stream.feed(None, frames(3))[0], case.expected(frames(3)["x"], c_in=cell)[0])


@pytest.mark.parametrize("body", ["y = Identity(x) new = Identity(x)", "y = Abs(x) new = Abs(x)"])
def test_a_state_shares_nothing_with_the_callers_arrays(body):
    model = parse(f"(float[99] x, float[99] old) => (float[99] y, float[99] new) {{ {body} }}")
    stream = open_session(Streamed(model, {"new": "old"})).stream()
    given = np.ones(99, np.float32)
    stream.set_state("old", given)
    given[:] = 2
    assert (stream.get_state("old") == 1).all()
    (y,) = stream.feed(None, {"x": given})
    given[:] = y[:] = stream.get_state("old")[:] = 0
    assert (stream.get_state("old") == 2).all()


MISUSES = [
    (lambda s: s.feed(None, {}), '"x"'),
    (lambda s: s.feed(None, {"x": [[1, 2, 3]]}), "Add"),
    (lambda s: s.feed(None, {"x": [[1, 2]], "sum": [[1, 2]]}), '"sum" is a state'),
    (lambda s: s.feed(["total"], {"x": [[1, 2]]}), r'call get_state\("sum"\)'),
    (lambda s: s.get_state("x"), '"x"'),
    (lambda s: s.get_state("total"), '"total"'),
    (lambda s: s.set_state("sum", None), "not None"),
    (lambda s: s.set_state("sum", np.ones((1, 2))), "float64"),
    (lambda s: s.set_state("sum", [1, 2]), '"sum"'),
    (lambda s: s.restore(b"some other file"), "saved"),
    (lambda s: s.restore(s.save()[:-1]), "saved"),
    (lambda s: s.restore(open_session(recurrent("GRU")).stream().save()), 'no state "sum"'),
]


@pytest.mark.parametrize(("misuse", "message"), MISUSES)
def test_a_misuse_is_named_and_changes_nothing(misuse, message):
    stream = summing().stream()
    stream.feed(None, {"x": [[1, 2]]})
    with pytest.raises(weft.InvalidArgument, match=message):
        misuse(stream)
    assert stream.get_state("sum").tolist() == [[1, 2]]


def test_saved_state_is_refused_by_a_model_of_another_size():
    stream = open_session(recurrent("GRU")).stream()
    stream.feed(None, frames(2))
    with pytest.raises(weft.InvalidArgument, match=f"h_in.*{HIDDEN}"):
        open_session(recurrent("GRU", hidden=HIDDEN + 1)).stream().restore(stream.save())


# ---- Many streams ----


def assert_together_as_alone(session, rounds):
    """Each round has the feeds of some of the streams, by their number."""
    numbers = {number for feeds in rounds for number in feeds}
    together, alone = ({number: session.stream() for number in numbers} for _ in range(2))
    for feeds in rounds:
        results = session.feed_streams([together[number] for number in feeds], None, feeds.values())
        for (number, feed), (found,) in zip(feeds.items(), results, strict=True):
            assert_same(found, alone[number].feed(None, feed)[0])
    for number in numbers:
        assert together[number].save() == alone[number].save()


@each_model
@pytest.mark.parametrize("threads", [1, 3])
def test_streams_in_a_batch_get_the_same_bits_as_alone(name, threads):
    random = np.random.default_rng(0)
    rounds = [
        {
            number: frames(random.choice([1, 4, 4, 7]), seed=100 * step + number)
            for number in random.permutation(17)[: random.integers(2, 18)]
        }
        for step in range(10)
    ]
    assert_together_as_alone(open_session(MODELS[name](), threads), rounds)


@pytest.mark.models
@pytest.mark.parametrize("release", ["5.1.2", "6.3"])
def test_silero_streams_in_a_batch_get_the_same_bits_as_alone(release):
    session = weft.InferenceSession(published.silero_vad(release), state="stateN -> state")

    def chunk(number, step):
        rate = 8000 if number % 3 == 0 else 16000
        return {"input": 0.1 * floats(1, rate * 36 // 1000, seed=100 * step + number), "sr": rate}

    rounds = [{number: chunk(number, step) for number in range(step % 3, 11)} for step in range(9)]
    assert_together_as_alone(session, rounds)


def test_a_batch_that_fails_moves_no_stream():
    session = summing()
    first, second = session.stream(), session.stream()
    good = {"x": [[1, 2]]}
    assert session.feed_streams([], None, []) == []
    session.feed_streams([first, second], ["y"], [good, good])
    for streams, feeds, error, message in [
        ([first, second], [good, {"x": [[1, 2, 3]]}], weft.InvalidArgument, "stream 1"),
        ([first, second, first], [good] * 3, weft.InvalidArgument, "stream 2.*twice"),
        ([first, summing().stream()], [good] * 2, weft.InvalidArgument, "stream 1.*session"),
        ([first, second], [good], weft.InvalidArgument, "2 streams, but 1 feeds"),
        ([first, None], [good] * 2, TypeError, "weft.Stream"),
        ([first], good, TypeError, "a dict for each"),
    ]:
        with pytest.raises(error, match=message):
            session.feed_streams(streams, None, feeds)
        assert first.get_state("sum").tolist() == second.get_state("sum").tolist() == [[1, 2]]


# ---- Threads and resources ----


def test_a_stream_that_is_being_fed_refuses_other_threads():
    text = """(int64 trips, int64 start) => (int64 total) {
        total = Loop(trips, , start) <body = body (int64 i, bool go, int64 sum)
            => (bool on, int64 up) { on = Identity(go) up = Add(sum, one) }>
    }"""
    session = open_session(Streamed(parse(text, one=1), {"total": "start"}))
    stream, other, options = session.stream(), session.stream(), weft.RunOptions()
    stream.feed(None, {"trips": 5})
    saved = stream.save()
    options.set_deadline(60)
    with ThreadPoolExecutor(1) as pool:
        feeding = pool.submit(stream.feed, None, {"trips": MANY_TRIPS}, options)
        with suppress(weft.InvalidArgument):
            while not feeding.done():
                stream.save()
        for use in [
            stream.reset,
            stream.copy,
            stream.save,
            lambda: stream.restore(saved),
            lambda: stream.get_state("start"),
            lambda: stream.set_state("start", 0),
            lambda: stream.feed(None, {"trips": 1}),
            lambda: session.feed_streams([other, stream], None, [{"trips": 1}] * 2),
        ]:
            with pytest.raises(weft.InvalidArgument, match="one thread"):
                use()
        other.feed(None, {"trips": 2})
        options.terminate = True
        with pytest.raises(weft.Cancelled):
            feeding.result()
    assert (stream.get_state("start"), other.get_state("start")) == (5, 2)


def test_a_stream_keeps_the_model_and_no_feed():
    session = summing()
    stream, feed = session.stream(), floats(1, 2).copy()
    del session
    gc.collect()
    stream.feed(None, {"x": feed})
    alive = weakref.ref(feed)
    del feed
    assert alive() is None
    assert_same(stream.copy().feed(None, {"x": [[0, 0]]})[0], -floats(1, 2))


def test_no_call_on_a_stream_leaks_a_reference():
    session, x = summing(), floats(1, 2)

    def work():
        stream = session.stream()
        session.feed_streams([stream, stream.copy()], ["y"], [{"x": x}, {"x": [[1, 2]]}])
        stream.set_state("sum", x)
        stream.restore(stream.save())
        session.get_states()
        for misuse, _ in MISUSES[:-1]:
            with suppress(weft.InvalidArgument):
                misuse(stream)

    def counts(rounds):
        for _ in range(rounds):
            work()
        gc.collect()
        sys._clear_type_cache()
        return sys.getrefcount(x), sys.getrefcount(session._native), sys.getallocatedblocks()

    before, after = counts(50), counts(300)
    assert after[:2] == before[:2]
    assert after[2] - before[2] < 150


DROPPING = """
import os, sys, numpy as np, weft
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
session = weft.InferenceSession(sys.argv[1], state=sys.argv[2])
start = resident()
for round in range(2):
    for i in range(200):
        streams = [session.stream() for _ in range(3)]
        feed = {"x": np.ones((1, 50_000 - 997 * (i % 40)), np.float32)}
        session.feed_streams(streams, None, [feed] * 3)
        streams[0].copy().feed(None, feed)
    print(resident() - start)
del streams
session.trim()
print(resident() - start)
"""
APPENDING = """(float[b, n] x, float[b, m] sum) => (float[b, n] y, float[b, k] total) {
    y = Neg(x)
    total = Concat<axis = 1>(sum, x)
}"""


@pytest.mark.parametrize(
    ("model", "state"),
    [(SUMMING, "total -> sum"), (APPENDING, "total -> sum append=1")],
    ids=["replaced", "appended"],
)
def test_streams_dropped_half_way_leave_memory_level(model, state, tmp_path: Path, monkeypatch):
    """The states of a round's streams take 100 MB."""
    onnx.save(parse(model), tmp_path / "model.onnx")
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=1:detect_leaks=0")
    command = [sys.executable, "-c", DROPPING, tmp_path / "model.onnx", state]
    first, second, trimmed = map(int, subprocess.check_output(command).split())
    assert second - first < 5e6
    assert trimmed < 10e6


def test_nothing_spins_between_frames():
    """The frames are large enough to wake the pool. One spinning thread would take all the time."""
    stream = open_session(recurrent("LSTM", hidden=256), threads=2).stream()
    feed = {"x": floats(16, 1, WIDTH)}
    resting = 0.0
    for _ in range(20):
        stream.feed(None, feed)
        before = time.process_time()
        time.sleep(0.032)
        resting += time.process_time() - before
    assert resting < 0.1 * 20 * 0.032
