"""`weft run` and the files that it reads and writes."""

import io
import resource
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support.cli import PROGRAM, weft
from support.graphs import parse

RUN = ("run", "model.onnx", "--input", "x=x.npy", "--output-dir", "out")
TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def save_identity(element_type, name="x"):
    ports = [helper.make_tensor_value_info(port, element_type, None) for port in (name, "y")]
    graph = helper.make_graph(
        [helper.make_node("Identity", [name], ["y"])], "g", ports[:1], ports[1:]
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), "model.onnx")


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def assert_round_trip(array, version=None):
    native = array.astype(array.dtype.newbyteorder("="))
    save_identity(helper.np_dtype_to_tensor_dtype(native.dtype))
    Path("x.npy").write_bytes(npy_bytes(array, version))
    result = weft(*RUN)
    assert result.returncode == 0, result.stderr
    np.testing.assert_array_equal(np.load("out/output_0.npy"), native, strict=True)


def test_outputs_are_written_and_listed():
    result = weft(*RUN[:-1], "new/out/")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "output_0.npy  y  float32 [2,3]\noutput_1.npy  z  float32 [2,3]\n"
    assert sorted(p.name for p in Path("new/out").iterdir()) == ["output_0.npy", "output_1.npy"]
    np.testing.assert_array_equal(np.load("new/out/output_0.npy"), np.load("x.npy").clip(0))
    np.testing.assert_array_equal(np.load("new/out/output_1.npy"), -np.load("x.npy"))


def test_pb_in_and_out():
    x = np.load("x.npy")
    onnx.save_tensor(numpy_helper.from_array(x), "x.pb")
    assert (
        weft("run", "model.onnx", "--input=x=x.pb", "--output-dir=.", "--format=pb").returncode == 0
    )
    tensor = onnx.load_tensor("output_1.pb")
    assert tensor.name == "z"
    np.testing.assert_array_equal(numpy_helper.to_array(tensor), -x, strict=True)


@pytest.mark.parametrize("code", TYPES)
@pytest.mark.parametrize(("byte_order", "axis_order"), [("<", "C"), (">", "F")])
def test_every_type_in_either_order(code, byte_order, axis_order):
    numbers = np.arange(24).reshape(2, 3, 4) * (1 + 2j if code[0] == "c" else 1)
    assert_round_trip(np.array(numbers, byte_order + code, order=axis_order))


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (1,), (70000,), (1,) * 12])
def test_any_shape(shape):
    assert_round_trip(np.asarray(np.random.default_rng(0).normal(size=shape)))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version(version):
    assert_round_trip(np.arange(5.0), version)


def test_input_from_a_pipe():
    command = [PROGRAM, "run", "model.onnx", "--input", "x=/dev/stdin", "--output-dir", "."]
    subprocess.run(command, input=Path("x.npy").read_bytes(), capture_output=True, check=True)
    np.testing.assert_array_equal(np.load("output_1.npy"), -np.load("x.npy"))


def test_name_and_path_may_hold_an_equals_sign():
    save_identity(onnx.TensorProto.FLOAT, name="a=b")
    Path("x.npy").rename("lr=1.npy")
    assert weft("run", "model.onnx", "--input", "a=b=lr=1.npy", "--output-dir", ".").returncode == 0


WHOLE = npy_bytes(np.zeros((2, 3), np.float32))
HUGE = WHOLE.replace(b"(2, 3), }" + b" " * 24, b"(4294967296, 4294967296, 4), }   ")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (WHOLE[:7], "truncated"),
        (WHOLE[:40], "truncated"),
        (WHOLE[:-1], "truncated: its shape takes 24 bytes, and it has 23"),
        (HUGE, "truncated"),
        (WHOLE + WHOLE, "more than one array"),
        (WHOLE.replace(b"(2, 3)", b"(2,-3)"), "no valid 'shape'"),
        (WHOLE.replace(b"descr", b"other"), "no valid 'descr'"),
        (WHOLE[:6] + b"\x09" + WHOLE[7:], "version is 9"),
        (npy_bytes(np.array([None, 1])), "Python objects"),
        (npy_bytes(np.zeros(2, "M8[s]")), "'M8[s]'"),
        (npy_bytes(np.array(["text"])).replace(b"U4", b"U0"), "no valid 'descr'"),
        (npy_bytes(np.array(["text"]))[:-1], "its shape takes 16 bytes, and it has 15"),
        (npy_bytes(np.zeros(2, "f4,i4")), "records"),
        (npy_bytes(np.zeros((1,) * 13)), "over 12 axes"),
        (b"PK\x03\x04rest", ".npz"),
        (b"1.0,2.0,3.0\n", "does not start as a .npy file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_npy_file_is_refused(content, cause):
    Path("x.npy").write_bytes(content)
    result = weft(*RUN)
    assert result.returncode == 1
    assert result.stderr.startswith("weft: x.npy: ")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("declared", "saved", "written"),
    [
        (ml_dtypes.bfloat16, ml_dtypes.bfloat16, np.float32),
        (ml_dtypes.bfloat16, np.float32, np.float32),
        (np.float16, np.float32, np.float16),
    ],
)
def test_half_precision_travels_in_npy_files(declared, saved, written):
    array = np.linspace(-3, 3, 24).reshape(4, 6).T.astype(saved)
    save_identity(helper.np_dtype_to_tensor_dtype(np.dtype(declared)))
    np.save("x.npy", array)
    result = weft(*RUN)
    assert result.returncode == 0, result.stderr
    expected = array.astype(declared).astype(written)
    np.testing.assert_array_equal(np.load("out/output_0.npy"), expected, strict=True)


def test_an_output_that_npy_cannot_hold_leaves_the_old_files():
    assert weft(*RUN).returncode == 0
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    text = "(float[n, 3] x) => (float[n, 3] y, int4[n, 3] z) { y = Abs(x) z = Cast<to=22>(x) }"
    onnx.save(parse(text), "model.onnx")
    result = weft(*RUN)
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot hold int4; use --format pb" in result.stderr
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_a_failed_write_leaves_no_file():
    np.save("x.npy", np.zeros((50000, 3), np.float32))
    result = subprocess.run(
        [PROGRAM, *RUN],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    assert result.stderr == "weft: out/output_0.npy: cannot write: File too large\n"
    assert not list(Path("out").iterdir())


def test_a_folder_in_an_outputs_place_stops_all_of_them():
    Path("out/output_1.npy").mkdir(parents=True)
    assert weft(*RUN).returncode == 1
    assert [path.name for path in Path("out").iterdir()] == ["output_1.npy"]
