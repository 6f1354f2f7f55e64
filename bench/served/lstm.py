"""Streams of frames through PyTorch's LSTM, and what ONNX Runtime makes of them."""

from pathlib import Path

import numpy as np
import onnxruntime

from contest import cached, noise
from runtimes import open_session
from served.load import Answer, Request, infer
from support import published

LAYERS = 2
STATE = {"h_out": "h", "c_out": "c"}


class Streams:
    def __init__(self, width: int, count: int, frames: int) -> None:
        def export(folder: Path) -> None:
            published.export_recurrent_step("LSTM", LAYERS, width, width, folder / "model.onnx")

        self.model = cached(f"lstm-{LAYERS}x{width}", export) / "model.onnx"
        self.x = noise(frames, count, width)
        zeros = np.zeros((LAYERS, count, width), np.float32)
        peer = open_session(onnxruntime, self.model, 1, {})
        (self.y,) = peer.run(["y"], {"x": self.x, "h": zeros, "c": zeros})

    def section(self, name: str, batch_size: int = 1) -> str:
        state = ", ".join(f"{output} -> {input_}" for output, input_ in STATE.items())
        return (
            f"[session {name}]\nmodel = {self.model}\nstate = {state}\nbatch_size = {batch_size}\n"
        )

    def frames(self, stream: int) -> list[np.ndarray]:
        return [frame.reshape(1, 1, -1) for frame in self.x[:, stream]]

    def requests(self, name: str, stream: int, *, is_binary: bool = True) -> list[Request]:
        return [
            infer(
                name,
                frame,
                is_binary=is_binary,
                sequence_id=stream + 1,
                sequence_start=time == 0,
                sequence_end=time == len(self.x) - 1,
            )
            for time, frame in enumerate(self.frames(stream))
        ]

    def check(self, stream: int, answers: list[Answer]) -> None:
        found = np.stack([answer.tensor() for answer in answers])
        np.testing.assert_allclose(found, self.y[:, stream], rtol=1e-4, atol=1e-5, strict=True)
