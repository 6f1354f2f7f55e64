"""`weft compare`."""

import json
import random
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest

from support.cli import run_model, weft
from support.graphs import floats, parse
from support.random_graphs import random_model

EMULATED = ("--providers", "bf16-emulation,cpu-blas")
X = floats(8, 16)
f16, f32 = np.float16, np.float32

# Only `raised` loses much, and `lowered` shows it. `lost` is as bad, but hardly reaches the output.
CANCELLING = """
    squashed = Tanh(x)
    raised = Add(squashed, big)
    turned = Transpose(raised)
    lowered = Sub(turned, big)
    back = Transpose(lowered)
    grown = Exp(back)
    high = Add(x, big)
    lost = Sub(high, big)
    faint = Mul(lost, tiny)
    result = Add(grown, faint)
"""
PLAIN = f"(float[8, 16] x) => (float[8, 16] result) {{ {CANCELLING} }}"
IN_BRANCH = f"""(float[8, 16] x) => (float[8, 16] y, float[8, 16] z) {{
    most = ReduceMax<keepdims = 0>(x)
    flag = Greater(most, tiny)
    z, y = If(flag) <
        then_branch = yes() => (float[8, 16] other, float[8, 16] result) {{
            other = Neg(x) {CANCELLING}
        }},
        else_branch = no() => (float[8, 16] other, float[8, 16] raised) {{
            other = Abs(x) raised = Relu(x)
        }}
    >
}}"""
IN_LOOP = f"""(float[8, 16] xs) => (float[8, 16] y) {{
    n = Constant<value = int64 {{3}}>()
    y = Loop(n, , xs) <body = trip(int64 i, bool go, float[8, 16] x)
            => (bool on, float[8, 16] result) {{
        on = Identity(go) {CANCELLING}
    }}>
}}"""

RENAMED = f"(float[8, 16] x) => (float[8, 16] y) {{ {CANCELLING} y = Identity(result) }}"
SETTLED = IN_BRANCH.replace("Greater(most, tiny)", "Greater(big, tiny)")


def cancelling(text=PLAIN):
    return parse(text, big=f32(256), tiny=f32(2**-12))


def arguments(model, feeds):
    onnx.save(model, "tested.onnx")
    words = ["compare", "tested.onnx"]
    for name, array in feeds.items():
        np.save(f"{name}.npy", array)
        words += ["--input", f"{name}={name}.npy"]
    return words


def compare(model, feeds, *flags):
    result = weft(*arguments(model, feeds), "--json", *flags)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def rows(report):
    return {row["output"]: row for row in report["nodes"]}


def rounded(array):
    return array.astype(ml_dtypes.bfloat16).astype(f32)


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def cancelled(x):
    return np.exp(np.tanh(x)) + x * 2**-12


# ---- Errors ----


def test_errors_are_those_of_a_numpy_model():
    text = "(float[8, 16] x) => (float[8, 16] y) { a = Mul(x, x) b = Neg(a) y = Mul(b, x) }"
    report = compare(parse(text), {"x": X}, *EMULATED)
    a = rounded(rounded(X) * rounded(X))
    y = rounded(-a * rounded(X))
    assert [row["output"] for row in report["nodes"]] == ["a", "b", "y"]
    found = [[row[key] for key in ("error", "largest", "added")] for row in report["nodes"]]
    expected = [
        [error(a, X * X), np.abs(a - X * X).max(), error(a, X * X)],
        [error(a, X * X), np.abs(a - X * X).max(), 0],
        [error(y, -X * X * X), np.abs(y + X * X * X).max(), error(y, -a * X)],
    ]
    np.testing.assert_allclose(found, expected, rtol=1e-4)
    assert report["outputs"] == [
        {"name": "y", "error": pytest.approx(found[2][0]), "largest": pytest.approx(found[2][1])}
    ]
    assert rows(report)["b"]["share"] == 0
    assert sum(row["share"] for row in report["nodes"]) == pytest.approx(1)
    assert report["first_divergence"] is None
    assert report["first_non_finite"] is None


def test_equal_sides_have_no_error_and_inputs_are_made_up():
    result = weft("compare", "model.onnx", "--dim", "n=5", "--check")
    assert result.returncode == 0
    assert 'made up input "x": float32 [5,3]' in result.stderr
    assert "0.00e+00    0.0%  Relu -> y" in result.stdout
    assert "No node's error is over the tolerance of 0.01." in result.stdout
    assert "keep_nodes" not in result.stdout


def test_the_tolerance_decides_what_diverges_first():
    def first(*flags):
        found = compare(cancelling(), {"x": X}, *EMULATED, *flags)["first_divergence"]
        return found and found["output"]

    assert first() == "lowered"
    assert first("--tolerance", "1e-4") == "squashed"
    assert first("--tolerance", "100") is None


def test_only_check_makes_a_divergence_a_failure():
    words = arguments(cancelling(), {"x": X})
    assert weft(*words, *EMULATED).returncode == 0
    result = weft(*words, *EMULATED, "--check")
    assert result.returncode == 1
    assert "First to diverge: Sub -> lowered" in result.stdout
    assert 'output "result" has error' in result.stderr


def test_integers_count_by_the_share_that_differs():
    text = "(float[4, 2] x) => (int64[4] y) { a = Abs(x) y = ArgMax<axis = 1, keepdims = 0>(a) }"
    x = np.array([[1, 1.001], [1, 2], [2, 1], [1, 3]], f32)
    report = compare(parse(text), {"x": x}, *EMULATED)
    assert report["first_divergence"]["output"] == "y"
    assert report["outputs"][0]["error"] == 0.25


def test_a_shape_that_differs_is_an_infinite_error():
    text = "(float[2] x) => (int64[1, n] y) { a = Sub(x, one) y = NonZero(a) }"
    report = compare(parse(text, one=f32(1)), {"x": np.array([1.001, 2], f32)}, *EMULATED)
    assert report["outputs"][0]["error"] is None


@pytest.mark.parametrize("weights", ["bf16", "int8"])
def test_narrow_weights_are_compared_with_float32(weights):
    text = (
        "(float[8, 256] x) => (float[8, 256] y) { w = Transpose(v) a = MatMul(x, w) y = Relu(a) }"
    )
    model, feeds = parse(text, v=floats(256, 256)), {"x": floats(8, 256)}
    report = compare(model, feeds, "--set", f"weights={weights}")
    assert 1e-4 < rows(report)["a"]["added"] < 0.03
    assert [row["output"] for row in report["worst"]] == ["a"]
    assert report["keep"] is None
    flags = ["--set", f"weights={weights}", "--against-set", f"weights={weights}"]
    assert compare(model, feeds, *flags)["error"] == 0


def test_values_come_from_a_device():
    text = "(float[8, 16] x) => (float[16, 8] y) { a = Neg(x) b = Transpose(a) y = Add(b, b) }"
    report = compare(parse(text), {"x": X}, *EMULATED, "--against", "fake-device,cpu-blas")
    assert report["against"] == ["fake-device", "cpu-blas"]
    errors = [row["error"] for row in report["nodes"]]
    assert errors == pytest.approx([error(rounded(X), X)] * 3)
    assert rows(report)["y"]["added"] == 0


@pytest.mark.parametrize("seed", range(8))
def test_the_nodes_of_random_models_are_paired_rightly(seed):
    model, feeds = random_model(random.Random(seed))
    report = compare(model, feeds, "--providers", "fake-device,cpu-blas", "--tolerance", "1e-3")
    assert report["nodes"]
    assert report["first_divergence"] is None
    report = compare(model, feeds, *EMULATED, "--worst", "1")
    assert 0.5 < sum(row["share"] for row in report["nodes"]) < 1.001


# ---- The worst nodes ----


@pytest.mark.parametrize(
    ("text", "depth", "runs"),
    [(PLAIN, 0, 1), (IN_BRANCH, 1, 1), (IN_LOOP, 1, 3), (RENAMED, 0, 1), (SETTLED, 0, 1)],
    ids=["top", "branch", "loop", "renamed", "settled"],
)
def test_the_worst_node_adds_the_error_and_does_not_inherit_it(text, depth, runs):
    model = cancelling(text)
    report = compare(model, {model.graph.input[0].name: X}, *EMULATED)
    worst = report["worst"][0]
    assert (worst["output"], worst["op"]) == ("raised", "Add")
    assert (worst["depth"], worst["runs"]) == (depth, runs)
    assert worst["share"] > 0.9
    assert rows(report)["lowered"]["error"] > 10 * worst["error"]
    assert report["keep"]["ini"].endswith("keep_nodes = raised, lowered\n")
    assert report["keep"]["error"] < report["error"] / 10


@pytest.mark.parametrize(
    ("node", "output"),
    [("/a/Add", "raised"), ("a, b", "raised"), (" a ;b", "c #,'d\""), ("", "%41 é*")],
)
def test_pasting_the_lines_reduces_the_error(node, output):
    model = cancelling()
    model.graph.node[1].name = node
    model.graph.node[1].output[0] = model.graph.node[2].input[0] = output
    printed = weft(*arguments(model, {"x": X}), *EMULATED).stdout
    Path("weft.ini").write_text(printed[printed.index("\n; Keeping ") :])
    before = run_model(model, {"x": X}, *EMULATED)[0]
    after = run_model(model, {"x": X}, *EMULATED, "--config", "weft.ini")[0]
    assert error(before, cancelled(X)) > 0.1
    assert error(after, cancelled(X)) < 0.01
    assert f"to {error(after, cancelled(X)):.1e}"[:6] in printed


def test_the_lines_keep_what_is_kept_already():
    Path("weft.ini").write_text("[provider bf16-emulation]\nkeep_nodes = grown\n")
    report = compare(cancelling(), {"x": X}, *EMULATED, "--config", "weft.ini")
    assert report["keep"]["ini"].endswith("keep_nodes = grown, raised, lowered\n")


# ---- What is not finite ----

OVERFLOWING = """(T[8, 16] x, bool[16] keep) => (T[8, 16] y) {
    MASKING
    weights = Softmax(masked)
    scaled = Mul(x, large)
    square = Mul(scaled, scaled)
    hidden = Tanh(square)
    y = Add(hidden, weights)
}"""
MASKS = {
    "infinity": "masked = Where(keep, x, minus_infinity)",
    "lowest": "mask = Where(keep, large, lowest) low = Add(mask, lowest) masked = Add(x, low)",
    "logarithm": "flags = CastLike(keep, x) mask = Log(flags) masked = Add(x, mask)",
    "narrowed": "wide = Where(keep, zero, billion) mask = CastLike(wide, x) masked = Add(x, mask)",
}
KEEP = np.arange(16) < 9


def overflowing(dtype, mask="infinity", large=300):
    text = OVERFLOWING.replace("MASKING", MASKS[mask])
    text = text.replace("T[", "float16[" if dtype == f16 else "float[")
    lowest = np.finfo(dtype).min
    constants = {"large": dtype(large), "minus_infinity": dtype(-np.inf), "lowest": lowest}
    return parse(text, zero=f32(0), billion=f32(-1e9), **constants)


@pytest.mark.parametrize("mask", MASKS)
def test_an_overflow_is_named_though_both_sides_have_it_and_a_later_node_hides_it(mask):
    feeds = {"x": X.astype(f16), "keep": KEEP}
    report = compare(overflowing(f16, mask), feeds)
    assert report["error"] == 0
    assert report["first_non_finite"] == report["reference_non_finite"]
    assert report["first_non_finite"] == {
        "node": "",
        "op": "Mul",
        "output": "square",
        "run": 1,
        "infinities": np.count_nonzero((feeds["x"] * f16(300)).astype(f32) ** 2 >= 65520),
        "nans": 0,
        "may_be_intended": False,
    }
    assert compare(overflowing(f16, mask, large=3), feeds)["first_non_finite"] is None


@pytest.mark.parametrize("sign", [1, -1])
def test_an_overflow_is_named_in_a_node_that_would_be_fused(sign):
    text = "(float16[2, 64] x) => (float16[2, 4] y) { a = MatMul(x, w) b = Add(a, c) y = Relu(b) }"
    model = parse(text, w=np.full((64, 4), 100 * sign, f16), c=np.ones(4, f16))
    model.graph.node[0].name = "product"
    result = weft(*arguments(model, {"x": np.full((2, 64), 100, f16)}), "--check")
    assert 'First to go non-finite: MatMul "product" -> a: 8 infinite and 0 NaN' in result.stdout
    assert result.returncode == 1


def test_the_report_says_if_fusion_saves_the_outputs():
    text = "(T[2, 64] x) => (T[2, 4] y) { a = MatMul(x, w) y = Add(a, c) }"
    for name, kind, dtype in [("original", "float[", f32), ("half", "float16[", f16)]:
        weights = {"w": np.full((64, 4), 32, dtype), "c": np.full(4, -1024, dtype)}
        model = parse(text.replace("T[", kind), **weights)
        onnx.save(model, f"{name}.onnx")
    words = arguments(model, {"x": np.full((2, 64), 32, f16)})
    printed = weft(*words, "--against-model", "original.onnx").stdout
    assert "  0.00e+00   0.00e+00  y\nThat is as the model really runs" in printed
    assert "One by one they give up to inf." in printed


def test_an_overflow_in_a_loop_is_named_with_its_trip():
    text = """(float16[1] x, int64 n) => (float16[1] y) {
        y = Loop(n, , x) <body = trip(int64 i, bool go, float16[1] h) => (bool on, float16[1] g) {
            on = Identity(go) g = Mul(h, h)
        }>
    }"""
    first = compare(parse(text), {"x": np.array([2], f16), "n": 6})["first_non_finite"]
    assert (first["output"], first["run"]) == ("g", 4)


def test_a_masked_row_whose_nans_are_replaced_does_not_drown_an_overflow():
    feeds = {"x": X.astype(f16), "keep": np.zeros(16, bool)}
    model = overflowing(f16)
    assert compare(model, feeds)["first_non_finite"]["output"] == "weights"
    guard = parse("() => () { bad = IsNaN(weights) safe = Where(bad, x, weights) }").graph.node
    model.graph.node[-1].input[1] = "safe"
    model.graph.node.extend(guard)
    assert compare(model, feeds)["first_non_finite"]["output"] == "square"


def test_nor_does_the_logarithm_of_a_zero_that_is_not_used():
    text = """(float16[3] x) => (float16[3] y) {
        log = Log(x) near = Less(x, one) bucket = Where(near, x, log) y = Pow(bucket, power)
    }"""
    feeds = {"x": np.array([0, 2, 1000], f16)}
    model = parse(text, one=f16(1), power=f16(8))
    assert compare(model, feeds)["first_non_finite"]["output"] == "y"
    model = parse(text, one=f16(1), power=f16(2))
    first = compare(model, feeds, "--check")["first_non_finite"]
    assert (first["output"], first["may_be_intended"]) == ("log", True)


def test_nor_does_an_infinity_that_the_reference_has_too():
    text = """(float[2] x) => (float[2] y, float[2] z) {
        inverse = Reciprocal(x) y = Tanh(inverse) high = Add(x, big) low = Sub(high, big)
        shifted = Sub(low, one) z = Reciprocal(shifted)
    }"""
    model = parse(text, big=f32(128), one=f32(1))
    report = compare(model, {"x": np.array([0, 1.25], f32)}, *EMULATED)
    assert report["reference_non_finite"]["output"] == "inverse"
    assert report["first_non_finite"]["output"] == "z"


def test_a_mask_that_rounds_to_infinity_is_no_error_until_it_makes_a_nan():
    feeds = {"x": X, "keep": KEEP}
    text = "(float[8, 16] x, bool[16] keep) => (float[8, 16] y) { MASKING y = Softmax(masked) }"
    lowest = f32(-3.4e38)
    chosen = parse(text.replace("MASKING", "masked = Where(keep, x, lowest)"), lowest=lowest)
    report = compare(chosen, feeds, *EMULATED)
    assert report["first_non_finite"] is None
    expected = error(rounded(X[:, KEEP]), X[:, KEEP])
    assert rows(report)["masked"]["error"] == pytest.approx(expected)

    masking = "out = Not(keep) on = Cast<to = 1>(out) mask = Mul(on, lowest) masked = Add(x, mask)"
    report = compare(parse(text.replace("MASKING", masking), lowest=lowest), feeds, *EMULATED)
    assert report["first_non_finite"]["output"] == "mask"
    assert report["reference_non_finite"] is None
    assert report["error"] is None
    assert report["keep"]["error"] < 0.01


def test_a_half_model_is_compared_with_its_original():
    onnx.save(overflowing(f32), "original.onnx")
    report = compare(overflowing(f16), {"x": X, "keep": KEEP}, "--against-model", "original.onnx")
    scaled = (X.astype(f16) * f16(300)).astype(f32)
    assert rows(report)["scaled"]["error"] == pytest.approx(error(scaled, X * 300), rel=1e-3)
    assert rows(report)["weights"]["op"] == "Softmax"
    assert report["first_divergence"]["output"] == "square"
    assert report["first_non_finite"]["output"] == "square"
    assert report["reference_non_finite"] is None
    assert report["keep"] is None


def test_a_run_that_fails_says_what_went_non_finite_before():
    text = """(float[1] x) => (float[1] y) {
        high = Add(x, big) small = Sub(high, big) inverse = Reciprocal(small)
        bounded = Min(inverse, big) at = Cast<to = 7>(bounded) y = Gather(table, at)
    }"""
    model = parse(text, big=f32(256), table=floats(8))
    result = weft(*arguments(model, {"x": np.array([0.25], f32)}), *EMULATED)
    assert result.returncode == 1
    assert 'node "inverse" (Reciprocal) was the first to go non-finite' in result.stderr


# ---- Failures ----


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--tolerance", "-1"], 2, "--tolerance is"),
        (["--against-set", "wieghts=int8"], 2, '--against-set: unknown key "wieghts"'),
        (["--against", ""], 2, "--against: "),
        (["--against", "nobody"], 1, "nobody"),
        (["--against-model", "missing.onnx"], 1, "missing.onnx"),
    ],
)
def test_bad_arguments_are_named(flags, status, message):
    result = weft("compare", "model.onnx", *flags)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("element", "providers", "is_idle"),
    [
        ("float", "bf16-emulation,cpu-blas", False),
        ("float", "cpu-blas", False),
        ("float", "cpu-blas,bf16-emulation", True),
        ("float16", "bf16-emulation,cpu-blas", True),
    ],
)
def test_an_emulation_that_rounds_nothing_is_pointed_out(element, providers, is_idle):
    model = parse(f"({element}[8, 16] x) => ({element}[8, 16] y) {{ y = Tanh(x) }}")
    result = weft(*arguments(model, {"x": X}), "--providers", providers)
    assert result.returncode == 0
    assert ("bf16-emulation ran no node" in result.stderr) == is_idle


def test_models_must_agree_in_their_outputs():
    onnx.save(parse("(float[n, 3] x) => (float[n, 3] w) { w = Relu(x) }"), "other.onnx")
    result = weft("compare", "model.onnx", "--against-model", "other.onnx")
    assert result.returncode == 1
    assert 'only the reference has an output "w"' in result.stderr


def test_values_wait_in_the_temporary_folder_and_leave_nothing(folder):
    (folder / "scratch").mkdir()
    assert weft("compare", "model.onnx", env={"TMPDIR": "scratch"}).returncode == 0
    assert not list((folder / "scratch").iterdir())
    result = weft("compare", "model.onnx", env={"TMPDIR": "missing"})
    assert result.returncode == 1
    assert "missing: cannot keep the nodes' values there" in result.stderr
