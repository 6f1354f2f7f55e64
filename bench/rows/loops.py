"""SpeechBrain's scripted networks, which export as Loops."""

from functools import partial
from pathlib import Path

import numpy as np

from contest import Row, cached, model_row, noise
from runtimes import Feeds
from support import speechbrain_models as speechbrain

FEATURES = 80
HIDDEN = 256
BATCH = 4
FRAMES = 200


def scripted(name: str, frames: int) -> tuple[Path, Feeds]:
    def export(folder: Path) -> None:
        module = speechbrain.network(name, FEATURES, HIDDEN)
        if name.startswith("ligru"):
            module = speechbrain.with_required_state(module)
        speechbrain.export(name, module, FEATURES, HIDDEN, folder / "model.onnx")

    return cached(f"{name}-{HIDDEN}", export) / "model.onnx", {
        "x": noise(BATCH, frames, FEATURES),
        "h_in": np.zeros((speechbrain.LAYERS, BATCH, HIDDEN), np.float32),
    }


def row(key: str, title: str, name: str, target: float) -> Row:
    title = f"{title} {speechbrain.LAYERS}×{HIDDEN} as a Loop, {BATCH} × {FRAMES} frames"
    return model_row(key, title, {1: target, 2: target}, partial(scripted, name, FRAMES))


ROWS = [row("ligru", "LiGRU", "ligru-layernorm", 3.0), row("quasirnn", "QuasiRNN", "quasirnn", 1.5)]
