"""SpeechBrain's scripted networks, which export as Loops."""

from functools import partial
from pathlib import Path

import numpy as np

import weft
from contest import Contest, Row, Settings, cached, model_row, noise
from runtimes import Bound, Feeds
from support import speechbrain_models as speechbrain

FEATURES = 80
HIDDEN = 256
BATCH = 4
FRAMES = 200
LONGER = 10  # times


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


def linearity(name: str, threads: int, settings: Settings) -> Contest:
    """One long run against as many frames in short runs. ONNX Runtime would take minutes."""
    model, feeds = scripted(name, LONGER * FRAMES)
    long = Bound(weft, model, feeds, threads, settings)
    short = Bound(weft, model, feeds | {"x": feeds["x"][:, :FRAMES].copy()}, threads, settings)

    def run_short() -> None:
        for _ in range(LONGER):
            short.run()

    def check() -> None:
        np.testing.assert_allclose(long.results()[0][:, :FRAMES], short.results()[0], atol=1e-5)

    return Contest(run_short, long.run, check)


def rows_of(key: str, title: str, name: str, target: float) -> list[Row]:
    title = f"{title} {speechbrain.LAYERS}×{HIDDEN} as a Loop, {BATCH} ×"
    targets = {1: target, 2: target}
    return [
        model_row(key, f"{title} {FRAMES} frames", targets, partial(scripted, name, FRAMES)),
        Row(
            f"{key}-long",
            f"{title} {LONGER * FRAMES:,} frames",
            {},
            partial(linearity, name),
            peer=f"Weft, {LONGER} runs of {FRAMES}",
        ),
    ]


ROWS = [
    *rows_of("ligru", "LiGRU", "ligru-layernorm", 3.0),
    *rows_of("quasirnn", "QuasiRNN", "quasirnn", 1.5),
]
