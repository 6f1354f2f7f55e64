"""Operators that pick or place elements by index."""

import numpy as np
import pytest

from support.backends import each_backend
from support.nodes import ONE_OF_EACH_SIZE, REALS, Nodes, assert_refused, ints

pytestmark = each_backend

REDUCTIONS = {
    "none": lambda old, new: new,
    "add": np.add,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
}


def indices_below(nodes, size, shape):
    return nodes.integers(shape, nodes.pick([np.int32, np.int64]), -size, size - 1)


def element_indices(nodes, x, axis):
    """Indices for GatherElements and ScatterElements, and the place in `x` that each names."""
    shape = [int(nodes.random.integers(1, min(size, 9) + 1)) for size in x.shape]
    shape[axis] = nodes.pick([0, 1, 2, 7])
    indices = indices_below(nodes, x.shape[axis], shape)
    places = list(np.indices(shape))
    places[axis] = indices
    return indices, tuple(places)


def tuple_indices(nodes, x, batch_axes):
    """The same for GatherND and ScatterND."""
    depth = nodes.random.integers(1, x.ndim - batch_axes + 1)
    shape = [
        *x.shape[:batch_axes],
        *[nodes.pick([0, 1, 2, 3, 5]) for _ in range(nodes.pick([0, 1, 2]))],
    ]
    parts = [indices_below(nodes, size, shape) for size in x.shape[batch_axes : batch_axes + depth]]
    return np.stack(parts, -1).astype(np.int64), (*np.indices(shape)[:batch_axes], *parts)


@pytest.mark.parametrize("dtype", ONE_OF_EACH_SIZE, ids=str)
def test_gathers(flags, dtype):
    nodes = Nodes(f"gather {dtype}")
    for _ in range(30):
        x = nodes.integers(nodes.shape(1, empty=False), dtype, -99, 99)
        axis = nodes.axis(x.ndim)
        indices = indices_below(nodes, x.shape[axis], nodes.pick([[], [1], [0], [5], [2, 3]]))
        nodes.add("Gather", [x, indices], x.take(indices, axis), axis=axis)
        indices, places = element_indices(nodes, x, axis)
        nodes.add("GatherElements", [x, indices], x[places], axis=axis)
        batch_axes = int(nodes.random.integers(x.ndim))
        indices, places = tuple_indices(nodes, x, batch_axes)
        nodes.add("GatherND", [x, indices], x[places], batch_dims=batch_axes)
    nodes.add("GatherND", [x, np.zeros((2, 0), np.int64)], np.stack([x, x]))
    nodes.check(*flags)


def add_scatter(nodes, op, x, indices, places, reduction, **attributes):
    updates = nodes.integers(np.shape(x[places]), x.dtype)
    wanted = x.copy()
    for position in np.ndindex(places[0].shape):
        place = tuple(part[position] for part in places)
        with np.errstate(over="ignore"):
            wanted[place] = REDUCTIONS[reduction](wanted[place], updates[position])
    if reduction != "none":
        attributes["reduction"] = reduction
    nodes.add(op, [x, indices, updates], wanted, **attributes)


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_scatters_apply_repeated_indices_in_order(flags, reduction):
    nodes = Nodes(f"scatter {reduction}")
    numbers = ["float32", "float64", "float16", "int64", "int8"]
    for dtype in (ONE_OF_EACH_SIZE if reduction == "none" else numbers) * 6:
        x = nodes.integers(nodes.shape(1, empty=False), dtype)
        axis = nodes.axis(x.ndim)
        add_scatter(
            nodes, "ScatterElements", x, *element_indices(nodes, x, axis), reduction, axis=axis
        )
        add_scatter(nodes, "ScatterND", x, *tuple_indices(nodes, x, 0), reduction)
    nodes.check(*flags)


def test_scatter_of_opset_9(flags):
    nodes = Nodes("scatter", opset=9)
    for axis in (0, 1, 2):
        x = nodes.integers([3, 4, 5], np.float32)
        add_scatter(nodes, "Scatter", x, *element_indices(nodes, x, axis), "none", axis=axis)
    nodes.check(*flags)


def test_nonzero_and_compress(flags):
    nodes = Nodes("masks")
    for dtype in REALS * 3:
        x = nodes.values(nodes.shape(1), dtype)
        nodes.add("NonZero", [x], np.array(np.nonzero(x)))
        axis = nodes.pick([None, nodes.axis(x.ndim)])
        length = x.size if axis is None else x.shape[axis]
        mask = nodes.integers([nodes.pick([length, length // 2])], bool)
        nodes.add("Compress", [x, mask], np.compress(mask, x, axis), axis=axis)
    nodes.add("NonZero", [np.float32(3)], np.zeros((0, 1), np.int64))
    nodes.add("Compress", [ints(4, 5), np.array([False, True, False])], ints(5))
    nodes.check(*flags)


def test_one_hot_leaves_indices_out_of_range_off(flags):
    nodes = Nodes("one hot")
    for dtype in ONE_OF_EACH_SIZE * 4:
        index_type = nodes.pick([np.int64, np.int32, np.float32])
        indices = nodes.integers(nodes.shape(0, 3), index_type)
        depth = nodes.pick([1, 5, 12])
        axis = nodes.axis(indices.ndim + 1)
        values = np.array([0, 7]).astype(dtype)[:: nodes.pick([1, -1])]
        hot = np.where(indices < 0, indices + depth, indices)[..., None] == np.arange(depth)
        wanted = np.moveaxis(values[hot.astype(int)], -1, axis)
        nodes.add("OneHot", [indices, index_type(depth), values], wanted, axis=axis)
    nodes.check(*flags)


X = np.ones((2, 3), np.float32)
LOWEST = np.iinfo(np.int64).min


@pytest.mark.parametrize(
    ("message", "op", "inputs", "attributes"),
    [
        ("index 2 (element 1 of the indices) is out of range", "Gather", [X, ints(0, 2)], {}),
        ("index -4 (element 0", "Gather", [X[0], np.int32(-4)], {}),
        ("index 3 (element 0", "Gather", [X[0], ints(3)], {}),
        (f"index {LOWEST}", "Gather", [X[0], ints(LOWEST)], {}),
        ("out of range for axis 0", "Gather", [X[:0], ints(0)], {}),
        ("axis 0 is out of range for rank 0", "Gather", [X[0, 0], ints(0)], {}),
        ("rank 13", "Gather", [np.ones([1] * 7), np.zeros([1] * 7, np.int64)], {}),
        ("must be int32 or int64", "Gather", [X, X], {}),
        ("be no larger", "GatherElements", [X, np.zeros((1, 4), np.int64)], {}),
        ("index 3 (element 1", "GatherND", [X, ints(1, 3)], {}),
        ("do not fit data of shape [2,3]", "GatherND", [X, ints(0, 0, 0)], {}),
        ("do not fit", "GatherND", [X, np.int64(0)], {}),
        ("do not fit", "GatherND", [X, np.zeros((3, 1), np.int64)], {"batch_dims": 1}),
        ("index -3", "ScatterElements", [X, np.full((2, 3), -3), X], {}),
        ("shape [2,3], but the indices call for [3]", "ScatterND", [X, ints(0), X], {}),
        ('no reduction "mean"', "ScatterND", [X, ints(0), X[0]], {"reduction": "mean"}),
        ("true past the 2 positions", "Compress", [X, X[0] > 0], {"axis": 0}),
        ("negative", "OneHot", [ints(0), ints(-2), ints(0, 1)], {}),
        ("values has shape [1]", "OneHot", [ints(0), ints(2), ints(0)], {}),
    ],
)
def test_bad_nodes_are_refused(flags, message, op, inputs, attributes):
    assert_refused(message, op, inputs, flags=flags, **attributes)
