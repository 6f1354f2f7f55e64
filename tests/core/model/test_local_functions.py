"""Functions that a model defines for itself."""

import numpy as np
import onnx
import pytest

from support.cli import WeftError, run_model
from support.graphs import assert_matches_peer, floats, placed_ops

OPSETS = 'opset_import: ["": 18, "own": 1]'
X = {"x": floats(2, 3)}


def with_functions(body, *functions):
    header = f'<domain: "own", {OPSETS}>'
    graph = f"graph (float[2,3] x) => (float[2,3] y) {{ {body} }}"
    defined = " ".join(f"{header} {function}" for function in functions)
    return onnx.parser.parse_model(f"<ir_version: 10, {OPSETS}> {graph} {defined}")


SCALED = """Scaled <factor: float = 2.0> (x) => (y) {
    k = Constant<value_float: float = @factor>()  y = Mul(x, k) }"""


def test_each_call_has_its_own_attributes_and_defaults():
    body = "a = own.Scaled<factor = 3.0>(x)  b = own.Scaled(x)  y = Sub(a, b)"
    assert_matches_peer(with_functions(body, SCALED), X)


def test_references_pass_through_nested_calls_and_subgraphs():
    outer = """Outer <gain, slope> (x) => (y) {
        yes = Constant<value = bool {1}>()
        y = If(yes) <then_branch = t () => (float[2,3] r) {
                         s = own.Scaled<factor: float = @gain>(x)
                         r = LeakyRelu<alpha: float = @slope>(s) },
                     else_branch = e () => (float[2,3] r) { r = Neg(x) }> }"""
    model = with_functions(
        "a = own.Outer<gain = 5.0, slope = 0.5>(x)  y = own.Outer(a)", outer, SCALED
    )
    x = X["x"]
    for optimize in ("true", "false"):
        (y,) = run_model(model, X, "--set", f"optimize={optimize}")
        np.testing.assert_allclose(y, np.where(x > 0, 10 * x, 0.05 * x), 1e-6)


def test_inputs_and_outputs_may_be_left_out_or_passed_through():
    clip = "Bound (x, low, high) => (same, y) { same = Identity(x)  y = Clip(x, low, high) }"
    body = 'top = Constant<value_float = 0.1>()  "", a = own.Bound(x, "", top)  y = own.Pass(a)'
    (y,) = run_model(with_functions(body, clip, "Pass (x) => (x) {}"), X)
    np.testing.assert_array_equal(y, np.minimum(X["x"], np.float32(0.1)))


def test_overloads_are_told_apart():
    model = with_functions(
        "a = own.F(x)  y = own.F(a)", *(f"F (x) => (y) {{ y = {op}(x) }}" for op in ("Abs", "Neg"))
    )
    model.functions[1].overload = model.graph.node[1].overload = "negated"
    np.testing.assert_array_equal(run_model(model, X)[0], -np.abs(X["x"]))


def test_patterns_fuse_across_a_call():
    model = with_functions(
        "gate = own.Gate(x)  y = Mul(x, gate)", "Gate (x) => (y) { y = Sigmoid(x) }"
    )
    assert placed_ops(model) == ["Swish"]


@pytest.mark.parametrize(
    ("message", "body", "functions"),
    [
        ("calls itself", "y = own.F(x)", ["F (a) => (b) { b = own.F(a) }"]),
        ('defines "x"', "y = own.F(x)", ["F (a) => (b) { b = Add(a, x) }"]),
        ("its function has 1 and 1", "y = own.F(x, x)", ["F (a) => (b) { b = Neg(a) }"]),
        ("is defined twice", "y = own.F(x)", ["F (a) => (b) { b = Neg(a) }"] * 2),
        (r'"y@b" \(MatMul, part of F\)', "y = own.F(x)", ["F (a) => (b) { b = MatMul(a, a) }"]),
    ],
)
def test_a_faulty_function_is_refused(message, body, functions):
    with pytest.raises(WeftError, match=message):
        run_model(with_functions(body, *functions), X)
