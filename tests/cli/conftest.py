from pathlib import Path

import numpy as np
import onnx
import pytest

from support.graphs import parse


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The current folder, with `model.onnx` and an input `x.npy` for it."""
    monkeypatch.chdir(tmp_path)
    text = "(float[n, 3] x) => (float[n, 3] y, float[n, 3] z) { y = Relu(x) z = Neg(x) }"
    onnx.save(parse(text), "model.onnx")
    np.save("x.npy", np.array([[-1, 0, 1], [2, -3, 4]], np.float32))
    return tmp_path
