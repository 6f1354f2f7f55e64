"""What narrow weights gain in one run of a model, and what emulating bfloat16 costs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import weft
from contest import PRECISIONS, Row, precision_row
from rows.blstm import blstm
from rows.encoders import minilm
from rows.steps import gpt2_step
from runtimes import Feeds

MODELS: dict[str, tuple[str, Callable[[], tuple[Path, Feeds]]]] = {
    "blstm-small": ("BLSTM 4×128, lengths 30, 20, 15", partial(blstm, 4, 128, [30, 20, 15])),
    "blstm-long": ("BLSTM 6×512, one row of 300 frames", partial(blstm, 6, 512, [300])),
    "minilm": ("all-MiniLM-L6-v2, 128 tokens", minilm),
    "gpt2-step": ("distilgpt2, a greedy step at 128 tokens, plain run", partial(gpt2_step, 1, 128)),
}


def narrow(key: str, weights: str, targets: dict[int, float], most_error: float) -> Row:
    title, make = MODELS[key]
    return precision_row(
        f"{key}-{weights}", f"{title}, {weights}", targets, make, PRECISIONS[weights], most_error
    )


def emulated(key: str, most_error: float) -> Row:
    """It may take 1.5 times as long as Weft's own float32."""
    title, make = MODELS[key]
    keys, targets = PRECISIONS["bf16-emulation"], {1: 0.67, 2: 0.67}
    return precision_row(
        f"{key}-emulated", f"{title}, bf16-emulation", targets, make, keys, most_error, weft
    )


ROWS = [
    # ONNX Runtime is off by 0.032 too, if it is given the rounded weights.
    narrow("gpt2-step", "bf16", {1: 2.0, 2: 2.0}, most_error=0.05),
    narrow("gpt2-step", "int8", {1: 3.5, 2: 3.5}, most_error=0.06),
    narrow("blstm-long", "int8", {}, most_error=0.02),
    emulated("blstm-small", most_error=0.02),
    emulated("minilm", most_error=0.05),
    emulated("gpt2-step", most_error=0.15),
]
