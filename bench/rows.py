"""What is timed: a model, its inputs and the ratios to reach."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from support import published

Feeds = dict[str, np.ndarray]


@dataclass(frozen=True)
class Row:
    key: str
    title: str
    targets: dict[int, float]  # by number of threads
    make: Callable[[Path], tuple[Path, Feeds]]  # may write into the folder that it is given


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


def blstm(layers: int, hidden: int, lengths: Sequence[int], folder: Path) -> tuple[Path, Feeds]:
    path = folder / f"blstm-{layers}x{hidden}.onnx"
    if not path.exists():
        published.export_blstm(published.blstm_encoder(layers, 50, hidden), path)
    data = noise(len(lengths), max(lengths), 50)
    return path, {"data": data, "data_len": np.array(lengths, np.int32)}


def minilm(_folder: Path) -> tuple[Path, Feeds]:
    tokens = np.random.default_rng(0).integers(1000, 30000, (1, 128))
    return published.minilm(), {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }


def silero(release: str, _folder: Path) -> tuple[Path, Feeds]:
    return published.silero_vad(release), {
        "input": 0.1 * noise(1, 64 + 512),
        "state": 0.1 * noise(2, 1, 128),
        "sr": np.array(16000),
    }


ROWS = [
    Row(
        "blstm-small",
        "BLSTM 4×128, lengths 30, 20, 15",
        {1: 1.3, 2: 2.0},
        partial(blstm, 4, 128, [30, 20, 15]),
    ),
    Row(
        "blstm-batch",
        "BLSTM 6×512, 8 rows of 200 down to 40 frames",
        {1: 1.5, 2: 1.6},
        partial(blstm, 6, 512, [200, 177, 154, 131, 109, 86, 63, 40]),
    ),
    Row(
        "blstm-long",
        "BLSTM 6×512, one row of 300 frames",
        {1: 1.1, 2: 1.1},
        partial(blstm, 6, 512, [300]),
    ),
    Row("minilm", "all-MiniLM-L6-v2, 128 tokens", {1: 1.1, 2: 1.15}, minilm),
    Row("silero-5", "silero-vad 5.1.2, one chunk", {1: 2.0, 2: 2.0}, partial(silero, "5.1.2")),
    Row("silero-6", "silero-vad 6.3, one chunk", {1: 2.0, 2: 2.0}, partial(silero, "6.3")),
]
