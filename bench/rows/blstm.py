"""Speech encoders of i6_models, over ragged batches."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from contest import Row, cached, model_row, noise
from runtimes import Feeds
from support import published

FEATURES = 50


def blstm(layers: int, hidden: int, lengths: Sequence[int]) -> tuple[Path, Feeds]:
    def export(folder: Path) -> None:
        encoder = published.blstm_encoder(layers, FEATURES, hidden)
        published.export_blstm(encoder, folder / "model.onnx")

    return cached(f"blstm-{layers}x{hidden}", export) / "model.onnx", {
        "data": noise(len(lengths), max(lengths), FEATURES),
        "data_len": np.array(lengths, np.int32),
    }


def row(
    key: str, title: str, targets: dict[int, float], size: tuple[int, int], *lengths: int
) -> Row:
    needed = sum(lengths) / len(lengths) / max(lengths)
    return model_row(key, title, targets, partial(blstm, *size, lengths), needed=needed)


SMALL, LARGE = (4, 128), (6, 512)
ROWS = [
    row("blstm-small", "BLSTM 4×128, lengths 30, 20, 15", {1: 1.3, 2: 2.0}, SMALL, 30, 20, 15),
    row(
        "blstm-batch",
        "BLSTM 6×512, 8 rows of 200 down to 40 frames",
        {1: 1.5, 2: 1.6},
        LARGE,
        *[200, 177, 154, 131, 109, 86, 63, 40],
    ),
    row("blstm-long", "BLSTM 6×512, one row of 300 frames", {1: 1.1, 2: 1.1}, LARGE, 300),
]
