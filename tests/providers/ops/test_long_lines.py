"""Sizes at which a GPU needs several blocks, and several passes, for one line."""

import numpy as np

from support.backends import each_backend
from support.nodes import Nodes, ints

pytestmark = each_backend


def test_reductions_along_and_across_long_axes(flags):
    nodes = Nodes("long reductions")
    for shape, axis in (([3, 9001], 1), ([1300, 37], 0), ([2, 520, 9], 1), ([700, 3], 1)):
        x = nodes.integers(shape, nodes.pick([np.float32, np.int32]), -999, 999)
        nodes.add("ReduceSum", [x, ints(axis)], x.sum(axis, x.dtype), keepdims=0)
        nodes.add("ReduceMin", [x, ints(axis)], x.min(axis), keepdims=0)
        nodes.add("ArgMax", [x], x.argmax(axis), axis=axis, keepdims=0)
        last = shape[axis] - 1 - np.flip(x, axis).argmin(axis)
        nodes.add("ArgMin", [x], last, axis=axis, keepdims=0, select_last_index=1)
        totals = x.cumsum(axis, x.dtype)
        nodes.add("CumSum", [x, ints(axis)], totals)
        after = x.sum(axis, x.dtype, keepdims=True) - totals
        nodes.add("CumSum", [x, ints(axis)], after, exclusive=1, reverse=1)
    nodes.check(*flags)


def test_top_k_on_each_side_of_a_chunk(flags):
    nodes = Nodes("chunks")
    for length, k in ((1024, 1024), (1025, 1), (2049, 257), (4100, 256), (3000, 1030)):
        x = nodes.integers([2, length], np.float32, -200, 200)
        order = np.argsort(-x, 1, kind="stable")[:, :k]
        nodes.add("TopK", [x, ints(k)], [np.take_along_axis(x, order, 1), order])
    nodes.check(*flags)


def test_thousands_of_updates_to_a_few_places_apply_in_order(flags):
    nodes = Nodes("many updates")
    x = np.zeros((50, 3), np.float32)
    rows = nodes.integers([2500], np.int64, -50, 49)
    updates = nodes.random.normal(size=(2500, 3)).astype(np.float32)
    last, sums = x.copy(), x.copy()
    for row, update in zip(rows, updates, strict=True):
        last[row] = update
        sums[row] += update
    nodes.add("ScatterND", [x, rows[:, None], updates], last)
    nodes.add("ScatterND", [x, rows[:, None], updates], sums, reduction="add")
    nodes.check(*flags)


def test_subsets_of_long_inputs(flags):
    nodes = Nodes("long subsets")
    x = nodes.integers([4500], np.int64, -700, 700)
    nodes.add("Unique", [x], list(np.unique(x, True, True, True)))
    pairs = (x % 40).reshape(-1, 2)
    nodes.add("Unique", [pairs], np.unique(pairs, axis=0), axis=0)
    nodes.add("NonZero", [(x > 0).reshape(9, 5, 100)], np.argwhere((x > 0).reshape(9, 5, 100)).T)
    nodes.add("Compress", [x, x % 3 == 0], x[x % 3 == 0])
    nodes.check(*flags)


def test_more_inputs_than_one_launch_takes(flags):
    nodes = Nodes("many inputs")
    for count in (8, 9, 15, 16):
        arrays = [nodes.values([3, nodes.pick([1, 5])], np.float16) for _ in range(count)]
        with np.errstate(invalid="ignore"):
            nodes.add("Sum", arrays, sum(arrays))
            nodes.add("Mean", arrays, sum(arrays) / np.float16(count))
    nodes.check(*flags)
