"""weft edit merge-decoders"""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support.cli import WeftError, run_model, weft
from support.editing import assert_gives, edit, initializer_names, peer_outputs, refusal, save
from support.graphs import floats, parse

NO, YES = {"use_cache_branch": np.array([False])}, {"use_cache_branch": np.array([True])}
X = {"x": floats(2)}
PLAIN = "(float[2] x) => (float[2] y) { y = Neg(x) }"


def halves(folder, first, second):
    models = [parse(each) if isinstance(each, str) else each for each in (first, second)]
    return [
        save(model, folder / name) for model, name in zip(models, ["a.onnx", "b.onnx"], strict=True)
    ]


def merged(folder, first, second, *flags):
    return edit("merge-decoders", *halves(folder, first, second), *flags, out=folder / "out.onnx")


def assert_branches_are_the_halves(folder, feeds):
    for name, flag in [("a.onnx", NO), ("b.onnx", YES)]:
        own = {each.name for each in onnx.load(folder / name).graph.input}
        expected = peer_outputs(folder / name, {k: v for k, v in feeds.items() if k in own})
        assert_gives(folder / "out.onnx", {**feeds, **flag}, expected)


def shapes(ports):
    dims = {port.name: port.type.tensor_type.shape.dim for port in ports}
    return {n: [getattr(d, d.WhichOneof("value") or "denotation") for d in dims[n]] for n in dims}


def test_the_flag_picks_a_branch_and_must_be_given(tmp_path):
    result = merged(
        tmp_path,
        "(float[1, 1000] X) => (float[1, 1000] OUT) <float one = {1}> { OUT = Add(X, one) }",
        "(float[1, 1000] X) => (float[1, 1000] OUT) <float one = {2}> { OUT = Mul(X, one) }",
        "--flag=enable_cache",
        "--strict",
    )
    assert shapes(result.graph.input) == {"X": [1, 1000], "enable_cache": [1]}
    assert [port.name for port in result.graph.output] == ["OUT"]
    assert [node.op_type for node in result.graph.node] == ["If"]
    x = floats(1, 1000)
    assert_gives(tmp_path / "out.onnx", {"X": x, "enable_cache": np.array([False])}, [x + 1])
    assert_gives(tmp_path / "out.onnx", {"X": x, "enable_cache": np.array([True])}, [x * 2])
    with pytest.raises(WeftError, match="enable_cache"):
        run_model(tmp_path / "out.onnx", {"X": x})


def test_weights_are_matched_by_content_and_not_by_name(tmp_path):
    text = "(float[2] x) => (float[2] y) { s = MatMul(x, v) y = MatMul(s, w) }"
    one, two, three = (floats(2, 2, seed=seed) for seed in range(3))
    result = merged(tmp_path, parse(text, v=one, w=two), parse(text, v=two, w=three))
    assert [len(names) for names in initializer_names(result)] == [3, 0, 0]
    assert_branches_are_the_halves(tmp_path, X)


def test_large_constant_nodes_are_shared_and_shapes_stay_in_their_branch(tmp_path):
    model = parse(
        "(float[2] x) => (float[20, 20] y) { s = MatMul(x, w) y = Reshape(s, shape) }",
        shape=np.array([20, 20]),
    )
    table = numpy_helper.from_array(floats(2, 400))
    model.graph.node.insert(0, helper.make_node("Constant", [], ["w"], value=table))
    assert initializer_names(merged(tmp_path, model, model)) == [["w"], ["shape"], ["shape"]]
    assert (tmp_path / "out.onnx").stat().st_size < 1.2 * (tmp_path / "a.onnx").stat().st_size
    assert_branches_are_the_halves(tmp_path, X)


def test_inner_names_give_way_to_inputs_outputs_and_the_flag(tmp_path):
    first = parse(
        """(float[2] x) => (float[2] y) {
            past = Neg(x)
            use_cache_branch = Add(past, extra)
            y = Mul(use_cache_branch, t)
        }""",
        extra=floats(2, seed=1),
        t=floats(2, seed=2),
    )
    second = """(float[2] x, float[2] past, float[2] extra) => (float[2] y) {
        t = Sub(x, past)
        y = Mul(t, extra)
    }"""
    result = merged(tmp_path, first, second)
    assert list(shapes(result.graph.input)) == ["x", "past", "extra", "use_cache_branch"]
    assert_branches_are_the_halves(tmp_path, {**X, "past": floats(2, seed=3), "extra": X["x"]})


def test_declared_shapes_cover_both_models(tmp_path):
    result = merged(
        tmp_path,
        "(float[1, new, 3, 4, all] x) => (float[1, new, 3, 4, all] y) { y = Neg(x) }",
        "(float[rows, 1, 3, 5, more] x) => (float[rows, 1, 3, 5, more] y) { y = Abs(x) }",
    )
    assert shapes(result.graph.input)["x"] == ["rows", "new", 3, "", "more"]
    assert shapes(result.graph.output)["y"] == ["rows", "new", 3, "", "more"]
    x = floats(2, 1, 3, 5, 2)
    assert_gives(tmp_path / "out.onnx", {"x": x, **YES}, [abs(x)])


def test_an_output_that_the_cached_model_lacks_is_empty_unless_strict(tmp_path):
    ports = "(float[b, 4, n, 8] x) => (float[b, 4, n, 8] y, float[b, 4, n, 8] z"
    first = ports + ", float[b, 4, n, 8] cross) { y = Neg(x) z = Abs(x) cross = Relu(x) }"
    second = """(float[b, 4, n, 8] x) => (float[b, 4, n, 8] z, float[b, 4, n, 8] y) {
        cross = Neg(x) y = Abs(cross) z = Add(x, x)
    }"""
    merged(tmp_path, first, second)
    x = floats(2, 4, 3, 8)
    assert_gives(tmp_path / "out.onnx", {"x": x, **NO}, [-x, abs(x), np.maximum(x, 0)])
    assert_gives(tmp_path / "out.onnx", {"x": x, **YES}, [abs(x), x + x, floats(0, 4, 1, 8)])
    models = halves(tmp_path, first, second)
    message = refusal("merge-decoders", *models, "--strict", "-o", tmp_path / "strict.onnx")
    assert 'output "cross"' in message
    assert "b.onnx lacks it" in message


def test_outputs_that_are_inputs_or_initializers_and_inputs_with_defaults(tmp_path):
    text = "(float[2] x, float[2] d) => (float[2] y, float[2] x, float[2] w) { y = %s(x, d) }"
    first = parse(text % "Add", d=floats(2, seed=1), w=floats(2, seed=2))
    second = parse(text % "Mul", d=floats(2, seed=1), w=floats(2, seed=3))
    merged(tmp_path, first, second)
    assert_branches_are_the_halves(tmp_path, X)
    assert_branches_are_the_halves(tmp_path, {**X, "d": floats(2, seed=4)})


def test_old_models_that_list_every_initializer_as_an_input(tmp_path):
    text = "(float[2] x, float[2] w) => (float[2] y) { y = %s(x, w) }"
    models = [parse(text % op, opset=8, w=floats(2, seed=1)) for op in ("Add", "Mul")]
    for model in models:
        model.ir_version = 3
    assert list(shapes(merged(tmp_path, *models).graph.input)) == ["x", "use_cache_branch"]
    assert_branches_are_the_halves(tmp_path, X)


def test_functions_of_one_name_keep_their_own_meaning(tmp_path):
    models = []
    for op in ("Neg", "Abs"):
        model = parse("(float[2] x) => (float[2] y) { s = test.Outer(x) y = test.Same(s) }")
        for name, body in [("Outer", "test.Inner"), ("Inner", op), ("Same", "Exp")]:
            header = '<domain: "test", opset_import: ["": 18, "test": 1]>'
            text = f"{header} {name}(x) => (y) {{ y = {body}(x) }}"
            model.functions.append(onnx.parser.parse_function(text))
        models.append(model)
    assert len(merged(tmp_path, *models).functions) == 5
    x = np.float32([1, 2])
    for flag, expected in [(NO, np.exp(-x)), (YES, np.exp(x))]:
        (found,) = peer_outputs(tmp_path / "out.onnx", {"x": x, **flag})
        np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_metadata_and_opsets_are_joined(tmp_path):
    first, second = parse(PLAIN), parse(PLAIN)
    helper.set_model_props(first, {"both": "first", "a": "1"})
    helper.set_model_props(second, {"both": "second", "b": "2"})
    second.opset_import.add(domain="extra", version=3)
    first.graph.doc_string, second.graph.doc_string = "without", "with"
    result = merged(tmp_path, first, second)
    assert {e.key: e.value for e in result.metadata_props} == {"both": "first", "a": "1", "b": "2"}
    assert {o.domain: o.version for o in result.opset_import} == {"": 18, "test": 1, "extra": 3}
    notes = {a.name: a.g.doc_string for a in result.graph.node[0].attribute}
    assert notes == {"then_branch": "with", "else_branch": "without"}


def test_data_files_of_one_name_in_two_folders(tmp_path):
    text = "(float[2] x) => (float[2] y) { y = MatMul(x, w) }"
    weights = [floats(2, 2, seed=seed) for seed in (1, 2)]
    paths = [
        save(parse(text, w=w), tmp_path / d / "m.onnx", "w.bin")
        for d, w in zip("ab", weights, strict=True)
    ]
    edit("merge-decoders", *paths, out=tmp_path / "out.onnx")
    for flag, w in zip((NO, YES), weights, strict=True):
        assert_gives(tmp_path / "out.onnx", {**X, **flag}, [X["x"] @ w])


def test_models_in_the_wrong_order_get_a_warning(tmp_path):
    cached = "(float[2] x, float[2] past) => (float[2] y) { y = Add(x, past) }"
    for pair, warns in [((cached, PLAIN), True), ((PLAIN, cached), False)]:
        result = weft("edit", "merge-decoders", *halves(tmp_path, *pair), "-o", tmp_path / "out")
        assert result.returncode == 0
        assert ("the model without a cache goes first" in result.stderr) == warns


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (parse(PLAIN, opset=17), "the opset of ai.onnx is 18 in"),
        ("(double[2] x) => (float[2] y) { y = Cast<to = 1>(x) }", 'input "x": it is float32 in'),
        ("(float[2] x) => (int64[1] y) { y = Shape(x) }", 'output "y": it is float32 in'),
        ("(float[1, 2] x) => (float[2] y) { y = Squeeze(x) }", 'input "x": it has rank 1 in'),
        ("(seq(float[2]) x) => (float[2] y) { y = test.F(x) }", "another kind of value"),
        ("(float[2] x) => (float[2] y, float[2] z) { y = Neg(x) z = Abs(x) }", 'output "z"'),
        ("(float[2] y) => (float[2] y) {}", "computes it, but it is an input"),
        ("(float[2] x, bool[1] use_cache_branch) => (float[2] y) { y = Neg(x) }", "already have"),
    ],
)
def test_models_that_cannot_be_merged(second, cause, tmp_path):
    models = halves(tmp_path, PLAIN, second)
    assert cause in refusal("merge-decoders", *models, "-o", tmp_path / "out.onnx")
    assert not (tmp_path / "out.onnx").exists()
