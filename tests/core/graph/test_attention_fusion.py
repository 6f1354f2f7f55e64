"""Each form of attention becomes one node, which gives what ONNX Runtime gives for the original."""

import re

import numpy as np
import pytest

from support.cli import run_model
from support.graphs import assert_matches_peer, floats, parse, placed_nodes, placed_ops

CONSTANTS = {
    "half": np.float32(0.5),
    "halves": np.float32([0.5]),
    "one": np.float32([1]),
    "zero": np.float32(0),
    "lowest": np.finfo(np.float32).min,
    "never": np.float32([-np.inf]),
    "no": False,
    "last": [-1],
    "second_last": [-2],
    "end": [2**63 - 1],
    "start": [-(2**63)],
    "two": [2],
    "three": 3,
    "pair": floats(2, 1, 1),
    "table": floats(4, 5),
}
TURNED = "t = Transpose<perm = [0, 1, 3, 2]>(k) "
TURNED_FLAT = """
    dims = Shape(k)  d = Slice(dims, last, end)  n = Slice(dims, second_last, last)
    rest = Slice(dims, start, second_last)  flat_dims = Concat<axis = 0>(last, n, d)
    flat = Reshape(k, flat_dims)  turned = Transpose<perm = [0, 2, 1]>(flat)
    back = Concat<axis = 0>(rest, d, n)  t = Reshape(turned, back) """
ROOT = """q_dims = Shape(q)  size = Slice(q_dims, last, end)  real = Cast<to = 1>(size)
          root = Sqrt(real)  inverse = Div(one, root)  r = Sqrt(inverse) """
SCORES = TURNED + "s = MatMul(q, t) "
SUM = " w = Softmax(s)  y = MatMul(w, v)"
GUARDED_SUM = " w = Softmax(s)  nan = IsNaN(w)  g = Where(nan, zero, w)  y = MatMul(g, v)"
MERGED_SUM = " w = Softmax(s)  o = MatMul(w, v)  y = Transpose<perm = [0, 2, 1, 3]>(o)"
RAW = TURNED + "p = MatMul(q, t) "

FORMS = {
    "plain": SCORES + SUM,
    "merged heads": SCORES + MERGED_SUM,
    "axis from the front": SCORES + MERGED_SUM.replace("Softmax", "Softmax<axis = 3>"),
    "that axis, unmerged": SCORES + SUM.replace("Softmax", "Softmax<axis = 3>"),
    "scaled scores": RAW + "s = Mul(half, p)" + SUM,
    "divided scores": RAW + "s = Div(p, halves)" + SUM,
    "divided queries": TURNED + "a = Div(q, half)  s = MatMul(a, t)" + SUM,
    "both scaled": TURNED + "a = Mul(q, halves)  c = Mul(t, half)  s = MatMul(a, c)" + SUM,
    "scaled before turning": "c = Mul(k, half) " + SCORES.replace("(k)", "(c)") + SUM,
    "computed scale": ROOT + TURNED + "a = Mul(q, r)  c = Mul(t, r)  s = MatMul(a, c)" + SUM,
    "computed divisor": RAW + """dims = Shape(v)  d = Gather(dims, three)  real = Cast<to = 1>(d)
                                 r = Pow(real, half)  s = Div(p, r)""" + SUM,
    "turned flat": TURNED_FLAT + "c = Mul(t, half)  s = MatMul(q, c)" + SUM,
    "bias": RAW + "s = Add(b, p)" + SUM,
    "two biases": RAW + "a = Add(p, b)  s = Add(a, b)" + SUM,
    "mask": RAW + "s = Where(m, p, lowest)" + SUM,
    "mask, then bias": RAW + "d = Div(p, half)  a = Where(m, d, lowest)  s = Add(a, b)" + SUM,
    "bias, then mask": RAW + "a = Add(p, b)  s = Where(m, lowest, a)" + SUM,
    "expanded mask": RAW + "dims = Shape(p)  e = Expand(m, dims)  s = Where(e, lowest, p)" + SUM,
    "masked to NaN": RAW + "s = Where(m, p, never)" + SUM,
    "guarded": RAW + "a = Where(m, zero, never)  s = Add(p, a)" + GUARDED_SUM,
    "idle nodes": SCORES + """c = Cast<to = 1>(s)  w = Softmax(c)  d, unused = Dropout(w, half, no)
                              y = MatMul(d, v)""",
}  # fmt: skip


def model_of(nodes, feeds, outputs="y", opset=18):
    """Inputs are declared with their rank and no sizes."""
    kinds = {"float32": "float", "float64": "double", "bool": "bool", "int64": "int64"}
    inputs = ", ".join(
        f"{kinds[array.dtype.name]}[{', '.join('?' * array.ndim)}] {name}"
        for name, array in feeds.items()
    )
    kind = kinds[feeds["q"].dtype.name]
    declared = ", ".join(f"{kind}[] {name}" for name in outputs.split())
    return parse(f"({inputs}) => ({declared}) {{ {nodes} }}", opset, **CONSTANTS)


def feeds_for(
    nodes, q=(2, 3, 4, 8), k=(2, 3, 5, 8), v=(2, 3, 5, 6), b=(1, 3, 4, 5), m=(2, 1, 4, 5)
):
    mask = floats(*m) > 0
    mask[..., -1, :] = False
    feeds = {"q": floats(*q) / 2, "k": floats(*k, seed=1) / 2, "v": floats(*v, seed=2)}
    feeds |= {"b": floats(*b), "m": mask}
    return {name: array for name, array in feeds.items() if re.search(rf"\b{name}\b", nodes)}


def assert_fused(model):
    ops = placed_ops(model)
    assert ops.count("Attention") == 1
    assert not {"MatMul", "Softmax", "Mul", "Add", "Transpose", "IsNaN"} & set(ops)


@pytest.mark.parametrize("nodes", FORMS.values(), ids=FORMS)
def test_a_form_becomes_one_node(nodes):
    feeds = feeds_for(nodes)
    model = model_of(nodes, feeds)
    assert_fused(model)
    assert_matches_peer(model, feeds)
    broadcast = feeds_for(
        nodes, (1, 3, 1, 8), (2, 1, 5, 8), (1, 1, 5, 1), (2, 1, 7, 1), (1, 3, 1, 5)
    )
    assert_matches_peer(model, broadcast)


@pytest.mark.parametrize(
    ("nodes", "shapes"),
    [
        ("s = MatMul(q, k)", {"q": (4, 8), "k": (8, 5), "v": (3, 5, 6)}),
        ("t = Transpose<perm = [0, 2, 3, 1]>(k)  s = MatMul(q, t)", {"k": (2, 5, 3, 8)}),
        ("t = Transpose(k)  s = MatMul(q, t)", {"k": (5, 8, 3, 2)}),
        (TURNED_FLAT.replace("rest, d, n", "two, last, d, n") + "s = MatMul(q, t)", {}),
        (
            TURNED_FLAT.replace("rest, d, n", "two, last, n, d") + "s = MatMul(q, t)",
            {"q": (4, 5), "v": (8, 2)},
        ),
        (
            TURNED + "a = Mul(t, pair)  s = MatMul(q, a)",
            {"q": (2, 4, 8), "k": (1, 2, 5, 8), "v": (5, 2)},
        ),
    ],
)
def test_keys_may_come_by_any_route(nodes, shapes):
    feeds = feeds_for(nodes + SUM, **shapes)
    model = model_of(nodes + SUM, feeds)
    assert "Attention" in placed_ops(model)
    assert_matches_peer(model, feeds)


def cached(name):
    """As a cache does, the Slice gives a view that is not dense."""
    return f"{name}_cache = Slice({name}0, two, end, two) "


def repeated(name):
    return f"""{cached(name)} {name}1 = Unsqueeze({name}_cache, two)
               {name}2 = Expand({name}1, spread)  {name} = Reshape({name}2, merged) """


def lists(**sizes):
    return "".join(f"{name} = Constant<value_ints = {ints}>() " for name, ints in sizes.items())


@pytest.mark.parametrize("route", [TURNED, TURNED_FLAT])
@pytest.mark.parametrize(
    ("heads", "spread", "merged"),
    [
        (6, [2, 2, 3, 5, 8], [2, 6, 5, 8]),
        (1, [1, 1, 3, 1, 1], [0, -1, 5, 8]),
        (2, [1, 1, 3, 1, 1], [2, 2, 15, 8]),
    ],
)
def test_grouped_heads_are_never_repeated(route, heads, spread, merged):
    nodes = lists(spread=spread, merged=merged) + repeated("k") + repeated("v")
    nodes += route + "s = MatMul(q, t)" + MERGED_SUM
    feeds = {
        "q": floats(2, heads, 4, 8),
        "k0": floats(2, 2, 7, 8),
        "v0": floats(2, 2, 7, 8, seed=1),
    }
    model = model_of(nodes, feeds)
    assert_fused(model)
    assert "Dense" not in [node["op"] for node in placed_nodes(model)]
    assert_matches_peer(model, feeds)


@pytest.mark.parametrize(
    ("apart", "bias", "together", "values"),
    [
        ([2, 3, 4, 5], (2, 1, 4, 5), [6, 4, 5], [6, -1, 6]),
        ([-1, 0, 5], (5,), [0, 4, -1], [-1, 5, 6]),
        ([2, 60], (2, 1), [6, 4, 5], [6, 5, 6]),
        ([2, 3, 4, 5], (2, 1, 4, 5), [2, 12, 5], [2, 5, 18]),
        ([6, 4, 5], (2, 1, 1, 1), [2, 6, 10, 2], [6, 2, 15]),
        ([10, 12], (3, 1, 12), [6, 4, 15], [15, 12]),
    ],
)
def test_heads_may_be_folded_into_the_batch(apart, bias, together, values):
    """The first is what models do."""
    nodes = lists(folded=[6, -1, 8], apart=apart, together=together, values=values)
    nodes += f"""{cached("k")} {cached("v")}  a = Reshape(q, folded)  k = Reshape(k_cache, folded)
        v = Reshape(v_cache, values)  t = Transpose<perm = [0, 2, 1]>(k)  p = MatMul(a, t)
        h = Mul(p, half)  u = Reshape(h, apart)  e = Add(u, b)  s = Reshape(e, together)
        w = Softmax<axis = {len(together) - 1}>(s)  y = MatMul(w, v)"""
    feeds = {"q": floats(2, 3, 4, 8), "k0": floats(2, 3, 7, 8), "v0": floats(2, 3, 7, 6)}
    feeds["b"] = floats(*bias)
    model = model_of(nodes, feeds)
    assert [node["op"] for node in placed_nodes(model)] == [
        "Slice",
        "Slice",
        "Reshape",
        "Attention",
    ]
    assert_matches_peer(model, feeds)


@pytest.mark.parametrize(
    ("nodes", "outputs", "shapes"),
    [
        (SCORES + SUM, "y w", {}),
        (SCORES + SUM, "y s", {}),
        (SCORES + GUARDED_SUM, "y g", {}),
        (SCORES + SUM.replace("Softmax", "Softmax<axis = 2>"), "y", {}),
        (SCORES + MERGED_SUM.replace("Softmax", "Softmax<axis = 2>"), "y", {}),
        (SCORES + SUM.replace("Softmax", "LogSoftmax"), "y", {}),
        (SCORES + SUM.replace("w, v", "v, w"), "y", {"v": (6, 4)}),
        (SCORES + GUARDED_SUM.replace("zero", "half"), "y", {}),
        (SCORES + GUARDED_SUM.replace("zero, w", "zero, s"), "y", {}),
        (RAW + "s = Mul(p, b)" + SUM, "y", {}),
        (RAW + "s = Div(half, p)" + SUM, "y", {}),
        (RAW + "s = Mul(p, zero)" + SUM, "y", {}),
        (RAW + "s = Where(m, p, b)" + SUM, "y", {}),
        ("s = MatMul(q, table)" + SUM, "y", {"q": (3, 4), "v": (5, 2)}),
        (SCORES + SUM, "y", {"q": (8,), "v": (5, 6)}),
        (SCORES + SUM, "y", {"v": (5,)}),
        ("s = MatMul(q, k)" + SUM, "y", {"k": (8,), "v": (4, 2)}),
    ],
)
def test_a_near_miss_is_left_alone(nodes, outputs, shapes):
    feeds = feeds_for(nodes, **shapes)
    model = model_of(nodes, feeds, outputs)
    assert "Attention" not in placed_ops(model)
    assert_matches_peer(model, feeds)


@pytest.mark.parametrize(
    ("nodes", "outputs"),
    [
        (FORMS["both scaled"], "y a c t"),
        (FORMS["merged heads"], "y o"),
        (FORMS["turned flat"], "y flat t"),
        (RAW + "s = Add(p, p)" + SUM, "y"),
    ],
)
def test_values_that_are_read_elsewhere_are_still_made(nodes, outputs):
    feeds = feeds_for(nodes)
    model = model_of(nodes, feeds, outputs)
    assert "Attention" in placed_ops(model)
    assert_matches_peer(model, feeds)


def test_an_old_softmax_spans_all_but_the_first_axis():
    feeds = feeds_for(FORMS["plain"])
    model = model_of(FORMS["plain"], feeds, opset=12)
    assert "Attention" not in placed_ops(model)
    assert_matches_peer(model, feeds)


def test_float64_runs_unfused():
    feeds = {name: array.astype(np.float64) for name, array in feeds_for(FORMS["plain"]).items()}
    model = model_of(FORMS["plain"], feeds)
    assert "Attention" not in placed_ops(model)
    assert_matches_peer(model, feeds)


def test_a_declared_rank_counts_only_if_it_is_checked():
    model = model_of(FORMS["plain"], feeds_for(FORMS["plain"], v=(5, 6)))
    feeds = feeds_for(FORMS["plain"], q=(8,), v=(5, 6))
    weights = np.exp(feeds["q"] @ feeds["k"].swapaxes(2, 3))
    (found,) = run_model(model, feeds, "--set", "check_shapes=false")
    expected = weights / weights.sum(-1, keepdims=True) @ feeds["v"]
    np.testing.assert_allclose(found, expected, atol=1e-6, strict=True)
