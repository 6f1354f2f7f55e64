"""Drives `weft edit`, and judges its results by ONNX's checker and ONNX Runtime."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from support.cli import run_model, weft
from support.graphs import graphs_in


def save(model: onnx.ModelProto, path: Path, data: str | None = None) -> Path:
    """With `data`, every tensor goes to a file of that name. The model is not changed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(
        onnx.load_from_string(model.SerializeToString()),
        path,
        save_as_external_data=data is not None,
        location=data,
        size_threshold=0,
        convert_attribute=True,
    )
    return path


def edit(*args: object, out: Path, checked: bool = True) -> onnx.ModelProto:
    """The result as it is stored, which has passed the checker. External data is not loaded."""
    result = weft("edit", *args, "-o", out)
    assert result.returncode == 0, result.stderr
    if checked:
        onnx.checker.check_model(out, full_check=True)
    return onnx.load(out, load_external_data=False)


def converted_folder(folder: Path, out: Path, to: str, checked: bool = True) -> Path:
    """A copy of the folder in which every model has been converted."""
    shutil.copytree(folder, out, ignore=shutil.ignore_patterns("*.onnx", "*.onnx?data"))
    for path in folder.glob("*.onnx"):
        edit("convert", path, "--to", to, out=out / path.name, checked=checked)
    return out


def refusal(*args: object, status: int = 1) -> str:
    result = weft("edit", *args)
    assert result.returncode == status, result.stderr
    return result.stderr


def peer_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options)


def peer_outputs(path: Path, feeds: Mapping[str, Any]) -> list[np.ndarray]:
    outputs: list[np.ndarray] = peer_session(path).run(None, dict(feeds))
    return outputs


def assert_gives(path: Path, feeds: Mapping[str, Any], expected: list[np.ndarray]) -> None:
    """In ONNX Runtime and in Weft."""
    for found in (peer_outputs(path, feeds), run_model(path, feeds)):
        for got, wanted in zip(found, expected, strict=True):
            np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-6, strict=True)


def initializer_names(model: onnx.ModelProto) -> list[list[str]]:
    return [[tensor.name for tensor in graph.initializer] for graph in graphs_in(model.graph)]


def tensors_in(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    for graph in graphs_in(model.graph):
        yield from graph.initializer
        yield from (a.t for node in graph.node for a in node.attribute if a.HasField("t"))


def external_entries(tensor: onnx.TensorProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in tensor.external_data}
