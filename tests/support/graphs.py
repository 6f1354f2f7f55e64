"""Small models from ONNX's text syntax, and ways to look at what Weft makes of them."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from support.cli import run_model, weft


def parse(text: str, opset: int = 18, **weights: Any) -> onnx.ModelProto:
    """A model from the text of its graph. Keyword arguments become initializers."""
    header = f'<ir_version: 9, opset_import: ["": {opset}, "test": 1]>'
    model = onnx.parser.parse_model(f"{header} graph {text}")
    for name, array in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    return model


def graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """The graph, and all of those within it."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def placed_nodes(model: onnx.ModelProto, *flags: object) -> list[dict[str, Any]]:
    """The nodes that would run, in order, as `weft inspect` reports them."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "model.onnx"
        onnx.save(model, path)
        result = weft("inspect", path, "--placement", "--json", *flags)
    assert result.returncode == 0, result.stderr
    nodes: list[dict[str, Any]] = json.loads(result.stdout)["nodes"]
    return nodes


def placed_ops(model: onnx.ModelProto, *flags: object) -> list[str]:
    """The same nodes' operators, without Dense, and with a Chain's links in its place."""
    ops = [node["op"] for node in placed_nodes(model, *flags)]
    return [op for op in ops if op not in ("Dense", "Chain")]


def calls_by_operator(model: onnx.ModelProto, **feeds: Any) -> dict[str, int]:
    """How often each operator runs in one run, as `weft bench` counts it."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        onnx.save(model, folder / "model.onnx")
        flags = ["--runs", "1", "--warmup", "0", "--json"]
        for name, array in feeds.items():
            np.save(folder / f"{name}.npy", array)
            flags += ["--input", f"{name}={folder / name}.npy"]
        result = weft("bench", folder / "model.onnx", *flags)
    assert result.returncode == 0, result.stderr
    return {row["op"]: row["calls"] for row in json.loads(result.stdout)["operators"]}


def peer_outputs(model: onnx.ModelProto, feeds: Mapping[str, Any]) -> list[np.ndarray]:
    """What ONNX Runtime gives unoptimised."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    peer = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return list(peer.run(None, {name: np.asarray(array) for name, array in feeds.items()}))


def assert_matches_peer(model: onnx.ModelProto, feeds: Mapping[str, Any], *flags: object) -> None:
    """Weft gives what ONNX Runtime gives unoptimised, with its own passes on and off."""
    expected = peer_outputs(model, feeds)
    for optimize in ("true", "false"):
        found = run_model(model, feeds, "--set", f"optimize={optimize}", *flags)
        for got, wanted in zip(found, expected, strict=True):
            np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-6, strict=True)


def floats(*shape: int, seed: int = 0) -> np.ndarray:
    return np.asarray(np.random.default_rng([seed, *shape]).normal(size=shape), np.float32)
