"""What the tests of the Python package share."""

from typing import Any

import ml_dtypes
import numpy as np
import onnx
from onnx import helper

import weft
from support.graphs import parse

DEVICE = "fake-device"

NUMPY_TYPES = [
    np.dtype(name)
    for name in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()  # noqa: SIM905
]

# By ONNX's own table, from bfloat16 on.
SMALL_TYPES = [helper.tensor_dtype_to_np_dtype(number) for number in range(16, 27)]
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)

# Takes minutes, unless it is stopped or `trips` is small.
COUNTING = """(int64 trips) => (int64 total) {
    one = Constant<value = int64 {1}>()
    zero = Constant<value = int64 {0}>()
    total = Loop(trips, , zero) <body = body (int64 i, bool go, int64 sum) => (bool on, int64 up) {
        on = Identity(go)
        up = Add(sum, one)
    }>
}"""
MANY_TRIPS = 2_000_000_000


def session_of(text: str, providers: Any = None, **weights: Any) -> weft.InferenceSession:
    return weft.InferenceSession(parse(text, **weights).SerializeToString(), providers=providers)


def identity_model(dtype: Any) -> bytes:
    """From `x` to `y`, of any shape."""
    number = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    x, y = (helper.make_tensor_value_info(name, number, None) for name in "xy")
    graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "identity", [x], [y])
    model: onnx.ModelProto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 25)])
    return model.SerializeToString()


def address(array: np.ndarray) -> int:
    return array.ctypes.data


def assert_same(found: Any, expected: Any) -> None:
    """Equal in type, shape and elements."""
    assert isinstance(found, np.ndarray)
    np.testing.assert_array_equal(found, expected, strict=True)
