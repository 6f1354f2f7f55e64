"""The operators on bits, against numpy."""

import numpy as np
import pytest
from onnx import helper

from support.nodes import SIGNED, UNSIGNED, Nodes, assert_refused


@pytest.mark.parametrize("dtype", SIGNED + UNSIGNED, ids=str)
def test_bitwise_operators_broadcast(dtype):
    nodes = Nodes(str(dtype))
    for name in ["And", "Or", "Xor"] * 4:
        shape = nodes.shape()
        a, b = (nodes.values(nodes.broadcastable(shape), dtype) for _ in range(2))
        nodes.add(f"Bitwise{name}", [a, b], getattr(np, f"bitwise_{name.lower()}")(a, b))
        nodes.add("BitwiseNot", [a], ~a)
    nodes.check()


@pytest.mark.parametrize("dtype", UNSIGNED, ids=str)
def test_a_shift_by_the_width_or_more_gives_zero(dtype):
    nodes = Nodes(str(dtype))
    x, steps = nodes.values([5, 1], dtype), np.arange(70, dtype=dtype)
    nodes.add("BitShift", [x, steps], x << steps, direction="LEFT")
    nodes.add("BitShift", [x, steps], x >> steps, direction="RIGHT")
    nodes.check()


def test_bit_cast_keeps_the_bits():
    nodes = Nodes("cast", 26)
    for source, target in (("f4", "i4"), ("f2", "u2"), ("f8", "u8"), ("i1", "u1")):
        x = nodes.values(nodes.shape(), source)
        nodes.add(
            "BitCast", [x], x.view(target), to=helper.np_dtype_to_tensor_dtype(np.dtype(target))
        )
    nodes.check()
    assert_refused("float32 cannot be read as int64", "BitCast", [np.float32(1)], 26, to=7)
