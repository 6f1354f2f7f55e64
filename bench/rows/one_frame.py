"""PyTorch's recurrent layers, a frame at a call, with the state passed through a plain `run`."""

from functools import partial
from pathlib import Path

from contest import cached, model_row, noise
from runtimes import Feeds
from support import published

LAYERS = 2
WIDTH = 128  # of the input and of the state


def one_frame(kind: str) -> tuple[Path, Feeds]:
    def export(folder: Path) -> None:
        published.export_recurrent_step(kind, LAYERS, WIDTH, WIDTH, folder / "model.onnx")

    states = {
        name: 0.1 * noise(LAYERS, 1, WIDTH) for name in (["h", "c"] if kind == "LSTM" else ["h"])
    }
    folder = cached(f"{kind.lower()}-{LAYERS}x{WIDTH}", export)
    return folder / "model.onnx", {"x": noise(1, 1, WIDTH), **states}


ROWS = [
    model_row(
        f"{kind.lower()}-frame",
        f"{kind} {LAYERS}×{WIDTH}, one frame a call",
        {1: 2.0, 2: 2.0},
        partial(one_frame, kind),
    )
    for kind in ("LSTM", "GRU")
]
