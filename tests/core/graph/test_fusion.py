"""Each fusion happens, and what only resembles one stays as it is."""

import numpy as np
import pytest

from support.cli import WeftError, run_model
from support.graphs import assert_matches_peer, floats, parse, placed_nodes, placed_ops

NUMBERS = {
    name: np.float32(number)
    for name, number in {
        "half": 0.5,
        "one": 1,
        "two": 2,
        "three": 3,
        "root": np.sqrt(2),
        "inverse": np.sqrt(0.5),
        "cubic": 0.044715,
        "slope": np.sqrt(2 / np.pi),
        "eps": 1e-3,
    }.items()
}
WEIGHTS = {
    "w": floats(6, 6) / 2,
    "b": floats(6),
    "g": floats(6, seed=1),
    "row": floats(1, 1, 1, 6),
    "last": [-1],
    "middle": [1],
    "first": [0],
    "cut": [2],
    "end": [6],
}
ERF = "d = Div(x, root)  e = Erf(d)  c = Add(e, one) "
TANH = """p = Pow(x, three)  q = Mul(p, cubic)  s = Add(x, q)  u = Mul(s, slope)
          t = Tanh(u)  c = Add(t, one) """
NORM = """m = ReduceMean<axes = [{}]>(x)  d = Sub(x, m)  p = Pow(d, two)
          v = ReduceMean<axes = [-1]>(p)  e = Add(v, eps)  r = Sqrt(e)  n = Div(d, r)
          s = Mul(n, g)  y = Add(s, b)"""
RMS = "p = Pow(x, two)  v = ReduceMean<axes = [-1]>(p)  e = Add(v, eps)  r = Sqrt(e) "
HALVES = "front = Slice(x, first, cut, last)  back = Slice(x, cut, end, last) "
ROTATE = """n = Neg(back)  r = Concat<axis = -1>(n, front)
            c = Mul(x, g)  s = Mul(r, w)  y = Add(c, s)"""


def model_of(nodes, outputs="y", opset=17):
    declared = ", ".join(f"float[] {name}" for name in outputs.split())
    return parse(f"(float[2, 6, 6] x) => ({declared}) {{ {nodes} }}", opset, **NUMBERS, **WEIGHTS)


PATTERNS = [
    ("p = MatMul(x, w)  y = Add(p, b)", "MatMul"),
    ("p = MatMul(x, w)  s = Add(b, p)  y = Relu(s)", "MatMul"),
    ("p = MatMul(x, w)  y = Tanh(p)", "MatMul"),
    ("p = MatMul(x, w)  y = Sigmoid(p)", "MatMul"),
    (ERF + "m = Mul(x, c)  y = Mul(m, half)", "Gelu"),
    (ERF + "m = Mul(half, x)  y = Mul(m, c)", "Gelu"),
    (ERF + "m = Mul(half, c)  y = Mul(x, m)", "Gelu"),
    (
        "d = Mul(x, inverse)  e = Erf(d)  c = Add(one, e)  m = Mul(x, c)  y = Mul(m, half)",
        "Gelu",
    ),
    (TANH + "m = Mul(x, half)  y = Mul(m, c)", "Gelu"),
    (
        TANH.replace("p = Pow(x, three)", "a = Mul(x, x)  p = Mul(x, a)")
        + "m = Mul(x, half)  y = Mul(m, c)",
        "Gelu",
    ),
    (
        """a = Mul(x, slope)  p = Mul(cubic, x)  q = Mul(p, x)  s = Add(one, q)  u = Mul(a, s)
            t = Tanh(u)  c = Add(one, t)  m = Mul(half, x)  y = Mul(m, c)""",
        "Gelu",
    ),
    ("s = Sigmoid(x)  y = Mul(x, s)", "Swish"),
    ("p = MatMul(x, w)  s = Sigmoid(p)  y = Mul(s, p)", "MatMul"),
    (NORM.format(-1), "LayerNormalization"),
    (RMS + "n = Div(x, r)  y = Mul(n, g)", "RMSNormalization"),
    (RMS + "i = Reciprocal(r)  n = Mul(x, i)  y = Mul(g, n)", "RMSNormalization"),
    (
        RMS.replace("Pow(x, two)", "Mul(x, x)") + "i = Div(one, r)  n = Mul(i, x)  y = Mul(g, n)",
        "RMSNormalization",
    ),
]


@pytest.mark.parametrize(("nodes", "op"), PATTERNS)
def test_a_pattern_becomes_one_node(nodes, op):
    model = model_of(nodes)
    assert placed_ops(model) == [op]
    assert_matches_peer(model, {"x": floats(2, 6, 6)})


def test_layer_norm_with_axes_as_inputs():
    nodes = NORM.format(-1).replace("<axes = [-1]>(x)", "(x, last)")
    model = model_of(nodes.replace("<axes = [-1]>(p)", "(p, last)"), opset=18)
    assert placed_ops(model) == ["LayerNormalization"]
    assert_matches_peer(model, {"x": floats(2, 6, 6)})


@pytest.mark.parametrize(
    ("nodes", "outputs"),
    [
        (NORM.format(1), "y"),
        (NORM.format(-1), "y d"),
        (NORM.format(-1).replace("Sub(x, m)", "Sub(m, x)"), "y"),
    ],
)
def test_a_near_miss_of_layer_norm_is_only_an_rms_norm(nodes, outputs):
    model = model_of(nodes, outputs)
    assert placed_ops(model) == ["ReduceMean", "Sub", "RMSNormalization", "Add"]
    assert_matches_peer(model, {"x": floats(2, 6, 6)})


@pytest.mark.parametrize("nodes", [NORM.format(-1), RMS + "n = Div(x, r)  y = Mul(n, g)"])
@pytest.mark.parametrize(("width", "factors"), [(1, 6), (6, 1), (1, 1)])
def test_a_norm_and_its_scale_stretch_each_other(nodes, width, factors):
    weights = {"g": floats(factors), "b": floats(factors, seed=1)}
    model = parse(f"(float[] x) => (float[] y) {{ {nodes} }}", 17, **NUMBERS, **weights)
    assert len(placed_ops(model)) == 1
    assert_matches_peer(model, {"x": floats(3, 2, width)})


@pytest.mark.parametrize(
    "nodes",
    [
        HALVES + ROTATE,
        HALVES + ROTATE.replace("x, g", "row, x").replace("r, w", "b, r").replace("c, s", "s, c"),
        HALVES.replace("first, cut", "cut, end").replace(
            "back = Slice(x, cut, end", "back = Slice(x, first, cut"
        )
        + ROTATE,
        "front, back = Split<axis = -1>(x) " + ROTATE,
    ],
)
def test_a_rotation_becomes_one_node_on_views_of_the_halves(nodes):
    model = model_of(nodes)
    assert {node["op"] for node in placed_nodes(model)} - {"Slice", "Split"} == {"Rotary"}
    assert_matches_peer(model, {"x": floats(2, 6, 6)})


def test_a_decomposed_gelu_joins_the_product_before_it():
    nodes = ERF.replace("x", "h") + "m = Mul(h, c)  y = Mul(m, half)"
    model = model_of("p = MatMul(x, w)  h = Add(p, b) " + nodes)
    (node,) = placed_nodes(model)
    assert node["fused"] == "MatMul+Add+Div+Erf+Add+Mul+Mul"
    assert_matches_peer(model, {"x": floats(2, 6, 6)})


@pytest.mark.parametrize(
    ("product", "shape", "weights"),
    [
        ("Gemm<transB = 1, alpha = 0.5>(x, w, b)", (3, 5), (4, 5)),
        ("Conv<pads = [1, 1], strides = [2]>(x, w, b)", (2, 3, 9), (4, 3, 3)),
    ],
)
def test_gemm_and_conv_take_their_activation(product, shape, weights):
    text = f"(float[] x) => (float[] y) {{ p = {product}  y = Relu(p) }}"
    model = parse(text, w=floats(*weights), b=floats(4))
    assert len(placed_ops(model)) == 1
    assert_matches_peer(model, {"x": floats(*shape)})


@pytest.mark.parametrize(
    ("nodes", "outputs"),
    [
        ("p = MatMul(x, w)  y = Add(p, b)", "y p"),
        ("p = MatMul(x, w)  y = Add(p, row)", "y"),
        ("p = MatMul(x, w)  y = Add(p, x)", "y"),
        ("p = MatMul(x, x)  y = Relu(p)", "y"),
        ("p = MatMul(x, w)  r = Relu(p)  y = Add(r, p)", "y"),
        (ERF + "m = Mul(x, c)  y = Mul(m, half)", "y e"),
        (ERF + "m = Mul(x, c)  y = Mul(m, inverse)", "y"),
        (ERF + "a = Abs(x)  m = Mul(a, c)  y = Mul(m, half)", "y"),
        (ERF.replace("x, root", "root, x") + "m = Mul(x, c)  y = Mul(m, half)", "y"),
        (RMS + "n = Div(x, r)  y = Mul(n, g)", "y r"),
        (RMS + "n = Div(r, x)  y = Mul(n, g)", "y"),
        (RMS + "i = Div(two, r)  n = Mul(x, i)  y = Mul(n, g)", "y"),
        (RMS + "n = Div(x, r)  y = Mul(n, row)", "y"),
        (RMS.replace("[-1]", "[1]") + "n = Div(x, r)  y = Mul(n, g)", "y"),
        (
            RMS.replace("two", "half").replace("p =", "a = Abs(x) p =").replace("(x, h", "(a, h")
            + "n = Div(a, r)  y = Mul(n, g)",
            "y",
        ),
        ("s = Sigmoid(x)  y = Mul(x, s)", "y s"),
        ("s = Sigmoid(x)  y = Mul(g, s)", "y"),
        (HALVES + ROTATE, "y r"),
        (HALVES + ROTATE.replace("Neg", "Abs"), "y"),
        (HALVES + ROTATE.replace("(n, front)", "(front, n)"), "y"),
        (HALVES.replace("last", "middle") + ROTATE.replace("-1", "1"), "y"),
    ],
)
def test_a_near_miss_is_left_alone(nodes, outputs):
    model = model_of(nodes, outputs)
    assert placed_ops(model) == [node.op_type for node in model.graph.node]
    assert_matches_peer(model, {"x": floats(2, 6, 6)})


def test_only_the_first_of_two_activations_is_fused():
    model = model_of("p = MatMul(x, w)  t = Tanh(p)  r = Relu(t)  y = Add(r, b)")
    assert placed_ops(model) == ["MatMul", "Relu", "Add"]
    assert_matches_peer(model, {"x": floats(2, 6, 6)})


def test_a_bias_is_not_added_before_an_activation_that_precedes_it():
    model = model_of("p = MatMul(x, w)  t = Tanh(p)  y = Add(t, b)")
    assert placed_ops(model) == ["MatMul", "Add"]
    assert_matches_peer(model, {"x": floats(2, 6, 6)})


def test_fusion_takes_no_work_from_a_provider_higher_in_the_list():
    model = model_of("p = MatMul(x, w)  s = Add(p, b)  y = Relu(s)")
    flags = ("--providers", "relu,cpu-blas")
    found = [(node["op"], node["provider"]) for node in placed_nodes(model, *flags)]
    assert found == [("MatMul", "cpu-blas"), ("Relu", "relu")]
    assert_matches_peer(model, {"x": floats(2, 6, 6)}, *flags)


def embedding_model(product, table, weights):
    text = f"(int64[] ids) => (float[] y, float[] e) {{ e = Gather(table, ids)  y = {product} }}"
    return parse(text, table=table, weights=weights)


TABLE = np.random.default_rng(0).integers(-9, 10, (4099, 67)).astype(np.float32)
ALMOST = TABLE.copy()
ALMOST[-1, -1] += 1


@pytest.mark.parametrize(
    ("product", "weights", "read"),
    [
        ("MatMul(e, weights)", TABLE.T, "weights"),
        ("Gemm(e, weights)", TABLE.T, "weights"),
        ("Gemm<transB = 1>(e, weights)", TABLE, "weights"),
        ("MatMul(e, weights)", ALMOST.T, "table"),
        ("MatMul(e, weights)", TABLE.reshape(67, -1), "table"),
        ("Gemm<transB = 1>(e, weights)", ALMOST, "table"),
    ],
)
@pytest.mark.parametrize("gemm", ["auto", "openblas"])
def test_a_tied_embedding_is_read_from_the_product(product, weights, read, gemm):
    model = embedding_model(product, TABLE, weights)
    assert placed_nodes(model)[0]["inputs"] == [read, "ids"]
    feeds = {"ids": np.array([0, 17, -1, 4098, -4099])}
    assert_matches_peer(model, feeds, "--set", f"cpu-blas.gemm={gemm}")


def test_a_tied_embedding_refuses_an_index_past_its_end():
    with pytest.raises(WeftError, match="is 4099, but the axis has size 4099"):
        run_model(embedding_model("MatMul(e, weights)", TABLE, TABLE.T), {"ids": np.array([4099])})
