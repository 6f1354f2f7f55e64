"""`weft verify` passes what is right, and nothing else."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support.cli import weft
from support.graphs import parse

BFLOAT16 = helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)


def save_case(name, model, *data_sets):
    Path(name).mkdir()
    onnx.save(model, f"{name}/model.onnx")
    for number, (inputs, outputs) in enumerate(data_sets):
        folder = Path(name, f"test_data_set_{number}")
        folder.mkdir()
        for kind, arrays in (("input", inputs), ("output", outputs)):
            for index, array in enumerate(arrays):
                onnx.save_tensor(numpy_helper.from_array(array), folder / f"{kind}_{index}.pb")


def verify_identity(found, expected, *flags):
    model = parse("(float[n] x) => (float[n] y) { y = Identity(x) }")
    for port in (*model.graph.input, *model.graph.output):
        port.type.tensor_type.elem_type = helper.np_dtype_to_tensor_dtype(found.dtype)
    save_case("case", model, ([found], [expected]))
    return weft("verify", "case", *flags)


@pytest.mark.parametrize(
    ("dtype", "found", "expected", "flags", "verdict"),
    [
        ("f4", 1000.9, 1000, [], "pass"),
        ("f4", 1001.1, 1000, [], "fail"),
        ("f4", 1001.1, 1000, ["--rtol", "1e-2"], "pass"),
        ("f8", 9e-8, 0, [], "pass"),
        ("f8", 2e-7, 0, [], "fail"),
        ("f8", 2e-7, 0, ["--atol", "1e-6"], "pass"),
        ("f4", np.nan, np.nan, [], "pass"),
        ("f4", np.nan, 1, [], "fail"),
        ("f4", 1, np.nan, [], "fail"),
        ("f4", np.inf, np.inf, [], "pass"),
        ("f4", -np.inf, np.inf, [], "fail"),
        ("f4", 1, np.inf, [], "fail"),
        ("f2", 1025, 1024, [], "pass"),
        ("f2", 1026, 1024, [], "fail"),
        ("f2", -3e-7, 3e-7, [], "fail"),
        ("f2", np.nan, np.inf, [], "fail"),
        (BFLOAT16, 130, 128, [], "pass"),
        (BFLOAT16, 131, 128, [], "fail"),
        (BFLOAT16, 130, 128, ["--rtol", "1e-3"], "fail"),
        ("c8", 1 + 2j, 1 + 3j, [], "fail"),
        ("i8", 2**60 + 1, 2**60, [], "fail"),
        ("i8", 2**60, 2**60, [], "pass"),
        ("?", True, False, [], "fail"),
    ],
)
def test_tolerance(dtype, found, expected, flags, verdict):
    result = verify_identity(np.array([0, found], dtype), np.array([0, expected], dtype), *flags)
    assert result.stdout.startswith(f"{verdict} case")
    assert (": 1 of " in result.stdout and "at [1]" in result.stdout) == (verdict == "fail")
    assert result.returncode == (verdict == "fail")


@pytest.mark.parametrize(
    ("expected", "text"),
    [(np.ones(2, "f8"), "float64 [2]"), (np.ones((1, 2), "f4"), "float32 [1,2]")],
)
def test_type_and_shape_count(expected, text):
    assert f"got float32 [2], expected {text}" in verify_identity(np.ones(2, "f4"), expected).stdout


def test_one_line_a_case_and_a_count():
    model, x = onnx.load("model.onnx"), np.load("x.npy")
    right = ([x], [x.clip(0), -x])
    save_case("good", model, right, right)
    save_case("later", model, right, ([x], [x.clip(0), x]))
    save_case("no-data", model)
    save_case("no-outputs", model, ([x], []))
    save_case("no-inputs", model, right, ([], right[1]))
    text = "(float[n, 3] x) => (float[n, 3] y) { a = test.Warp(x) y = test.Woof(a) }"
    save_case("strange", parse(text), ([x], [x]))

    result = weft(
        "verify", "good", "later", "no-data", "no-outputs", "no-inputs", "strange", "absent"
    )
    starts = [
        "pass good",
        'fail later: test_data_set_1: output "z": 5 of 6 numbers differ; at [0,0] got 1,',
        "fail no-data: there is no test_data_set_N",
        "fail no-outputs: test_data_set_0: it has 0 output files",
        "fail no-inputs: test_data_set_1: it has 0 input files",
        "unsupported strange: ",
        "fail absent: ",
        "1 passed, 5 failed, 1 unsupported",
    ]
    for line, start in zip(result.stdout.splitlines(), starts, strict=True):
        assert line.startswith(start)
    assert result.returncode == 1
    assert weft("verify", "good", "strange").returncode == 1


def test_inputs_with_defaults_take_no_file_unless_there_is_one():
    w, x = np.float32([10, 20]), np.float32([1, 2])
    model = parse("(float[2] w, float[2] x) => (float[2] y) { y = Sub(w, x) }", w=w)
    save_case("case", model, ([x], [w - x]), ([3 * w, x], [3 * w - x]))
    assert weft("verify", "case").stdout == "pass case\n1 passed, 0 failed, 0 unsupported\n"
