"""bf16-emulation against numpy and ONNX Runtime, each with the roundings written out."""

import random

import numpy as np
import onnx
import pytest
from ml_dtypes import bfloat16
from onnx import TensorProto, helper

from support import quantizing
from support.cli import WeftError, run_model
from support.graphs import floats, graphs_in, parse, peer_outputs, placed_nodes
from support.random_graphs import random_model

EMULATED = ("--providers", "bf16-emulation,cpu-blas")
FLOAT32_MAX = np.finfo(np.float32).max


def nearest(values):
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(values, np.float32).astype(bfloat16).astype(np.float32)


def truncated(values):
    return (np.asarray(values, np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)


each_rounding = pytest.mark.parametrize(
    ("rounded", "flags"),
    [
        pytest.param(nearest, EMULATED, id="nearest-even"),
        pytest.param(
            truncated, (*EMULATED, "--set", "bf16-emulation.rounding=truncate"), id="truncate"
        ),
    ],
)


def keeping(key, items):
    return (*EMULATED, "--set", f"bf16-emulation.{key}={items}")


def assert_same(found, expected):
    for got, wanted in zip(found, expected, strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)


def assert_within_a_step(found, exact):
    assert_same([found], [nearest(found)])
    step = 2.0 ** (np.floor(np.log2(np.abs(exact))) - 7)
    assert np.all(np.abs(found - exact) <= step)


@each_rounding
@pytest.mark.parametrize("threads", [1, 3])
def test_an_elementwise_graph_is_exact(rounded, flags, threads):
    w, v, x = floats(501, seed=1), floats(501, seed=2), floats(300, 501)
    model = parse(
        """(float[?, 501] x) => (float[?, 501] y, bool[?, 501] above) {
            folded = Mul(w, v)
            a = Add(x, folded)
            b = Mul(a, a)
            c = Sqrt(b)
            d = Div(c, w)
            y = Sub(d, x)
            above = Greater(x, w)
        }""",
        w=w,
        v=v,
    )
    found = run_model(model, {"x": x}, *flags, "--threads", threads)
    w, v, x = rounded(w), rounded(v), rounded(x)
    a = rounded(x + rounded(w * v))
    assert_same(found, [rounded(rounded(rounded(np.sqrt(rounded(a * a))) / w) - x), x > w])


def test_special_inputs_round_as_ml_dtypes_does():
    x = np.float32([FLOAT32_MAX, -np.inf, np.nan, 1e-40, 1 + 2**-8, 1 + 3 * 2**-8, -0.0])
    model = parse("(float[7] x) => (float[7] y) { y = Neg(x) }")
    assert_same(run_model(model, {"x": x}, *EMULATED), [-nearest(x)])


@each_rounding
def test_a_product_sums_in_float32_and_rounds_before_its_bias(rounded, flags):
    x, w, b = floats(7, 2000), floats(2000, 33), floats(33)
    layer = "p = MatMul(x, w)  s = Add(p, b)  y = Relu(s)"
    [p] = run_model(parse(f"(float[7, 2000] x) => (p) {{ {layer} }}", w=w, b=b), {"x": x}, *flags)
    [y] = run_model(parse(f"(float[7, 2000] x) => (y) {{ {layer} }}", w=w, b=b), {"x": x}, *flags)
    assert_within_a_step(p, rounded(x).astype(np.float64) @ rounded(w))
    assert_same([y], [np.maximum(rounded(p + rounded(b)), 0)])


def test_nothing_is_fused_into_a_standard_operator():
    model = parse("(float[9] x) => (float[9] y) { s = Sigmoid(x)  y = Mul(x, s) }")
    assert [node["op"] for node in placed_nodes(model)] == ["Swish"]
    assert [node["op"] for node in placed_nodes(model, *EMULATED)] == ["Sigmoid", "Mul"]


@each_rounding
def test_outputs_that_no_kernel_computes_are_rounded(rounded, flags):
    x, w = floats(3, 4), floats(5)
    model = parse(
        "(float[3, 4] x) => (same, turned, fixed) {"
        " same = Identity(x)  turned = Transpose(x)  fixed = Identity(w) }",
        w=w,
    )
    assert_same(run_model(model, {"x": x}, *flags), [rounded(x), rounded(x.T), rounded(w)])


def test_views_of_inputs_are_rounded_where_they_are_read():
    x = floats(4, 1, 6, 10)
    model = parse(
        """(float[4, 1, 6, 10] x) => (y) {
            cut = Slice(x, starts, ends, axes, steps)
            spread = Expand(cut, shape)
            turned = Transpose<perm = [3, 1, 0, 2]>(spread)
            y = Mul(turned, turned)
        }""",
        starts=[-1, 1],
        ends=[-9, 9],
        axes=[2, 3],
        steps=[-2, 1],
        shape=[1, 5, 1, 1],
    )
    view = np.broadcast_to(nearest(x)[:, :, ::-2, 1:9], (4, 5, 3, 8)).transpose(3, 1, 0, 2)
    assert_same(run_model(model, {"x": x}, *EMULATED), [nearest(view * view)])


def test_the_lowest_float_in_a_mask_stays_finite():
    model = parse(
        """(float[2] mask) => (direct, spread, filled) {
            direct = Mul(mask, lowest)
            size = Shape(mask)
            many = Expand(lowest, size)
            spread = Mul(mask, many)
            full = ConstantOfShape<value = float[1] {-3.4028234663852886e38}>(size)
            filled = Mul(mask, full)
        }""",
        lowest=-FLOAT32_MAX,
    )
    expected = np.float32([0, -float.fromhex("0x1.fep127")])
    assert_same(run_model(model, {"mask": np.float32([0, 1])}, *EMULATED), [expected] * 3)


def test_float_arithmetic_on_shapes_stays_exact():
    model = parse(
        """(float[?] x) => (int64[1] half) {
            size = Shape(x)
            real = Cast<to = 1>(size)
            halved = Div(real, two)
            half = Cast<to = 7>(halved)
        }""",
        two=np.float32(2),
    )
    assert run_model(model, {"x": floats(1003)}, *EMULATED)[0] == 501


def test_a_late_output_and_an_empty_one_pass_through():
    model = parse("(float[?] x, bool[?] c) => (y, z) { y = Compress(x, c)  z = Unique(x) }")
    x = np.float32([1.001, 1.002, 3.3])
    found = run_model(model, {"x": x, "c": np.zeros(3, bool)}, *EMULATED)
    assert_same(found, [x[:0], np.unique(nearest(x))])


@each_rounding
@pytest.mark.parametrize("is_quantized", [False, True], ids=["LSTM", "DynamicQuantizeLSTM"])
def test_a_recurrent_node_is_the_same_frame_by_frame(is_quantized, rounded, flags, tmp_path):
    model = parse(
        "(float[?, 2, 5] x, float[1, 2, 8] h, float[1, 2, 8] c)"
        " => (float[?, 1, 2, 8] y, float[1, 2, 8] last_h, float[1, 2, 8] last_c) {"
        ' y, last_h, last_c = LSTM<hidden_size = 8>(x, w, r, b, "", h, c) }',
        w=floats(1, 32, 5),
        r=floats(1, 32, 8),
        b=floats(1, 64),
    )
    if is_quantized:
        model = onnx.load(quantizing.dynamic(model, tmp_path / "model.onnx"))
        assert [node.op_type for node in model.graph.node] == ["DynamicQuantizeLSTM"]
    x, h, c = floats(4, 2, 5), floats(1, 2, 8, seed=1), floats(1, 2, 8, seed=2)
    whole = run_model(model, {"x": x, "h": h, "c": c}, *flags)
    for frame in range(len(x)):
        y, h, c = run_model(model, {"x": x[[frame]], "h": h, "c": c}, *flags)
        assert_same([y[0]], [rounded(whole[0][frame])])
    assert_same([h, c], whole[1:])


def with_roundings(model):
    """A copy in which Casts round each float32 that a node reads, and each output."""
    model = onnx.shape_inference.infer_shapes(model)
    graphs = list(graphs_in(model.graph))
    types = {item.name: item.data_type for graph in graphs for item in graph.initializer}
    for graph in graphs:
        for item in (*graph.input, *graph.value_info, *graph.output):
            types[item.name] = item.type.tensor_type.elem_type
    serials = iter(range(10**9))

    def rounded(name, nodes):
        if types.get(name) != TensorProto.FLOAT:
            return name
        narrow, wide = f"narrow{next(serials)}", f"wide{next(serials)}"
        nodes.append(helper.make_node("Cast", [name], [narrow], to=TensorProto.BFLOAT16))
        nodes.append(helper.make_node("Cast", [narrow], [wide], to=TensorProto.FLOAT))
        return wide

    for graph in reversed(graphs):
        nodes = []
        for node in graph.node:
            node.input[:] = [rounded(name, nodes) for name in node.input]
            nodes.append(node)
        for output in graph.output:
            output.name = rounded(output.name, nodes)
        del graph.node[:]
        graph.node.extend(nodes)
    return model


@pytest.mark.parametrize("optimize", ["true", "false"])
def test_no_pass_skips_a_rounding_in_random_models(optimize):
    for seed in range(30):
        model, feeds = random_model(random.Random(seed))
        found = run_model(model, feeds, *EMULATED, "--set", f"optimize={optimize}")
        assert_same(found, peer_outputs(with_roundings(model), feeds))


# ---- What stays in float32 ----


def two_products():
    model = parse("(float[50] x) => (y) { a = Mul(x, w)  y = Div(a, w) }", w=floats(50, seed=1))
    model.graph.node[0].name = "/layer.0/scale, first"
    return model, floats(50), floats(50, seed=1)


@pytest.mark.parametrize(
    "flags",
    [
        keeping("keep_ops", "Relu , mul"),
        keeping("keep_ops", "Relu Mul"),
        keeping("keep_ops", "Relu;'Mul'"),
        keeping("keep_nodes", "other,a"),
        keeping("keep_nodes", "other, 'a'"),
        keeping("keep_nodes", 'other, "/layer.0/scale, first", last'),
        keeping("keep_nodes", "/layer.0/scale%2C first"),
        keeping("keep_nodes", "/layer.0/*"),
    ],
)
def test_a_kept_node_rounds_nothing(flags):
    model, x, w = two_products()
    assert_same(run_model(model, {"x": x}, *flags), [nearest(nearest(x * w) / nearest(w))])
    assert "kept in float32" in str(placed_nodes(model, *flags)[0]["declined"])


def test_a_name_must_match_whole():
    model, _, _ = two_products()
    flags = *keeping("keep_nodes", "/layer.0, aa,,%"), "--set", "bf16-emulation.keep_ops=Mu,Divv"
    assert {node["provider"] for node in placed_nodes(model, *flags)} == {"bf16-emulation"}


def test_keeping_every_node_gives_float32():
    model, x, w = two_products()
    assert_same(run_model(model, {"x": x}, *keeping("keep_nodes", "*")), [x * w / w])


def test_a_kept_node_is_not_merged_with_its_rounded_twin():
    model = parse("(float[50] x) => (a, b) { a = Mul(x, x)  b = Mul(x, x) }")
    x = floats(50)
    found = run_model(model, {"x": x}, *keeping("keep_nodes", "a"))
    assert_same(found, [x * x, nearest(nearest(x) ** 2)])


def test_a_kept_node_and_a_rounded_one_each_get_their_own_weights():
    x, w = np.eye(64, dtype=np.float32), floats(64, 64)
    model = parse("(float[64, 64] x) => (a, b) { a = MatMul(x, w)  b = MatMul(x, w) }", w=w)
    assert_same(run_model(model, {"x": x}, *keeping("keep_nodes", "b")), [nearest(w), w])


# ---- The next provider ----

RELU = "(float[50] x) => (y) { y = Relu(x) }"


def test_it_wraps_any_provider():
    x = floats(50)
    found = run_model(parse(RELU), {"x": x}, "--providers", "bf16-emulation,relu")
    assert_same(found, [np.maximum(nearest(x), 0)])


def test_it_passes_over_a_device():
    x, w = floats(3, 3), np.eye(3, dtype=np.float32)
    model = parse("(float[3, 3] x) => (y) { y = MatMul(x, w) }", w=w)
    found = run_model(model, {"x": x}, "--providers", "bf16-emulation,fake-device,cpu-blas")
    assert_same(found, [nearest(x)])
    with pytest.raises(WeftError, match=r"kernel in host memory.*only fake-device takes"):
        run_model(model, {"x": x}, "--providers", "bf16-emulation,fake-device")


def test_alone_it_says_what_it_lacks():
    with pytest.raises(WeftError, match="bf16-emulation: no later provider takes it"):
        run_model(parse(RELU), {"x": floats(50)}, "--providers", "bf16-emulation")


def test_an_error_of_the_next_kernel_names_the_node():
    model = parse("(float[?, ?] a, float[?, ?] b) => (y) { y = MatMul(a, b) }")
    with pytest.raises(WeftError, match=r"\(MatMul\).*\[2,3\].*\[4,5\]"):
        run_model(model, {"a": floats(2, 3), "b": floats(4, 5)}, *EMULATED)
