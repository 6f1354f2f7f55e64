"""weft.edit reaches each of the library's edits. What they do is tested beside the library."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pytest

import weft
from support.graphs import floats, parse
from support.package import assert_same
from weft.edit import Model, merge_decoders

X, W = floats(300), floats(300, seed=1)
TWINS = parse(
    "(float[300] x) => (float[?] y) { s = Add(x, v) t = Add(s, w) y = Slice(t, from, to) }",
    **{"v": W, "w": W, "from": [1], "to": [2**40]},
).SerializeToString()


def assert_gives(model: bytes | Path, feeds: dict[str, Any], expected: np.ndarray) -> None:
    onnx.checker.check_model(model)
    for runtime in (weft, onnxruntime):
        assert_same(runtime.InferenceSession(model).run(None, feeds)[0], expected)


def test_edits_in_memory_count_their_changes() -> None:
    model = Model(TWINS)
    assert [model.dedupe(), model.dedupe(), model.slices_int32()] == [1, 0, 1]
    types = sorted(t.data_type for t in onnx.load_from_string(model.to_bytes()).graph.initializer)
    assert types == [onnx.TensorProto.FLOAT, onnx.TensorProto.INT32, onnx.TensorProto.INT32]
    assert_gives(model.to_bytes(), {"x": X}, (X + W + W)[1:])


def test_weights_move_out_and_back_in(tmp_path: Path) -> None:
    path = tmp_path / "model.onnx"
    model = Model(TWINS)
    assert model.externalize(least_bytes=W.nbytes + 1) == 0
    assert model.externalize("weights.bin") == 2
    model.save(path)
    assert path.stat().st_size < W.nbytes < (tmp_path / "weights.bin").stat().st_size
    assert_gives(path, {"x": X}, (X + W + W)[1:])

    model = Model(str(path))
    assert model.embed() == 2
    model.save(path)
    assert_gives(path.read_bytes(), {"x": X}, (X + W + W)[1:])


def test_decoders_merge_from_models_paths_or_bytes(tmp_path: Path) -> None:
    first = parse("(float[300] x) => (float[300] y) { y = Add(x, w) }", w=W)
    second = parse("(float[300] x) => (float[300] y) { y = Mul(x, w) }", w=W)
    onnx.save(second, tmp_path / "second.onnx")
    merged = merge_decoders(first.SerializeToString(), tmp_path / "second.onnx").to_bytes()
    assert_gives(merged, {"x": X, "use_cache_branch": np.array([True])}, X * W)
    same = Model(first.SerializeToString())
    merged = merge_decoders(same, same, flag="cached", strict=True).to_bytes()
    assert_gives(merged, {"x": X, "cached": np.array([False])}, X + W)


def test_failures_are_raised(tmp_path: Path) -> None:
    with pytest.raises(OSError, match="absent"):
        Model(tmp_path / "absent.onnx")
    with pytest.raises(weft.InvalidGraph):
        Model(b"<html></html>")
    with pytest.raises(OSError, match="absent"):
        Model(TWINS).save(tmp_path / "absent/model.onnx")
    with pytest.raises(weft.InvalidArgument, match="least_bytes"):
        Model(TWINS).externalize(least_bytes=-1)
    more = parse("(float[2] x) => (float[2] y, float[2] extra) { y = Neg(x) extra = Abs(x) }")
    fewer = parse("(float[2] x) => (float[2] y) { y = Neg(x) }")
    with pytest.raises(weft.Error, match="extra"):
        merge_decoders(more.SerializeToString(), fewer.SerializeToString(), strict=True)
