"""Sequences, optionals, strings and small types on the command line."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support.cli import weft
from support.element_types import SMALL, STRING, all_codes, sample

TENSOR = helper.make_tensor_type_proto(TensorProto.FLOAT, ["n"])
SEQUENCE = helper.make_sequence_type_proto(TENSOR)
OPTIONAL = helper.make_optional_type_proto(TENSOR)
OPTIONAL_SEQUENCE = helper.make_optional_type_proto(SEQUENCE)
WORDS = helper.make_tensor_type_proto(TensorProto.STRING, [2])
NOT_TEXT = "strings that are not UTF-8 or end with a NUL"
ONE, TWO = np.ones(1, np.float32), np.arange(2, dtype=np.float32)


def save_identity(kind, path="model.onnx"):
    ports = [[helper.make_value_info(name, kind)] for name in "xy"]
    graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "identity", *ports)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 25)]), path)


def message_of(kind, value):
    if kind.HasField("optional_type"):
        return numpy_helper.from_optional(value)
    if kind.HasField("sequence_type"):
        return numpy_helper.from_list(value)
    return numpy_helper.from_array(value)


def run(kind, message, *flags):
    save_identity(kind)
    Path("x.pb").write_bytes(message.SerializeToString())
    return weft("run", "model.onnx", "--input", "x=x.pb", "--output-dir", "out", *flags)


def verify(kind, found, expected):
    folder = Path("case/test_data_set_0")
    folder.mkdir(parents=True, exist_ok=True)
    save_identity(kind, "case/model.onnx")
    (folder / "input_0.pb").write_bytes(message_of(kind, found).SerializeToString())
    (folder / "output_0.pb").write_bytes(message_of(kind, expected).SerializeToString())
    return weft("verify", "case").stdout


def type_of(dtype):
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(dtype), None)


@pytest.mark.parametrize(
    ("kind", "value", "listing"),
    [
        (SEQUENCE, [ONE, TWO], "sequence of 2 float32 tensors"),
        (SEQUENCE, [], "sequence of 0 float32 tensors"),
        (
            helper.make_sequence_type_proto(WORDS),
            [sample(STRING, [2])],
            "sequence of 1 string tensor",
        ),
        (OPTIONAL, TWO, "float32 [2]"),
        (OPTIONAL, None, "absent"),
        (OPTIONAL_SEQUENCE, [TWO], "sequence of 1 float32 tensor"),
        (OPTIONAL_SEQUENCE, [], "sequence of 0 float32 tensors"),
        (OPTIONAL_SEQUENCE, None, "absent"),
    ],
)
def test_run_reads_and_writes_the_message_that_a_port_calls_for(kind, value, listing):
    given = message_of(kind, value)
    result = run(kind, given, "--format", "pb")
    assert result.stdout == f"output_0.pb  y  {listing}\n", result.stderr
    written = type(given).FromString(Path("out/output_0.pb").read_bytes())
    assert written.name == "y"
    read = numpy_helper.to_optional if kind.HasField("optional_type") else numpy_helper.to_list
    np.testing.assert_equal(read(written), value)


@pytest.mark.parametrize(
    ("kind", "value", "what"),
    [
        (SEQUENCE, [ONE], "a sequence"),
        (OPTIONAL, None, "an absent value"),
        (WORDS, np.array(["a", "b\0"], object), NOT_TEXT),
        (WORDS, np.array([b"a", b"\xff"], object), NOT_TEXT),
        (type_of(SMALL[0]), all_codes(SMALL[0]), "float8e4m3fn"),
    ],
)
def test_what_npy_cannot_hold_points_to_pb(kind, value, what):
    result = run(kind, message_of(kind, value))
    assert result.returncode == 1
    assert f"cannot hold {what}; use --format pb" in result.stderr
    assert list(Path("out").iterdir()) == []


@pytest.mark.parametrize(
    ("kind", "message", "error"),
    [
        (SEQUENCE, numpy_helper.from_array(TWO), "x.pb: SequenceProto: "),
        (SEQUENCE, numpy_helper.from_array(np.float32(1)), "it is another message"),
        (OPTIONAL, numpy_helper.from_array(np.float32(1)), "it is another message"),
        (SEQUENCE, numpy_helper.from_list([[ONE]]), "does not hold dense tensors"),
        (SEQUENCE, numpy_helper.from_list([ONE, np.arange(2)]), "item 1 is not a float32"),
        (SEQUENCE, numpy_helper.from_list([np.arange(2)]), "int64"),
        (OPTIONAL, numpy_helper.from_optional([ONE]), "sequence"),
        (OPTIONAL_SEQUENCE, numpy_helper.from_optional(ONE), "sequence"),
        (TENSOR, numpy_helper.from_list([ONE]), "x.pb: TensorProto: "),
    ],
)
def test_a_file_of_the_wrong_kind_is_refused(kind, message, error):
    result = run(kind, message, "--format", "pb")
    assert result.returncode == 1
    assert error in result.stderr


def test_a_npy_file_serves_for_an_optional_tensor_but_not_for_a_sequence():
    np.save("x.npy", TWO)
    save_identity(OPTIONAL)
    command = ("run", "model.onnx", "--input", "x=x.npy", "--output-dir", "out")
    assert weft(*command).returncode == 0
    np.testing.assert_array_equal(np.load("out/output_0.npy"), TWO)
    save_identity(SEQUENCE)
    assert "give a sequence as a SequenceProto" in weft(*command).stderr


@pytest.mark.parametrize(
    ("kind", "found", "expected", "verdict"),
    [
        (SEQUENCE, [ONE, TWO], [ONE, TWO], "pass case"),
        (SEQUENCE, [ONE, TWO], [ONE], "got a sequence of length 2, expected 1"),
        (SEQUENCE, [ONE, TWO], [ONE, -TWO], "item 1: 1 of 2 numbers differ"),
        (OPTIONAL, None, None, "pass case"),
        (OPTIONAL, None, ONE, "got no value, expected a tensor"),
        (OPTIONAL_SEQUENCE, [], None, "got a sequence, expected no value"),
        (WORDS, np.array(["", "a\0b"], object), np.array(["", "a\0b"], object), "pass case"),
        (WORDS, np.array(["", "a\0b"], object), np.array(["", "a\0c"], object), "strings differ"),
        (WORDS, np.array(["", "b"], object), np.array(["a", "b"], object), 'got "", expected "a"'),
    ],
)
def test_verify_compares_them(kind, found, expected, verdict):
    assert verdict in verify(kind, found, expected)


@pytest.mark.parametrize("dtype", [*SMALL, np.dtype(ml_dtypes.bfloat16)], ids=str)
def test_verify_reads_small_types_as_numbers(dtype):
    codes = all_codes(dtype) if dtype.itemsize == 1 else np.array([1e-40, -3, np.inf], dtype)
    assert "pass case" in verify(type_of(dtype), codes, codes)
    for found, expected in zip(codes[[0, 1, -1]], codes[[-2, -1, 1]], strict=True):
        report = verify(type_of(dtype), np.array(found, dtype), np.array(expected, dtype))
        assert f"got {float(found):.9g}, expected {float(expected):.9g}" in report


@pytest.mark.parametrize(
    ("kind", "made_up"),
    [
        (SEQUENCE, "sequence of 1 float32 tensor"),
        (WORDS, "string [2]"),
        (helper.make_tensor_type_proto(TensorProto.INT4, [3]), "int4 [3]"),
        (OPTIONAL, None),
    ],
)
def test_bench_makes_up_all_but_optional_inputs(kind, made_up):
    save_identity(kind)
    result = weft("bench", "model.onnx", "--runs", 2)
    assert result.returncode == 0, result.stderr
    assert result.stderr == (f'weft: made up input "x": {made_up}\n' if made_up else "")


def test_inspect_shows_the_kind_of_a_port():
    save_identity(OPTIONAL_SEQUENCE)
    assert "x  optional sequence of float32 [n]\n" in weft("inspect", "model.onnx").stdout
    save_identity(SEQUENCE)
    (port,) = json.loads(weft("inspect", "model.onnx", "--json").stdout)["outputs"]
    assert (port["type"], port["is_sequence"], port["is_optional"]) == ("float32", True, False)


def run_npy(array):
    save_identity(type_of(STRING))
    np.save("x.npy", array)
    return weft("run", "model.onnx", "--input", "x=x.npy", "--output-dir", "out")


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("code", ["<U300", ">U200", "S"])
@pytest.mark.parametrize("shape", [(), (0, 2), (3, 7)])
def test_strings_pass_through_npy_files(shape, code, order):
    text = sample(STRING, shape).astype(str)
    stored = np.char.encode(text) if code == "S" else text
    result = run_npy(np.array(stored, code, order=order))
    assert result.returncode == 0, result.stderr
    np.testing.assert_array_equal(np.load("out/output_0.npy"), text, strict=True)


def test_a_npy_string_that_is_not_unicode_is_refused():
    assert "x.npy: string 1 is not valid Unicode" in run_npy(np.array(["😀", "\ud800"])).stderr
