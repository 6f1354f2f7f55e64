"""Speech encoders of i6_models, over ragged batches."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from contest import cached, model_row, noise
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


ROWS = [
    model_row(
        "blstm-small",
        "BLSTM 4×128, lengths 30, 20, 15",
        {1: 1.3, 2: 2.0},
        partial(blstm, 4, 128, [30, 20, 15]),
    ),
    model_row(
        "blstm-batch",
        "BLSTM 6×512, 8 rows of 200 down to 40 frames",
        {1: 1.5, 2: 1.6},
        partial(blstm, 6, 512, [200, 177, 154, 131, 109, 86, 63, 40]),
    ),
    model_row(
        "blstm-long",
        "BLSTM 6×512, one row of 300 frames",
        {1: 1.1, 2: 1.1},
        partial(blstm, 6, 512, [300]),
    ),
]
