"""Files that are not models, damaged models, and the ways in which tensors are stored."""

import gzip
import io
import os
import pickle
import random
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper

from support.cli import SOURCE_DIR, WeftError, run_model, weft
from support.graphs import floats, parse

TANGLED = SOURCE_DIR / "tests/fixtures/loading/tangled.onnx"


def zipped() -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as contents:
        contents.writestr("archive/data.pkl", pickle.dumps({}))
    return archive.getvalue()


NOT_MODELS = {
    "an empty file": b"",
    "a Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:0f\nsize 9\n",
    "an HTML": b"\n<!DOCTYPE html>\n<html><body>Not found</body></html>",
    "an HTML or XML page": b"\xef\xbb\xbf<html></html>",
    "JSON": b'{"error": "Entry not found"}',
    "a zip archive or a PyTorch checkpoint": zipped(),
    "a Python pickle": pickle.dumps({"weight": [1.0]}, protocol=2),
    "a gzip archive": gzip.compress(b"model"),
    "a safetensors file": (16).to_bytes(8, "little") + b'{"weight": {}}  ',
}


@pytest.mark.parametrize("kind", NOT_MODELS)
def test_the_error_says_what_a_file_is(kind: str, tmp_path: Path) -> None:
    (tmp_path / "model.onnx").write_bytes(NOT_MODELS[kind])
    with pytest.raises(WeftError, match=f"model.onnx: not an ONNX model: this is {kind}"):
        run_model(tmp_path / "model.onnx", {})


def test_a_path_that_is_no_regular_file_is_named_as_such(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe")
    for name, problem in [(".", "a directory"), ("pipe", "a pipe"), ("gone", "No such file")]:
        with pytest.raises(WeftError, match=problem):
            run_model(tmp_path / name, {})


def test_every_truncation_gives_one_error_and_no_output(tmp_path: Path) -> None:
    whole = parse("(float[1] x) => (float[1] y) { y = Relu (x) }")
    del whole.opset_import[1:]
    content = whole.SerializeToString()
    for size in range(1, len(content)):
        (tmp_path / "cut.onnx").write_bytes(content[:size])
        result = weft("run", tmp_path / "cut.onnx", "--output-dir", tmp_path / "out")
        assert (result.returncode, result.stdout) == (1, "")
        assert result.stderr.count("\n") == 1
        assert "cut.onnx: truncated" in result.stderr
        assert not list(tmp_path.glob("out/*"))


def test_a_corrupted_model_runs_or_is_refused(tmp_path: Path) -> None:
    whole = onnx.load(TANGLED)
    del whole.graph.node[-1]  # the one that no provider runs
    feeds = {"x": floats(2, 3), "flag": np.array(True)}
    generator = random.Random(1)
    outcomes = set()
    for _ in range(60):
        content = bytearray(whole.SerializeToString())
        content[generator.randrange(len(content))] ^= 1 << generator.randrange(8)
        (tmp_path / "model.onnx").write_bytes(content)
        try:
            run_model(tmp_path / "model.onnx", feeds)  # a crash is not a WeftError
            outcomes.add("ran")
        except WeftError:
            outcomes.add("refused")
    assert outcomes == {"ran", "refused"}


def test_a_newer_format_with_unknown_fields_loads(tmp_path: Path) -> None:
    model = parse("(float[2] x) => (float[2] y) { y = Neg (x) }")
    model.ir_version = 99
    model.doc_string = "free text may hold \0"
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString() + b"\xa2\x06\x03new")
    x = floats(2)
    np.testing.assert_array_equal(run_model(tmp_path / "model.onnx", {"x": x})[0], -x)


@pytest.mark.parametrize("raw", [False, True], ids=["listed", "raw"])
def test_every_element_type_is_read(raw: bool) -> None:
    signed = [np.int8, np.int16, np.int32, np.int64]
    unsigned = [np.uint8, np.uint16, np.uint32, np.uint64]
    real = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]
    arrays = [np.array([np.iinfo(t).min, 1, np.iinfo(t).max], t) for t in signed + unsigned]
    arrays += [np.array([[-1.5, 0.1], [1e4, np.inf]], t) for t in real]
    arrays += [np.array([1 - 2j, 0.1j], t) for t in (np.complex64, np.complex128)]
    arrays += [np.array([True, False]), np.array(2.5, np.float32), np.zeros((0, 3), np.float32)]

    model = parse("() => () {}")
    for index, array in enumerate(arrays):
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        data = array.tobytes() if raw else array
        model.graph.initializer.append(
            helper.make_tensor(f"t{index}", kind, array.shape, data, raw)
        )
        model.graph.output.append(helper.make_tensor_value_info(f"t{index}", kind, array.shape))
    for found, expected in zip(run_model(model, {}), arrays, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)
