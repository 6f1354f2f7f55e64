"""The operators that are views, chained so that each meets the others' strides."""

import numpy as np
import pytest

from support.cli import WeftError, run_model
from support.graphs import assert_matches_peer, floats, parse


def random_view(generator, array):
    """An operator on `{x}`, its constant inputs, and numpy's result."""
    rank = array.ndim
    axis = int(generator.integers(-rank, rank))
    kind = generator.integers(7)
    if kind == 0:
        order = generator.permutation(rank)
        return f"Transpose<perm = {order.tolist()}>", [], array.transpose(order)
    if kind == 1:
        size = array.shape[axis]
        start, end = generator.integers(-size, size + 3, 2)
        step = generator.choice([-2, -1, 1, 2])
        if generator.random() < 0.8:
            start, end = (0, 2**63 - 1) if step > 0 else (-1, -(2**63))
        taken = np.arange(size)[start:end:step]
        return "Slice", [[start], [end], [axis], [step]], array.take(taken, axis)
    if kind == 2 and rank < 6:
        return "Unsqueeze", [[axis]], np.expand_dims(array, axis)
    if kind == 3 and rank > 1 and array.shape[axis] == 1:
        return "Squeeze", [[axis]], array.squeeze(axis)
    if kind == 4 and array.size < 500:
        shape = [3 if size == 1 else 1 for size in array.shape]
        return "Expand", [shape], array * np.ones(shape, array.dtype)
    if kind == 5:
        rows, columns = (int(np.prod(part)) for part in (array.shape[:axis], array.shape[axis:]))
        return f"Flatten<axis = {axis}>", [], array.reshape(rows, columns)
    shape = generator.permutation([*array.shape[:4], int(np.prod(array.shape[4:]))])
    return "Reshape<allowzero = 1>", [shape], array.reshape(shape)


@pytest.mark.parametrize("providers", ["cpu-blas", "relu"])
@pytest.mark.parametrize("seed", range(8))
def test_chains_of_views_equal_numpy(seed, providers):
    generator = np.random.default_rng(seed)
    x = floats(3, 1, 4, 5)
    nodes, weights, expected = [], {}, {}
    for chain in range(12):
        name, array = "x", x
        for link in range(6):
            op, lists, array = random_view(generator, array)
            names = [f"c{chain}_{link}_{i}" for i in range(len(lists))]
            weights.update(zip(names, map(np.int64, lists), strict=True))
            nodes.append(f"v{chain}_{link} = {op}({', '.join([name, *names])})")
            name = f"v{chain}_{link}"
        nodes.append(f"r{chain} = Relu({name})")
        expected |= {name: array, f"r{chain}": np.maximum(array, 0)}
    outputs = ", ".join(f"float[] {name}" for name in expected)
    model = parse(f"(float[] x) => ({outputs}) {{ {' '.join(nodes)} }}", **weights)
    found = run_model(model, {"x": x}, "--providers", providers)
    for got, wanted in zip(found, expected.values(), strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)


def test_old_opsets_have_their_lists_as_attributes():
    model = parse(
        """(float[4, 6] x) => (float[] a, float[] b, float[] c) {
            s = Slice<starts = [1, -5], ends = [99, 6], axes = [0, 1]>(x)
            u = Unsqueeze<axes = [0, 3]>(s)
            q = Squeeze<axes = [3]>(u)
            a, b = Split<axis = 2, split = [2, 3]>(q)
            c = Squeeze(u)
        }""",
        opset=9,
    )
    assert_matches_peer(model, {"x": floats(4, 6)})


def test_a_result_in_place_never_changes_what_a_view_still_shows():
    model = parse(
        """(float[4, 40] x) => (float[] y, float[] z) {
            s = Sin(x)
            top, bottom = Split<num_outputs = 2>(s)
            n = Neg(top)
            t = Transpose(s)
            m = Neg(s)
            y = Add(n, bottom)
            back = Transpose(m)
            z = Sub(back, t)
        }"""
    )
    assert_matches_peer(model, {"x": floats(4, 40)})


@pytest.mark.parametrize(
    ("node", "argument", "message"),
    [
        ("y = Reshape(x, a)", [4, -1], r"cannot reshape \[2,3\] to \[4,-1\]"),
        ("y = Reshape(x, a)", [-1, -1], "negative size"),
        ("y = Reshape(x, a)", [2**40, 2**40], "too large"),
        ("y = Reshape(x, a)", [1] * 11 + [2, 3], "rank 13, but the limit is 12"),
        ("y = Reshape(x, a)", np.float32([6]), "shape is float32, but must be int64"),
        ("y = Expand(x, a)", [2, 2], r"cannot expand \[2,3\] to \[2,2\]"),
        ("y = Expand(x, a)", [2**62, 2, 3], "too large"),
        ("y = Squeeze(x, a)", [1], r"axis 1 of \[2,3\] is not of size 1"),
        ("y = Unsqueeze(x, a)", [0, -4], "axis 0 is named twice"),
        ("y = Unsqueeze(x, a)", [3], "axis 3 is out of range for rank 3"),
        ("y = Slice(x, a, a, a, a)", [0], r"steps\[0\] is 0"),
        ("y = Slice(x, a)", [0], "it has no ends"),
        ("y = Transpose<perm = [0]>(x)", [0], "perm has 1 axes"),
        ("y, z = Split(x, a)", [1, 2], "do not add up to axis 0"),
        ("y, z = Split<axis = 1>(x)", [0], "do not add up to axis 1"),
    ],
)
def test_a_wrong_argument_names_its_cause(node, argument, message):
    model = parse(f"(float[2, 3] x) => (float[] y) {{ {node} }}", a=argument)
    with pytest.raises(WeftError, match=message):
        run_model(model, {"x": floats(2, 3)})
