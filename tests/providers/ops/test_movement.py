"""Operators that copy, join, pad or make tensors, for elements of every size."""

import numpy as np
import pytest
from onnx import numpy_helper

from support.backends import each_backend
from support.nodes import ONE_OF_EACH_SIZE, Nodes, assert_refused, ints

pytestmark = each_backend

each_size = pytest.mark.parametrize("dtype", ONE_OF_EACH_SIZE, ids=str)


def test_transposes_of_every_remainder_become_dense(flags):
    nodes = Nodes("dense")
    for dtype in ONE_OF_EACH_SIZE + [np.float32] * 4:
        for _ in range(8):
            shape = [nodes.pick([1, 3, 4, 15, 16, 20, 37]) for _ in range(nodes.pick([2, 3]))]
            x = nodes.integers(shape, dtype, -999, 999)
            order = nodes.random.permutation(x.ndim).tolist()
            nodes.add("Transpose", [x], x.transpose(order), perm=order)
    nodes.check(*flags)


@each_size
def test_concat_and_tile(flags, dtype):
    nodes = Nodes(f"concat {dtype}")
    for _ in range(20):
        shape = nodes.shape(1)
        axis = nodes.axis(len(shape))
        parts = []
        for _ in range(nodes.pick([1, 2, 3])):
            shape[axis] = nodes.pick([0, 1, 1, 2, 5])
            parts.append(nodes.integers(shape, dtype))
        nodes.add("Concat", parts, np.concatenate(parts, axis), axis=axis)
        x = nodes.integers(nodes.shape(0, 3), dtype)
        repeats = [nodes.pick([0, 1, 1, 1, 2, 2, 3]) for _ in x.shape]
        nodes.add("Tile", [x, ints(*repeats)], np.tile(x, repeats))
    parts = [nodes.integers([2], dtype) for _ in range(40)]
    nodes.add("Concat", parts, np.concatenate(parts), axis=0)
    nodes.check(*flags)


def test_concat_ignores_the_shape_of_an_empty_input(flags):
    nodes = Nodes("empty cache")
    x = nodes.integers([2, 3, 4], np.float32)
    nodes.add_like_onnxruntime("Concat", [np.ones((1, 0, 4), np.float32), x], axis=1)
    nodes.add("Concat", [x, np.ones(0, np.float32)], x, axis=2)
    nodes.check(*flags)


def pad(x, pads, mode, value=0):
    """numpy's, after cropping by the negative pads."""
    kept = [slice(max(-a, 0), size + min(b, 0)) for size, (a, b) in zip(x.shape, pads, strict=True)]
    options = {"constant_values": value} if mode == "constant" else {}
    return np.pad(x[tuple(kept)], np.maximum(pads, 0), mode, **options)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_pad_wider_than_the_input_and_cropping(flags, mode):
    nodes = Nodes(f"pad {mode}")
    for dtype in ONE_OF_EACH_SIZE * 10:
        x = nodes.integers(nodes.shape(1, 3, empty=mode == "constant"), dtype, -99, 99)
        axes = nodes.random.permutation(x.ndim)[: nodes.random.integers(1, x.ndim + 1)]
        pads = np.zeros((x.ndim, 2), np.int64)
        for axis in axes:
            widths = [0, 1, 2, 3, 11] + [-1] * (x.shape[axis] > 2)
            pads[axis] = nodes.pick(widths), nodes.pick(widths)
        value = nodes.pick([None, nodes.integers([], dtype)])
        wanted = pad(x, pads, mode, 0 if value is None else value)
        nodes.add("Pad", [x, pads.T.ravel(), value], wanted, mode=mode)
        nodes.add("Pad", [x, pads[axes].T.ravel(), value, axes - x.ndim], wanted, mode=mode)
    nodes.check(*flags)


def test_pad_may_crop_more_than_there_is(flags):
    nodes = Nodes("crop")
    nodes.add("Pad", [ints(1, 2, 3), ints(-5, 4), np.int64(7)], ints(7, 7))
    nodes.add("Pad", [ints(1, 2, 3), ints(-1, -2)], ints())
    nodes.add("Pad", [np.int64(4), ints()], np.int64(4))
    nodes.check(*flags)


def test_pad_with_attributes(flags):
    nodes = Nodes("old pad", opset=10)
    x = nodes.integers([4, 5], np.float32)
    nodes.add_like_onnxruntime("Pad", [x], pads=[1, -1, 0, 2], value=1.5)
    nodes.add_like_onnxruntime("Pad", [x.astype(np.float64)], pads=[1, 0, 0, 2], value=-2.0)
    for mode in ("constant", "edge", "reflect"):
        nodes.add_like_onnxruntime("Pad", [x], pads=[2, -1, 1, 3], mode=mode)
    nodes.check(*flags)


@each_size
def test_trilu_and_reverse_sequence(flags, dtype):
    nodes = Nodes(f"trilu {dtype}")
    for _ in range(12):
        x = nodes.integers(nodes.shape(2), dtype, 1, 99)
        k = nodes.pick([0, 1, -1, 3, -4, 2**63 - 1, -(2**63)])
        nodes.add("Trilu", [x], np.triu(x))
        nodes.add("Trilu", [x, np.int64(k)], np.triu(x, np.clip(k, -999, 999)))
        nodes.add("Trilu", [x, np.int64(k)], np.tril(x, np.clip(k, -999, 999)), upper=0)

        batch = nodes.pick([0, 1])
        lengths = nodes.integers([x.shape[batch]], np.int64, 0, x.shape[1 - batch])
        wanted = x.copy()
        for row, length in zip(np.moveaxis(wanted, batch, 0), lengths, strict=True):
            row[:length] = row[:length][::-1].copy()
        nodes.add("ReverseSequence", [x, lengths], wanted, batch_axis=batch, time_axis=1 - batch)
    nodes.check(*flags)


def test_constant_of_shape(flags):
    nodes = Nodes("fill")
    for dtype in ONE_OF_EACH_SIZE[:-1] * 4:
        shape = nodes.shape()
        value = nodes.integers([1], dtype)
        attribute = numpy_helper.from_array(value)
        nodes.add("ConstantOfShape", [ints(*shape)], np.full(shape, value[0]), value=attribute)
        nodes.add("ConstantOfShape", [ints(*shape)], np.zeros(shape, np.float32))
    nodes.check(*flags)


def test_range(flags):
    nodes = Nodes("range")
    for dtype in (np.int64, np.int32, np.int16, np.float32, np.float64):
        for bounds in ((0, 700, 1), (3, 10, 4), (10, 3, -3), (5, 5, 1), (5, 0, 1), (0, 5, -1)):
            nodes.add("Range", [dtype(value) for value in bounds], np.arange(*bounds, dtype=dtype))
    for bounds in ((0, 1, 0.1), (1, -2, -0.3), (0, 0.3, 0.1)):
        nodes.add_like_onnxruntime("Range", [np.float32(value) for value in bounds], 1e-6, 1e-6)
    for bounds in ((-(2**63), 2**63 - 1, 2**62), (2**63 - 1, -(2**63), -(2**63))):
        nodes.add("Range", [np.int64(value) for value in bounds], ints(*range(*bounds)))
    nodes.check(*flags)


X = np.ones((2, 3), np.float32)
HUGE = 2**63 - 1
ZERO, ONE = np.float32(0), np.float32(1)


@pytest.mark.parametrize(
    ("message", "op", "inputs", "attributes"),
    [
        ("[2,3] and [3,2] (input 1) may differ only on axis 0", "Concat", [X, X.T], {"axis": 0}),
        ("may differ only", "Concat", [X, X[0]], {"axis": 1}),
        ("may differ only", "Concat", [X, X[:0]], {"axis": 1}),
        ("axis 2 is out of range", "Concat", [X, X], {"axis": 2}),
        ("lacks the attribute axis", "Concat", [X, X], {}),
        ("input 1 is int64, but must be float32", "Concat", [X[0], ints(1)], {"axis": 0}),
        ("repeats[1] is -1", "Tile", [X, ints(1, -1)], {}),
        ("too large", "Tile", [X, ints(HUGE, 1)], {}),
        ("too large", "Tile", [X, ints(2**40, 2**40)], {}),
        ("1 repeats, but the input has rank 2", "Tile", [X, ints(1)], {}),
        ("3 pads, but 2 axes need 4", "Pad", [X, ints(1, 1, 1)], {}),
        ("no valid size for axis 0", "Pad", [X, ints(-3, 0, 0, 0)], {}),
        ("no valid size for axis 1", "Pad", [X, ints(0, HUGE, 0, HUGE)], {}),
        ("needs an element on axis 0", "Pad", [X[:0], ints(1, 0, 0, 0)], {"mode": "edge"}),
        ('mode is "mirror"', "Pad", [X, ints(0, 0, 0, 0)], {"mode": "mirror"}),
        ("must have rank 2 or more", "Trilu", [X[0]], {}),
        ("sequence_lens[1] is 3, but the input has 2", "ReverseSequence", [X, ints(0, 3, 1)], {}),
        ("sequence_lens has shape [2]", "ReverseSequence", [X, ints(1, 1)], {}),
        ("negative", "ConstantOfShape", [ints(2, -1)], {}),
        ("rank 13", "ConstantOfShape", [ints(*[1] * 13)], {}),
        ("in steps of 0", "Range", [np.int64(0), np.int64(5), np.int64(0)], {}),
        ("in steps of 0", "Range", [ONE, ZERO, ZERO], {}),
        ("from 0 to nan", "Range", [ZERO, np.float32(np.nan), ONE], {}),
        ("too long", "Range", [np.int64(-HUGE), np.int64(HUGE), np.int64(1)], {}),
    ],
)
def test_bad_nodes_are_refused(flags, message, op, inputs, attributes):
    assert_refused(message, op, inputs, flags=flags, **attributes)
