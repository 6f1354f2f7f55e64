"""Names, order, constants and opsets, as the loader reads them."""

import numpy as np
import onnx
import pytest

from support.cli import SOURCE_DIR, WeftError, run_model
from support.graphs import floats, parse

X = floats(3)


def unary(body: str, opset: int = 18, **weights: object) -> onnx.ModelProto:
    return parse(f"(float[3] x) => (float[3] y) {{ {body} }}", opset, **weights)


def test_unsorted_nodes_and_hidden_names_run() -> None:
    model = onnx.load(SOURCE_DIR / "tests/fixtures/loading/tangled.onnx")
    del model.graph.node[-1]  # the one that no provider runs
    x = 3 * floats(2, 3)
    y, clipped = run_model(model, {"x": x, "flag": np.array(True)})
    np.testing.assert_array_equal(clipped, np.minimum(x + np.float32([1, 2, 3]), 6))
    np.testing.assert_array_equal(y, np.trunc(clipped) * [2, 4, 8])


def test_a_long_chain_in_reverse_order_runs() -> None:
    count = 50_001
    names = ["x", *map(str, range(count - 1)), "y"]
    model = unary("")
    for index in reversed(range(count)):
        model.graph.node.add(op_type="Neg", input=[names[index]], output=[names[index + 1]])
    np.testing.assert_array_equal(run_model(model, {"x": X})[0], -X)


def branches(then: str) -> str:
    return f"""If (flag) <then_branch = a () => (float[3] t) {{ {then} }},
                          else_branch = b () => (float[3] e) {{ e = Neg (x) }}>"""


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Add (x, typo)", r'node "y" \(Add\): no input, initializer or node defines "typo"'),
        ("z = Neg (x)", 'output "y": no input'),
        ("y = Neg (x) y = Abs (x)", '"y" is defined twice'),
        ("x = Neg (x) y = Abs (x)", '"x" is defined twice'),
        ("flag = Not (flag) y = Abs (x)", '"flag" is defined twice'),
        ("y = Neg (y)", "cycle"),
        ("a = Neg (y) y = Add (x, a)", "cycle"),
        (f"z = {branches('t = Neg (y)')} y = Neg (z)", "cycle"),
        (f"z = {branches('t = Neg (x)')} y = Neg (t)", 'defines "t"'),
        (f"y = {branches('t = Neg (e)')}", r'\(If\): attribute "then_branch": .* defines "e"'),
        ("y = acme.Blur (x)", 'imports no opset for the domain "acme"'),
        ("y = Elu <alpha = 1.0, alpha = 2.0> (x)", 'attribute "alpha" is given twice'),
        ("y = Constant ()", "must have 1, its value"),
        ("y = Constant <value = float[3]> ()", "only dense tensors"),
    ],
)
def test_an_inconsistent_graph_is_refused(body: str, message: str) -> None:
    with pytest.raises(WeftError, match=message):
        run_model(unary(body, flag=True), {"x": X})


def test_every_form_of_constant_is_read() -> None:
    model = parse(
        """() => (int64 a, int64[2] b, float c, float[1] d, int8[1, 2] e) {
            a = Constant <value_int = -7> ()
            b = Constant <value_ints = [1, 4294967296]> ()
            c = Constant <value_float = 0.5> ()
            d = Constant <value_floats = [2.5]> ()
            e = Constant <value = int8[1, 2] {-1, 2}> ()
        }"""
    )
    expected = [-7, [1, 2**32], np.float32(0.5), np.float32([2.5]), np.int8([[-1, 2]])]
    for found, wanted in zip(run_model(model, {}), expected, strict=True):
        np.testing.assert_array_equal(found, np.asarray(wanted), strict=True)


def test_an_initializer_is_a_default_from_ir_4_and_a_constant_before() -> None:
    model = parse("(float[3] x, float[3] w) => (float[3] y) { y = Add (x, w) }", w=2 * X)
    np.testing.assert_array_equal(run_model(model, {"x": X})[0], X + 2 * X)
    np.testing.assert_array_equal(run_model(model, {"x": X, "w": X})[0], X + X)
    model.ir_version = 3
    np.testing.assert_array_equal(run_model(model, {"x": X})[0], X + 2 * X)
    with pytest.raises(WeftError, match='"w"'):
        run_model(model, {"x": X, "w": X})


def test_old_spellings_of_the_domain_and_of_attributes_work() -> None:
    model = unary("y = LeakyRelu <alpha = 0.5> (x)", opset=7)
    model.opset_import[0].domain = "ai.onnx"
    model.graph.node[0].attribute[0].ClearField("type")
    np.testing.assert_array_equal(run_model(model, {"x": -abs(X)})[0], -abs(X) / 2)


def test_opsets_begin_at_1() -> None:
    with pytest.raises(WeftError, match="opset 0, but the first is 1"):
        run_model(unary("y = Neg (x)", opset=0), {"x": X})


@pytest.mark.parametrize(
    ("declaration", "kind"),
    [
        ("seq(seq(float[3]))", "a sequence whose items are each a sequence"),
        ("seq(optional(float[3]))", "a sequence whose items are each an optional value"),
        ("optional(map(int64, float[3]))", "an optional value that holds a map"),
        ("map(int64, float[3])", "a map"),
        ("sparse_tensor(float[3])", "a sparse tensor"),
    ],
)
def test_other_kinds_of_value_are_named(declaration: str, kind: str) -> None:
    model = parse(f"({declaration} x) => ({declaration} y) {{ y = Identity (x) }}")
    with pytest.raises(WeftError, match=f'input "x": .*{kind}.*supported'):
        run_model(model, {})


def test_a_sparse_initializer_is_named() -> None:
    model = unary("y = Neg (x)")
    model.graph.sparse_initializer.add().values.name = "s"
    with pytest.raises(WeftError, match='initializer "s" is sparse'):
        run_model(model, {"x": X})
