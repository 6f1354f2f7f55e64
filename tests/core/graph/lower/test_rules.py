"""The standard operators that the core rewrites as others, on random shapes and attributes."""

import numpy as np
import pytest

from support.cli import WeftError, run_model
from support.graphs import assert_matches_peer, floats, parse, placed_ops
from support.nodes import Nodes, assert_refused, ints

CLOSE = (1e-5, 1e-5)


def test_norms_and_global_pools():
    nodes = Nodes("norms")
    for _ in range(12):
        x = nodes.normal(*nodes.sizes(nodes.pick([3, 4, 5]), 2, 5))
        nodes.add_like_onnxruntime("GlobalAveragePool", [x], *CLOSE)
        nodes.add_like_onnxruntime("GlobalMaxPool", [x])
        nodes.add_like_onnxruntime("GlobalLpPool", [x], *CLOSE, p=nodes.pick([1, 2, 3]))
        given = {"axis": nodes.axis(x.ndim), "p": nodes.pick([1, 2])}
        nodes.add_like_onnxruntime("LpNormalization", [x], *CLOSE, **given)
        nodes.add_like_onnxruntime("MeanVarianceNormalization", [x], *CLOSE, axes=[0, 2])
        nodes.add_like_onnxruntime("Shrink", [x], lambd=0.75, bias=0.25)
        image = nodes.normal(*nodes.sizes(4, 1, 7))
        nodes.add_like_onnxruntime("LRN", [image], *CLOSE, size=nodes.pick([1, 3, 5]), alpha=0.5)
        statistics = [np.abs(nodes.normal(x.shape[1])) for _ in range(4)]
        given = {"outputs": 3, "training_mode": 1, "momentum": 0.75}
        nodes.add_like_onnxruntime("BatchNormalization", [x, *statistics], *CLOSE, **given)
    nodes.check_with_and_without_passes()


@pytest.mark.parametrize("opset", [11, 13])
def test_hardmax_marks_the_first_of_the_largest(opset):
    nodes = Nodes("hardmax", opset)
    for _ in range(20):
        x = nodes.integers(nodes.shape(1, empty=False), np.float32, 0, 2)
        nodes.add_like_onnxruntime("Hardmax", [x], axis=nodes.axis(x.ndim))
    nodes.check_with_and_without_passes()


@pytest.mark.parametrize("op", ["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"])
def test_losses(op):
    nodes = Nodes(op)
    for _ in range(20):
        rest = nodes.sizes(nodes.pick([0, 1, 3]), 2, 4)
        target = nodes.integers([6, *rest], nodes.pick([np.int32, np.int64]), 0, 4)
        inputs = [nodes.normal(6, 5, *rest), target, nodes.pick([None, nodes.normal(5) ** 2])]
        given = {
            "reduction": nodes.pick(["none", "sum", "mean"]),
            "ignore_index": nodes.pick([None, 2]),
        }
        nodes.add_like_reference(op, inputs, *CLOSE, **given)
    nodes.check_with_and_without_passes()
    assert_refused("index 7", op, [nodes.normal(1, 5), ints(7)])


def test_rearrangements():
    nodes = Nodes("geometry")
    for _ in range(12):
        side, batch, depth, height, width = nodes.sizes(5, 1, 3)
        deep = nodes.normal(batch, depth * side**2, height, width)
        nodes.add_like_onnxruntime(
            "DepthToSpace", [deep], blocksize=side, mode=nodes.pick(["DCR", "CRD"])
        )
        wide = nodes.normal(batch, depth, height * side, width * side)
        nodes.add_like_onnxruntime("SpaceToDepth", [wide], blocksize=side)
        nodes.add_like_onnxruntime("EyeLike", [wide[0, 0]], k=nodes.pick([-9, -1, 0, 2]), dtype=7)
        axes = nodes.random.permutation(4)[:2].tolist()
        nodes.add_like_reference("CenterCropPad", [wide, ints(*nodes.sizes(2, 1, 8))], axes=axes)
        rank = nodes.pick([2, 3])
        inputs = [nodes.normal(batch, rank, rank + 1), ints(batch, 1, *nodes.sizes(rank, 2, 5))]
        nodes.add_like_onnxruntime("AffineGrid", inputs, *CLOSE, align_corners=nodes.pick([0, 1]))
    nodes.check_with_and_without_passes()


def test_empty_batches_stay_empty():
    nodes = Nodes("empty")
    x = nodes.normal(0, 4, 2, 2)
    nodes.add("DepthToSpace", [x], nodes.normal(0, 1, 4, 4), blocksize=2)
    nodes.add("SpaceToDepth", [x], nodes.normal(0, 16, 1, 1), blocksize=2)
    nodes.add("GlobalAveragePool", [x], nodes.normal(0, 4, 1, 1))
    nodes.add("LRN", [x], x, size=3)
    nodes.add("Hardmax", [x], x)
    nodes.check_with_and_without_passes()


def test_broadcasting_before_opset_7():
    nodes = Nodes("old", 6)
    a = nodes.normal(2, 3, 4, 5)
    for axis, shape in ((0, (2,)), (1, (3, 4)), (None, (4, 5)), (None, ())):
        b = nodes.normal(*shape)
        aligned = b if axis is None else b.reshape(shape + (1,) * (4 - axis - b.ndim))
        nodes.add("Sub", [a, b], a - aligned, broadcast=1, axis=axis)
        nodes.add("Less", [a, b], a < aligned, broadcast=1, axis=axis)
    nodes.check_with_and_without_passes()


def test_shapes_and_axes_of_the_first_opset():
    model = parse(
        "(float[2,3] x) => (y) { wide = Concat(x, x)  y = Reshape<shape = [3, -1]>(wide) }", 1
    )
    x = floats(2, 3)
    np.testing.assert_array_equal(run_model(model, {"x": x})[0], np.hstack([x, x]).reshape(3, 4))


def test_sequence_map_pairs_items_and_repeats_tensors():
    model = parse("""(float[5,3] x, float[3] w) => (float[5,3] y, float[5,3] z) {
        rows = SplitToSequence(x)
        sums, products = SequenceMap(rows, w, rows) <body = each
                (float[1,3] a, float[3] b, float[1,3] c) => (float[1,3] s, float[1,3] p) {
            s = Add(a, b)  p = Mul(s, c) }>
        y = ConcatFromSequence<axis = 0>(sums)  z = ConcatFromSequence<axis = 0>(products) }""")
    assert_matches_peer(model, {"x": floats(5, 3), "w": floats(3)})


def test_a_dropout_that_cannot_train_costs_nothing():
    text = "(float[2] x) => (y) { kept, mask = Dropout(x, half, no)  y = Neg(kept) }"
    assert placed_ops(parse(text, half=np.float32(0.5), no=False)) == ["Neg"]


def test_a_refusal_and_an_error_name_the_operator_of_the_model():
    x = np.zeros((1, 3, 2, 2), np.float32)
    assert_refused("core: it needs an attribute blocksize", "DepthToSpace", [x])
    assert_refused(
        'mode is "RDC", but must be DCR or CRD', "DepthToSpace", [x], blocksize=1, mode="RDC"
    )
    assert_refused("core: input 0 is missing", "LRN", [], size=1)
    assert_refused(
        'node "tested" (Reshape, part of DepthToSpace)', "DepthToSpace", [x], blocksize=2
    )
    with pytest.raises(WeftError, match='attribute "size" is a float'):
        run_model(parse("(float[1,3,2,2] x) => (y) { y = LRN<size = 1.5>(x) }"), {"x": x})
