"""Nodes of float16 and bfloat16 run on float32 kernels, and round each result once."""

import numpy as np
import onnx
import pytest
from ml_dtypes import bfloat16, finfo

from support.cli import WeftError, run_model
from support.graphs import floats, parse, peer_outputs, placed_nodes, placed_ops
from support.nodes import single_node

each_half = pytest.mark.parametrize("half", [np.float16, bfloat16])

OPERATORS = [
    ("MatMul", [(2, 5, 70), (70, 40)], {}),
    ("MatMul", [(2, 5, 7), (2, 7, 3)], {}),
    ("Gemm", [(5, 70), (40, 70), (40,)], {"transB": 1, "alpha": 0.5}),
    ("Conv", [(1, 4, 20), (6, 4, 3), (6,)], {"pads": [1, 1]}),
    ("Softmax", [(3, 50)], {}),
    ("LogSoftmax", [(3, 50)], {"axis": 0}),
    ("LayerNormalization", [(3, 50), (50,), (50,)], {}),
    ("RMSNormalization", [(3, 50), (50,)], {}),
    ("GroupNormalization", [(2, 4, 9), (4,), (4,)], {"num_groups": 2}),
    ("InstanceNormalization", [(2, 4, 9), (4,), (4,)], {}),
]


def typed(text, half):
    return text.replace("half", np.dtype(half).name)


def assert_rounded_once(found, exact, half):
    assert found.dtype == half
    error = np.abs(found.astype(np.float32) - exact)
    assert np.all(error <= np.abs(exact) * float(finfo(half).eps) / 2 + 1e-5)


@each_half
@pytest.mark.parametrize("constant_weights", [False, True])
@pytest.mark.parametrize(("op", "shapes", "attributes"), OPERATORS)
def test_a_float32_kernel_serves_both_types(op, shapes, attributes, constant_weights, half):
    inputs = [floats(*shape, seed=i).astype(half) for i, shape in enumerate(shapes)]
    wide = [array.astype(np.float32) for array in inputs]
    [exact] = peer_outputs(*single_node(op, wide, 23, 1, **attributes))
    model, feeds = single_node(op, inputs, 23, 1, **attributes)
    while constant_weights and len(feeds) > 1:
        name = model.graph.input.pop().name
        model.graph.initializer.append(onnx.numpy_helper.from_array(feeds.pop(name), name))
    assert_rounded_once(run_model(model, feeds)[0], exact, half)


@each_half
def test_weights_need_no_cast_and_readers_share_one(half):
    model = parse(
        typed("(half[2, 8] x) => (a, b) { a = MatMul(x, v)  b = MatMul(x, w) }", half),
        v=floats(8, 8).astype(half),
        w=floats(8, 4).astype(half),
    )
    assert placed_ops(model) == ["Cast", "MatMul", "Cast", "MatMul", "Cast"]


@each_half
def test_a_constant_serves_in_both_types_and_folds(half):
    x, w = floats(64, 64).astype(half), floats(64, 64, seed=1).astype(half)
    model = parse(
        typed(
            "(half[64, 64] x) => (a, b, c) { a = Add(x, w)  b = MatMul(x, w)  c = MatMul(w, w) }",
            half,
        ),
        w=w,
    )
    assert placed_ops(model).count("MatMul") == 1
    a, b, c = run_model(model, {"x": x})
    np.testing.assert_array_equal(a, x + w)
    assert_rounded_once(b, x.astype(np.float64) @ w.astype(np.float64), half)
    assert_rounded_once(c, w.astype(np.float64) @ w.astype(np.float64), half)


@each_half
def test_a_loop_body_and_the_graph_around_it_read_one_value(half):
    x = floats(3, 9).astype(half)
    model = parse(
        typed(
            """(half[3, 9] x, int64 trips) => (inner, outer) {
                inner = Loop(trips, "") <body = body (int64 i, bool go) => (bool on, half[3, 9] s) {
                    on = Identity(go)
                    s = Softmax(x)
                }>
                outer = Softmax<axis = 0>(x)
            }""",
            half,
        )
    )
    inner, outer = run_model(model, {"x": x, "trips": np.int64(2)})
    powers = np.exp(x.astype(np.float64))
    assert_rounded_once(inner, np.stack([powers / powers.sum(1, keepdims=True)] * 2), half)
    assert_rounded_once(outer, powers / powers.sum(0), half)


@each_half
def test_patterns_with_rounded_constants_are_fused(half):
    model = parse(
        typed(
            """(half[4, 16] x) => (y) {
                p = MatMul(x, w)
                d = Div(p, root)
                e = Erf(d)
                s = Add(e, one)
                m = Mul(p, s)
                y = Mul(m, point_five)
            }""",
            half,
        ),
        w=floats(16, 16).astype(half),
        root=half(2**0.5),
        one=half(1),
        point_five=half(0.5),
    )
    assert placed_ops(model) == ["Cast", "MatMul", "Cast"]


@each_half
def test_a_tied_embedding_is_read_from_the_product(half):
    table = floats(4096, 128).astype(half)
    model = parse(
        "(int64[3] ids) => (rows, y) { rows = Gather(table, ids)  y = MatMul(rows, head) }",
        table=table,
        head=table.T,
    )
    ids = np.int64([7, 4095, 0])
    assert placed_nodes(model)[0]["domain"] == "weft"
    rows, logits = run_model(model, {"ids": ids})
    np.testing.assert_array_equal(rows, table[ids], strict=True)
    assert_rounded_once(logits, table[ids].astype(np.float64) @ table.T.astype(np.float64), half)


def test_a_result_too_large_for_float16_is_infinite():
    x = np.full((1, 2), 200, np.float16)
    assert run_model(*single_node("MatMul", [x, x.T], 20, 1))[0] == np.inf


def test_a_provider_with_no_cast_leaves_a_half_node_to_one_that_takes_it():
    model = parse("(float16[2] x) => (y) { y = Relu(x) }")
    assert [node["provider"] for node in placed_nodes(model, "--providers", "relu,cpu-blas")] == [
        "cpu-blas"
    ]


def test_a_custom_operator_borrows_the_casts_of_another_provider():
    model = parse("(float16[4] x) => (y) { y = test.Positives(x) }")
    [y] = run_model(
        model, {"x": np.float16([1.5, -2, 3, -4])}, "--providers", "fake-device,cpu-blas"
    )
    np.testing.assert_array_equal(y, np.int64([0, 2]), strict=True)


@pytest.mark.parametrize("other", [np.float32, bfloat16])
def test_two_floating_types_are_still_an_error(other):
    x = floats(2, 2)
    with pytest.raises(WeftError, match=f"MatMul.*{np.dtype(other).name}"):
        run_model(*single_node("MatMul", [x.astype(np.float16), x.astype(other)], 20, 1))
