"""The cost of a call from Python: whole runs of a model that does next to nothing."""

import statistics
import timeit

import numpy as np
import onnxruntime

import weft
from runtimes import open_session
from support.graphs import parse

MODEL = "(float[1, 8] x) => (float[1, 8] y) { y = Relu(x) }"
CALLS = {
    "`run`, an array": "session.run(None, feeds)",
    "`run`, an array and the output's name": "session.run(['y'], feeds)",
    "`run`, a list": "session.run(None, lists)",
    "`run_with_iobinding`": "session.run_with_iobinding(binding)",
}
STATEFUL = "(float[1, 8] x, float[1, 8] h) => (float[1, 8] y, float[1, 8] g) {y=Relu(x) g=Neg(h)}"
STEPS = {
    "`run`, with the state carried by hand": "y, h = session.run(None, {'x': x, 'h': h})",
    "`Stream.feed`": "(y,) = stream.feed(None, {'x': x})",
}
BATCH = 2000
ROUNDS = 50


def microseconds(timers: list[timeit.Timer]) -> list[float]:
    """The median of each, which take turns."""
    rounds = [[timer.timeit(BATCH) / BATCH for timer in timers] for _ in range(ROUNDS)]
    return [1e6 * statistics.median(times) for times in zip(*rounds, strict=True)]


def print_steps() -> None:
    session = weft.InferenceSession(parse(STATEFUL).SerializeToString(), state={"g": "h"})
    scope = {"session": session, "stream": session.stream(), "x": np.ones((1, 8), np.float32)}
    timers = [timeit.Timer(statement, "h = x", globals=scope) for statement in STEPS.values()]
    print("\n| Step with one state of 8 floats | Weft, µs |")
    print("|---|--:|")
    for title, time in zip(STEPS, microseconds(timers), strict=True):
        print(f"| {title} | {time:.2f} |", flush=True)


def print_calls() -> None:
    model = parse(MODEL).SerializeToString()
    feeds = {"x": np.ones((1, 8), np.float32)}
    scopes = []
    for runtime in (onnxruntime, weft):
        session = open_session(runtime, model, 1, {})
        binding = session.io_binding()
        binding.bind_cpu_input("x", feeds["x"])
        binding.bind_output("y")
        lists = {"x": feeds["x"].tolist()}
        scopes.append({"session": session, "feeds": feeds, "lists": lists, "binding": binding})
    print("\n| Call on one Relu of 8 floats | ONNX Runtime, µs | Weft, µs |")
    print("|---|--:|--:|")
    for title, statement in CALLS.items():
        peer, ours = microseconds([timeit.Timer(statement, globals=scope) for scope in scopes])
        print(f"| {title} | {peer:.2f} | {ours:.2f} |", flush=True)
    print_steps()
