"""The `last_position` and `columns` keys give a cut of what ONNX Runtime gives."""

import numpy as np
import pytest

from support.cli import WeftError, run_model
from support.graphs import floats, parse, peer_outputs, placed_nodes

WEIGHTS = {
    "w": floats(6, 37),
    "wt": floats(37, 6),
    "b": floats(37),
    "row": floats(1, 37),
    "each": floats(4, 1),
    "k": np.float32(3),
}

# The body, and whether the product itself can shrink.
HEADS = {
    "product": ("y = MatMul(x, w)", True),
    "bias": ("p = MatMul(x, w)  y = Add(row, p)", True),
    "capped": ("p = MatMul(x, w)  q = Div(p, k)  t = Tanh(q)  y = Mul(t, b)", True),
    "tied": ("t = Transpose(wt)  y = MatMul(x, t)", True),
    "branches": (
        """y = If(flag) <then_branch = a () => (float[] r) { r = MatMul(x, w) },
                        else_branch = c () => (float[] s) { p = MatMul(x, w)  s = Sub(b, p) }>""",
        True,
    ),
    "by position": ("p = MatMul(x, w)  y = Add(p, each)", False),
    "normalised": ("p = MatMul(x, w)  y = LogSoftmax(p)", False),
    "read twice": ("p = MatMul(x, w)  y = Add(p, p)", False),
}
KEYS = ("--set", "last_position=y", "--set", "columns=y")


def model_of(body, shape="n, t, 6"):
    return parse(f"(float[{shape}] x, bool flag) => (float[] y) {{ {body} }}", **WEIGHTS)


@pytest.mark.parametrize("name", HEADS)
@pytest.mark.parametrize("setting", ["optimize=true", "optimize=false", "cpu-blas.gemm=openblas"])
def test_cuts_equal_those_of_the_whole(name, setting):
    model = model_of(HEADS[name][0])
    for flag, columns in [(True, [36, 0, 17, 17, -2]), (False, [5]), (False, None)]:
        feeds = {"x": floats(2, 4, 6), "flag": np.array(flag)}
        wanted = peer_outputs(model, feeds)[0][:, -1:]
        if columns is not None:
            feeds["y.columns"] = np.array(columns)
            wanted = wanted[..., columns]
        found = run_model(model, feeds, *KEYS, "--set", setting)[0]
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-5, strict=True)


@pytest.mark.parametrize("name", HEADS)
def test_the_product_shrinks_where_it_can(name):
    body, shrinks = HEADS[name]
    nodes = placed_nodes(model_of(body), *KEYS)
    made_by = {output: node["op"] for node in nodes for output in node["outputs"]}
    products = [node["inputs"] for node in nodes if node["op"] == "MatMul"]
    assert all(made_by.get(inputs[0]) == "Slice" for inputs in products) == shrinks
    assert any(made_by.get(inputs[1]) == "Gather" for inputs in products) == shrinks


@pytest.mark.parametrize("body", ["y = Gemm<transB = 1>(x, wt, b)", "y = Gemm(x, w, k)"])
def test_columns_of_a_gemm(body):
    model = model_of(body, "n, 6")
    feeds = {"x": floats(3, 6), "flag": np.array(True)}
    wanted = peer_outputs(model, feeds)[0][:, [20, 3]]
    found = run_model(model, {**feeds, "y.columns": np.array([20, 3])}, "--set", "columns=y")[0]
    np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-5, strict=True)


def test_wrong_names_and_columns_are_errors():
    model = model_of(HEADS["product"][0])
    feeds = {"x": floats(2, 4, 6), "flag": np.array(True)}
    with pytest.raises(WeftError, match='last_position: no output is called "z"'):
        run_model(model, feeds, "--set", "last_position=z")
    with pytest.raises(WeftError, match=r'"y\.columns" already'):
        run_model(model, feeds, "--set", "columns=y, y")
    with pytest.raises(WeftError, match=r"indices\[1\] is 37"):
        run_model(model, {**feeds, "y.columns": np.array([0, 37])}, *KEYS)
