"""Models from ONNX Runtime's quantisers, on both runtimes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnxruntime

import weft
from contest import Contest, Row, Settings, relative_error
from rows.encoders import minilm
from rows.steps import gpt2_step
from runtimes import Feeds, Runner
from support import quantizing

QUANTIZERS = {
    "dynamic": quantizing.dynamic,
    "4-bit": partial(quantizing.blockwise, block_size=32, accuracy_level=4),
}


def quantized_row(key: str, title: str, make: Callable[[], tuple[Path, Feeds]], how: str) -> Row:
    def prepare(threads: int, settings: Settings) -> Contest:
        original, feeds = make()
        model = quantizing.cached(f"{key}-{how}", original, QUANTIZERS[how])
        peer = Runner(onnxruntime, model, feeds, threads, {})
        ours = Runner(weft, model, feeds, threads, settings)

        def check() -> None:
            """A last bit can move a code, so both are held against the float32 model."""
            exact = Runner(onnxruntime, original, feeds, threads, {}).run()[0]
            errors = [relative_error(side.run()[0], exact) for side in (ours, peer)]
            assert errors[0] < 1.2 * errors[1], f"{key}-{how}: errors of {errors}"

        return Contest(peer.run, ours.run, check)

    return Row(f"{key}-{how}", f"{title}, {how} quantisation", {1: 1.0, 2: 1.0}, prepare)


MINILM = ("minilm", "all-MiniLM-L6-v2, 128 tokens", minilm)
STEP = ("gpt2-step", "distilgpt2, a greedy step at 128 tokens", partial(gpt2_step, 1, 128))
ROWS = [
    quantized_row(*MINILM, "dynamic"),
    quantized_row(*MINILM, "4-bit"),
    quantized_row(*STEP, "dynamic"),
]
