"""The `inner_values` key, and `weft run --inner-value`."""

import random

import numpy as np
import pytest

from support.cli import WeftError, run_model
from support.graphs import floats, graphs_in, parse, peer_outputs, placed_nodes
from support.random_graphs import random_model

X = floats(2, 4)
W = floats(4, 3)
B = floats(3)

LAYER = """(float[2, 4] x) => (float[2, 3] y) {
    doubled = Add(w, w)
    same = Identity(x)
    product = MatMul(same, doubled)
    biased = Add(product, b)
    active = Relu(biased)
    first = Neg(active)
    second = Neg(active)
    sum = Add(first, second)
    y = Tanh(sum)
    unused = Abs(x)
    turned = Transpose(x)
}"""

BRANCHES = """(float[2, 4] x, bool flag) => (float[2, 4] y) {
    y = If(flag) <
        then_branch = yes() => (float[2, 4] a) { both = Neg(x) only = Exp(both) a = Abs(only) },
        else_branch = no() => (float[2, 4] b) { both = Relu(x) b = Abs(both) }
    >
}"""

LOOP = """(float[2, 4] x, int64 n) => (float[2, 4] y) {
    y = Loop(n, , x) <body = trip(int64 i, bool go, float[2, 4] h) => (bool on, float[2, 4] next) {
        on = Identity(go)
        twice = Add(h, h)
        next = Neg(twice)
    }>
}"""


def asking(*names):
    return [word for name in names for word in ("--inner-value", name)]


@pytest.mark.parametrize("optimize", ["true", "false"])
def test_values_survive_every_pass_and_follow_the_outputs(optimize):
    biased = X @ (2 * W) + B
    active = np.maximum(biased, 0)
    expected = {
        "doubled": 2 * W,
        "same": X,
        "product": X @ (2 * W),
        "biased": biased,
        "second": -active,
        "sum": -2 * active,
        "unused": np.abs(X),
        "turned": X.T,
        "x": X,
        "b": B,
        "y": np.tanh(-2 * active),
    }
    model = parse(LAYER, w=W, b=B)
    assert {"MatMul+Add+Relu"} <= {node.get("fused") for node in placed_nodes(model)}
    for names in [list(expected), *([name] for name in expected)]:
        found = run_model(model, {"x": X}, "--set", f"optimize={optimize}", *asking(*names))
        for got, name in zip(found, ["y", *names], strict=True):
            np.testing.assert_allclose(got, expected[name], atol=1e-5, strict=True, err_msg=name)


def test_the_flag_adds_to_the_key_and_takes_any_name():
    model = parse("(float[2, 4] x) => (float[2, 4] y) { a = Neg(x) b = Abs(a) y = Exp(b) }")
    first, second, third = model.graph.node
    first.output[0] = second.input[0] = "a, b ;c"
    second.output[0] = third.input[0] = ' say "b"'
    found = run_model(
        model, {"x": X}, "--set", "inner_values='a, b ;c'", "--inner-value", ' say "b"'
    )
    np.testing.assert_array_equal(found[1:], [-X, np.abs(X)])


def test_the_branch_that_is_taken_gives_its_value_or_an_empty_one():
    model = parse(BRANCHES)
    _, both, only = run_model(model, {"x": X, "flag": True}, *asking("both", "only"))
    np.testing.assert_array_equal(both, -X)
    np.testing.assert_allclose(only, np.exp(-X), rtol=1e-6)
    _, both, only = run_model(model, {"x": X, "flag": False}, *asking("both", "only"))
    np.testing.assert_array_equal(both, np.maximum(X, 0))
    assert (only.shape, only.dtype) == ((0,), np.float32)


def test_a_branch_that_is_settled_at_load_does_the_same():
    model = parse(BRANCHES.replace(", bool flag", ""), flag=False)
    _, both, only = run_model(model, {"x": X}, *asking("both", "only"))
    np.testing.assert_array_equal(both, np.maximum(X, 0))
    assert only.shape == (0,)


def test_a_loops_trips_are_stacked():
    y, twice, h, i = run_model(parse(LOOP), {"x": X, "n": 3}, *asking("twice", "h", "i"))
    np.testing.assert_array_equal(y, -8 * X)
    np.testing.assert_array_equal(twice, [2 * X, -4 * X, 8 * X])
    np.testing.assert_array_equal(h, [X, -2 * X, 4 * X])
    np.testing.assert_array_equal(i, [0, 1, 2])
    assert run_model(parse(LOOP), {"x": X, "n": 0}, "--inner-value", "twice")[1].shape == (0,)


def test_so_are_a_scans():
    text = """(float[4] s, float[2, 4] x) => (float[4] y, float[4, 2] z) {
        y, z = Scan(s, x) <num_scan_inputs = 1, scan_output_axes = [1],
            body = step(float[4] h, float[4] row) => (float[4] next, float[4] out) {
                square = Mul(row, row) next = Add(h, square) out = Neg(next)
            }>
    }"""
    _, z, square = run_model(parse(text), {"s": X[0], "x": X}, "--inner-value", "square")
    np.testing.assert_array_equal(z, -np.cumsum([X[0], *(X * X)], 0)[1:].T)
    np.testing.assert_array_equal(square, X * X)


def test_a_value_that_changes_its_shape_cannot_be_stacked():
    model = parse(LOOP.replace("Add(h, h)", "Concat<axis = 0>(h, h)"))
    with pytest.raises(WeftError, match=r'shape to \[8,4\], so the trips of "twice" cannot be'):
        run_model(model, {"x": X, "n": 2}, "--inner-value", "twice")


def test_a_sequence_cannot_leave_a_loop():
    model = parse(LOOP.replace("twice =", "list = SequenceConstruct(h) twice ="))
    with pytest.raises(WeftError, match=r'"list" lies within .*Loop.*; name a tensor'):
        run_model(model, {"x": X, "n": 2}, "--inner-value", "list")


def test_a_name_in_two_subgraphs_is_ambiguous():
    model = parse(BRANCHES)
    model.graph.node.append(model.graph.node[0])
    model.graph.node[1].output[0] = "z"
    with pytest.raises(WeftError, match=r'both node "y" .* and node "z" .* have a value "both"'):
        run_model(model, {"x": X, "flag": True}, "--inner-value", "both")


def test_a_misspelt_name_gets_the_nearest():
    model = parse(LAYER, w=W, b=B)
    with pytest.raises(WeftError, match='no value is called "prodcut"; the nearest are "product",'):
        run_model(model, {"x": X}, "--inner-value", "prodcut")
    with pytest.raises(WeftError, match='the nearest are "only",'):
        run_model(parse(BRANCHES), {"x": X, "flag": True}, "--inner-value", "onyl")
    model.graph.node[2].name = "/layer/MatMul"
    with pytest.raises(WeftError, match='is a node; did you mean its output "product"'):
        run_model(model, {"x": X}, "--inner-value", "/layer/MatMul")


def test_without_fusion_constants_are_still_folded():
    nodes = placed_nodes(parse(LAYER, w=W, b=B), "--set", "fuse=false")
    assert [node["op"] for node in nodes] == ["MatMul", "Add", "Relu", "Neg", "Add", "Tanh"]


@pytest.mark.parametrize("seed", range(12))
def test_random_models_give_the_peers_values_and_keep_their_outputs(seed):
    rng = random.Random(seed)
    model, feeds = random_model(rng)

    def some_tensors(graphs):
        nodes = [node for graph in graphs for node in graph.node]
        kinds = ("Add", "Sub", "Mul", "MatMul", "Relu", "Tanh", "Transpose", "Reshape", "Slice")
        names = [node.output[0] for node in nodes if node.op_type in kinds]
        return rng.sample(names, min(3, len(names)))

    top, *bodies = graphs_in(model.graph)
    outer = some_tensors([top])
    names = outer + some_tensors(bodies)
    providers = rng.choice(["cpu-blas", "fake-device,cpu-blas"])
    found = run_model(model, feeds, "--providers", providers, *asking(*names))
    assert len(found) == len(model.graph.output) + len(names)
    for name in outer:
        model.graph.output.add().name = name
    for got, expected in zip(found, peer_outputs(model, feeds), strict=False):
        np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-4, strict=True)
