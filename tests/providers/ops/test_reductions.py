"""Operators that work along axes: reductions, running totals and selection."""

import numpy as np
import pytest

from support.backends import each_backend
from support.nodes import FLOATS, NUMBERS, REALS, Nodes, assert_refused, ints

pytestmark = [each_backend, pytest.mark.filterwarnings("ignore::RuntimeWarning")]


def limits_of(dtype):
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (-np.inf, np.inf) if dtype.kind == "f" else (False, True)


def mean(x, **where):
    total = np.sum(x, **where)
    return total / np.sum(np.ones_like(x), **where) if x.size or x.dtype.kind == "f" else total


EXACT = {
    "ReduceSum": np.sum,
    "ReduceMean": mean,
    "ReduceSumSquare": lambda x, **where: np.sum(x * x, **where),
    "ReduceL1": lambda x, **where: np.sum(np.abs(x), **where),
    "ReduceL2": lambda x, **where: np.sqrt(np.sum(x * x, **where)),
    "ReduceMax": lambda x, **where: np.max(x, initial=limits_of(x.dtype)[0], **where),
    "ReduceMin": lambda x, **where: np.min(x, initial=limits_of(x.dtype)[1], **where),
}


def add_reduction(nodes, op, function, x, wide=None, tolerance=0):
    """Reduces `x` over random axes, named in the way that the opset has it."""
    axes = [axis for axis in range(x.ndim) if nodes.random.random() < 0.5]
    axes = [nodes.pick([axis, axis - x.ndim]) for axis in nodes.random.permutation(axes).tolist()]
    attributes = {"keepdims": nodes.pick([0, 1])}
    inputs = [x]
    if nodes.opset >= (13 if op == "ReduceSum" else 18):
        attributes["noop_with_empty_axes"] = nodes.pick([0, 1])
        inputs += [ints(*axes)] if axes else nodes.pick([[], [ints()]])
    elif axes:
        attributes["axes"] = axes
    chosen = tuple(axes) if axes or attributes.get("noop_with_empty_axes") else None
    wanted = function(x.astype(wide or x.dtype), axis=chosen, keepdims=bool(attributes["keepdims"]))
    nodes.add(op, inputs, np.asarray(wanted).astype(x.dtype), tolerance, tolerance, **attributes)


@pytest.mark.parametrize("opset", [7, 13, 18])
def test_reductions_of_small_integers_are_exact(flags, opset):
    nodes = Nodes(f"reduce {opset}", opset)
    for dtype in ["float32"] * 14 + ["float64", "int64", "int32", "uint64"] * 2:
        for op, function in EXACT.items():
            add_reduction(nodes, op, function, nodes.integers(nodes.shape(0, 5), dtype))
    nodes.check(*flags)


def test_extremes_products_and_logarithms(flags):
    nodes = Nodes("more reductions")
    for dtype in REALS * 3:
        for op in ("ReduceMax", "ReduceMin"):
            add_reduction(nodes, op, EXACT[op], nodes.values(nodes.shape(), dtype))
    for dtype in ["int64", "int32", "uint64"] * 4:
        add_reduction(nodes, "ReduceProd", np.prod, nodes.values(nodes.shape(), dtype) | 1)
    for dtype in FLOATS * 10:
        tolerance = 4 * np.finfo(dtype).eps
        signs = nodes.integers(nodes.shape(), dtype, 0, 1) * 2 - 1
        add_reduction(nodes, "ReduceProd", np.prod, np.asarray(signs))
        x = nodes.random.uniform(1, 2, nodes.shape()).astype(dtype)
        add_reduction(nodes, "ReduceLogSum", log_sum, x, np.longdouble, tolerance)
        x = nodes.random.normal(nodes.pick([0, 1000, -1000]), 5, nodes.shape()).astype(dtype)
        add_reduction(nodes, "ReduceLogSumExp", log_sum_exp, x, np.longdouble, tolerance)
    nodes.check(*flags)


def log_sum(x, **where):
    return np.log(np.sum(x, **where))


def log_sum_exp(x, **where):
    top = np.max(x, initial=-np.inf, axis=where["axis"], keepdims=True)
    logarithm = log_sum(np.exp(x - top), **where)
    return logarithm + np.reshape(top, np.shape(logarithm))


def test_log_sum_exp_of_infinities(flags):
    nodes = Nodes("infinities")
    for length in (3, 40):
        x = np.full((4, length), -np.inf, np.float32)
        x[1:, 1] = [2, np.inf, np.nan]
        nodes.add("ReduceLogSumExp", [x, ints(1)], x[:, 1], keepdims=0)
    nodes.check(*flags)


def test_long_float_sums_keep_their_precision(flags):
    nodes = Nodes("long sums")
    x = nodes.random.uniform(0, 1, (300_000, 2)).astype(np.float32)
    exact = x.astype(np.float64)
    nodes.add("ReduceSum", [x, ints(0)], exact.sum(0).astype(np.float32), 1e-6, keepdims=0)
    nodes.add("ReduceSum", [x], np.float32(exact.sum()), 1e-6, keepdims=0)
    nodes.add("ReduceL2", [x], np.float32(np.linalg.norm(exact)), 1e-6, keepdims=0)
    nodes.check(*flags)


def test_running_totals(flags):
    nodes = Nodes("cumulative", opset=26)
    for dtype in ["float32", "float64", "int32", "int64", "uint64"] * 8:
        x = nodes.integers(nodes.shape(1), dtype)
        for op, function, start in (("CumSum", np.cumsum, 0), ("CumProd", np.cumprod, 1)):
            x = np.where(x < 0, -1, 1).astype(dtype) if op == "CumProd" and "f" in dtype else x
            axis = nodes.axis(x.ndim)
            exclusive, reverse = nodes.pick([0, 1]), nodes.pick([0, 1])
            lanes = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1]
            if exclusive:
                lanes = np.concatenate([np.full_like(lanes[:1], start), lanes[:-1]])
            wanted = np.moveaxis(function(lanes, 0, dtype)[:: -1 if reverse else 1], 0, axis)
            axis_input = nodes.pick([np.int32(axis), ints(axis)])
            nodes.add(op, [x, axis_input], wanted, exclusive=exclusive, reverse=reverse)
    nodes.check(*flags)


def test_arg_max_and_min_break_ties_and_find_nan_like_numpy(flags):
    nodes = Nodes("arg")
    for dtype in NUMBERS * 2 + FLOATS[:1] * 20:
        for op, function in (("ArgMax", np.argmax), ("ArgMin", np.argmin)):
            x = nodes.pick([nodes.values, nodes.integers])(nodes.shape(1, empty=False), dtype)
            axis, last, keep = nodes.axis(x.ndim), nodes.pick([0, 1]), nodes.pick([0, 1])
            wanted = function(np.flip(x, axis) if last else x, axis, keepdims=bool(keep))
            wanted = x.shape[axis] - 1 - wanted if last else wanted
            nodes.add(op, [x], wanted, axis=axis, keepdims=keep, select_last_index=last)
    x = nodes.random.normal(size=(4, 1000)).astype(np.float32)
    x[1, 500] = x[1, 900] = x[2, 0] = x[3, 999] = np.nan
    for _ in range(3):
        nodes.add("ArgMax", [x], x.argmax(1), axis=1, keepdims=0)
        nodes.add("ArgMin", [x], x.argmin(1), axis=1, keepdims=0)
    nodes.check(*flags)


def top_k(x, k, axis, largest):
    """Ranks count NaN as the largest value, and the sort is stable."""
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    order = np.argsort(-ranks if largest else ranks, axis, kind="stable").take(range(k), axis)
    return [np.take_along_axis(x, order, axis), order]


@pytest.mark.parametrize("opset", [9, 10, 11])
def test_top_k_prefers_the_lower_index(flags, opset):
    nodes = Nodes(f"top k {opset}", opset)
    for dtype in (NUMBERS if opset >= 11 else FLOATS) * 3 + FLOATS[:1] * 20:
        x = nodes.pick([nodes.values, nodes.integers])(nodes.shape(1), dtype)
        axis = nodes.axis(x.ndim)
        k = int(nodes.random.integers(x.shape[axis] + 1))
        attributes = {"largest": nodes.pick([0, 1])} if opset >= 11 else {}
        wanted = top_k(x, k, axis, attributes.get("largest", 1))
        wanted = nodes.pick([wanted, wanted, [wanted[0], None], [None, wanted[1]]])
        if opset < 10:
            nodes.add("TopK", [x], wanted, axis=axis, k=k)
        else:
            nodes.add("TopK", [x, ints(k)], wanted, axis=axis, **attributes)
    nodes.check(*flags)


def test_top_k_of_a_vocabulary(flags):
    nodes = Nodes("vocabulary")
    x = nodes.random.normal(size=(5, 5003)).astype(np.float32)
    x[1] = np.sort(x[1])
    x[2, :4990] = -np.inf
    x[3] = np.round(x[3])
    x[4, [3, 2000, 5002]] = np.nan
    for k in (1, 2, 5, 32, 50, 5003):
        for largest in (0, 1, 1):
            nodes.add("TopK", [x, ints(k)], top_k(x, k, 1, largest), largest=largest)
    nodes.check(*flags)


def test_unique(flags):
    nodes = Nodes("unique")
    for dtype in REALS * 5:
        x = nodes.integers(nodes.shape(1, 3, empty=False), dtype, -1, nodes.pick([1, 20]))
        axis = nodes.pick([None, nodes.axis(x.ndim)])
        if axis is None and dtype.kind == "f":
            x = nodes.values(x.shape, dtype)
        values, firsts, inverse, counts = np.unique(x, True, True, True, axis)
        in_order = nodes.pick([0, 1])
        order = np.arange(len(firsts)) if in_order else np.argsort(firsts)
        wanted = [
            values.take(order, axis),
            firsts[order],
            np.argsort(order)[inverse.ravel()],
            counts[order],
        ]
        wanted[nodes.pick([0, 1, 2, 3])] = None
        nodes.add("Unique", [x], wanted, sorted=in_order, axis=axis)
    nodes.add("Unique", [ints()], [ints()] * 4)
    nodes.add(
        "Unique", [np.ones((3, 0))], [np.ones((1, 0)), ints(0), ints(0, 0, 0), ints(3)], axis=0
    )
    nodes.check(*flags)


X = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("message", "op", "inputs", "attributes"),
    [
        ("axis 2 is out of range for rank 2", "ReduceSum", [X, ints(2)], {}),
        ("axis -3 is out of range", "ReduceMax", [X], {"axes": [-3], "opset": 11}),
        ("input 0 is bool", "ReduceSum", [X > 0], {}),
        ("axis 5 is out of range", "CumSum", [X, ints(5)], {}),
        ("axis has shape [0]", "CumSum", [X, ints()], {}),
        ("no element to choose", "ArgMax", [X[:, :0]], {"axis": 1}),
        ("k is 4, but must be from 0 to 3", "TopK", [X, ints(4)], {"outputs": 2}),
        ("k is -1", "TopK", [X, ints(-1)], {"outputs": 2}),
        ("k has shape [0]", "TopK", [X, ints()], {"outputs": 2}),
        ("axis 2 is out of range", "Unique", [X], {"axis": 2}),
    ],
)
def test_bad_nodes_are_refused(flags, message, op, inputs, attributes):
    assert_refused(message, op, inputs, flags=flags, **attributes)
