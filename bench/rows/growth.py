"""Weft against itself: ten times the work at once, and more threads than there are processors."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx

import weft
from contest import Contest, Row, Settings, cached, noise
from rows import blstm, encoders, loops, steps
from runtimes import Feeds, Runner
from support.graphs import parse

TIMES = 10

Make = Callable[[], tuple[Path, Feeds]]


def node_chain(count: int) -> tuple[Path, Feeds]:
    def write(folder: Path) -> None:
        ops = ["Softmax(v{0})", "Transpose(v{0})", "MatMul(v{0}, v0)", "Tanh(v{0})"]
        body = "\n".join(f"v{i + 1} = {ops[i % 4].format(i)}" for i in range(count))
        model = parse(f"(float[8, 8] v0) => (float[8, 8] v{count}) {{ {body} }}")
        onnx.save(model, folder / "model.onnx")

    return cached(f"chain-{count}", write) / "model.onnx", {"v0": noise(8, 8)}


def tenfold(
    key: str, title: str, make: Callable[[int], tuple[Path, Feeds]], opens: bool = False
) -> Row:
    """`make` takes how many times the least work is wanted. The time may include opening."""

    def prepare(threads: int, settings: Settings) -> Contest:
        def runner(times: int) -> Callable[[], list[np.ndarray]]:
            start = partial(Runner, weft, *make(times), threads, settings)
            return (lambda: start().run()) if opens else start().run

        short, long = runner(1), runner(TIMES)

        def check() -> None:
            assert all(np.isfinite(output).all() for output in long()), key

        return Contest(lambda: [short() for _ in range(TIMES)], long, check)

    return Row(key, title, {}, prepare, peer="Weft, a tenth ten times")


def crowded(key: str, title: str, make: Make) -> Row:
    def prepare(threads: int, settings: Settings) -> Contest:
        processors = len(os.sched_getaffinity(0))
        counts = processors, 2 * threads * processors
        few, many = (Runner(weft, *make(), count, settings) for count in counts)
        return Contest(few.run, many.run, lambda: np.testing.assert_equal(many.run(), few.run()))

    return Row(key, f"{title}, 2 / 4 threads a processor", {}, prepare, peer="Weft, one on each")


ROWS = [
    tenfold("more-frames", "BLSTM 4×128, 3,000 frames", lambda n: blstm.blstm(4, 128, [300 * n])),
    tenfold(
        "more-ligru",
        "LiGRU 2×256 as a Loop, 4 × 2,000 frames",
        lambda n: loops.scripted("ligru-layernorm", 200 * n),
    ),
    tenfold(
        "more-quasirnn",
        "QuasiRNN 2×256 as a Loop, 4 × 2,000 frames",
        lambda n: loops.scripted("quasirnn", 200 * n),
    ),
    tenfold("more-rows", "all-MiniLM-L6-v2, 10 rows of 128 tokens", encoders.minilm),
    tenfold(
        "more-cache", "distilgpt2, a step at 1,000 tokens", lambda n: steps.gpt2_step(1, 100 * n)
    ),
    tenfold("more-nodes", "20,000 nodes, opened and run", lambda n: node_chain(2000 * n), True),
    crowded("crowded-blstm", "BLSTM 6×512, 300 frames", partial(blstm.blstm, 6, 512, [300])),
    crowded("crowded-minilm", "all-MiniLM-L6-v2, 128 tokens", encoders.minilm),
]
