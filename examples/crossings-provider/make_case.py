"""Writes a case folder for `weft providers --check`, with numpy's answers."""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

FRAME = 16
MODEL = f"""
<ir_version: 9, opset_import: ["": 18, "com.example": 1]>
crossings (float[batch, samples] signal) => (int64[batch, frames] counts) {{
    counts = com.example.ZeroCrossings <frame = {FRAME}> (signal)
}}
"""


def write_data_set(folder: Path, batch: int, samples: int) -> None:
    signal = np.random.default_rng(0).normal(size=(batch, samples)).astype(np.float32)
    frames = signal[:, : samples // FRAME * FRAME].reshape(batch, samples // FRAME, FRAME)
    counts = np.diff(frames < 0).sum(axis=-1, dtype=np.int64)
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save_tensor(numpy_helper.from_array(signal), folder / "input_0.pb")
    onnx.save_tensor(numpy_helper.from_array(counts), folder / "output_0.pb")


def main(folder: Path) -> None:
    for number, shape in enumerate([(3, 100), (1, 16), (2, 5), (0, 40)]):
        write_data_set(folder / f"test_data_set_{number}", *shape)
    onnx.save(onnx.parser.parse_model(MODEL), folder / "model.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
