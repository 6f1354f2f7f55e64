"""The cost of a call from Python: whole runs of a model that does next to nothing."""

import statistics
import timeit

import numpy as np
import onnxruntime

import weft
from runtimes import Bound
from support.graphs import parse

MODEL = "(float[1, 8] x) => (float[1, 8] y) { y = Relu(x) }"
CALLS = {
    "`run`, an array": "session.run(None, feeds)",
    "`run`, an array and the output's name": "session.run(['y'], feeds)",
    "`run`, a list": "session.run(None, lists)",
    "`run_with_iobinding`": "session.run_with_iobinding(binding)",
}
BATCH = 2000
ROUNDS = 50


def print_calls() -> None:
    model = parse(MODEL).SerializeToString()
    feeds = {"x": np.ones((1, 8), np.float32)}
    scopes = [
        {**vars(Bound(runtime, model, feeds, 1, {})), "lists": {"x": feeds["x"].tolist()}}
        for runtime in (onnxruntime, weft)
    ]
    print("\n| Call on one Relu of 8 floats | ONNX Runtime, µs | Weft, µs |")
    print("|---|--:|--:|")
    for title, statement in CALLS.items():
        timers = [timeit.Timer(statement, globals=scope) for scope in scopes]
        rounds = [[timer.timeit(BATCH) / BATCH for timer in timers] for _ in range(ROUNDS)]
        peer, ours = (1e6 * statistics.median(times) for times in zip(*rounds, strict=True))
        print(f"| {title} | {peer:.2f} | {ours:.2f} |", flush=True)
