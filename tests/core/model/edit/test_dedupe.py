"""weft edit dedupe"""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support.editing import assert_gives, edit, initializer_names, peer_outputs, save
from support.graphs import floats, graphs_in, parse

X = {"x": floats(2)}
BOTH_WAYS = [{**X, "c": np.array(choice)} for choice in (True, False)]


def deduped(model, folder, *feeds):
    source = save(model, folder / "in.onnx")
    result = edit("dedupe", source, out=folder / "out.onnx")
    for each in feeds:
        assert_gives(folder / "out.onnx", each, peer_outputs(source, each))
    return result


def holding(*tensors):
    """A model that has these initializers, and nothing that could fail to run."""
    model = parse("(float[2] x) => (float[2] y) { y = Identity(x) }")
    model.graph.initializer.extend(tensors)
    return model


def test_equal_initializers_become_one_and_lose_their_declarations(tmp_path):
    model = parse(
        "(float[2] x) => (float[2] y) { s = Add(x, a) t = Mul(s, b) y = Sub(t, c) }",
        a=floats(2, seed=1),
        b=floats(2, seed=2),
        c=floats(2, seed=1),
    )
    model.graph.value_info.extend(helper.make_tensor_value_info(n, 1, [2]) for n in "act")
    result = deduped(model, tmp_path, X)
    assert initializer_names(result) == [["a", "b"]]
    assert [each.name for each in result.graph.value_info] == ["a", "t"]


def test_type_shape_and_every_bit_count(tmp_path):
    arrays = [
        np.zeros(4, np.float32),
        np.zeros(4, np.int32),
        np.zeros((2, 2), np.float32),
        np.zeros((1, 4), np.float32),
        -np.zeros(4, np.float32),
        np.array(["ab", "c"]),
        np.array(["a", "bc"]),
    ]
    model = holding(*(numpy_helper.from_array(a, f"w{i}") for i, a in enumerate(arrays)))
    assert deduped(model, tmp_path) == model


@pytest.mark.parametrize("name", TensorProto.DataType.keys()[1:])
def test_raw_and_typed_storage_are_seen_through(name, tmp_path):
    kind = TensorProto.DataType.Value(name)
    values = np.array([1, 1, 0 if name != "FLOAT8E8M0" else 2, 1, 1])
    values = values.astype(str if name == "STRING" else helper.tensor_dtype_to_np_dtype(kind))
    other = np.roll(values, 1)
    model = holding(
        numpy_helper.from_array(values, "raw"),
        helper.make_tensor("typed", kind, [5], values),
        helper.make_tensor("other", kind, [5], other),
    )
    assert not model.graph.initializer[1].raw_data
    assert initializer_names(deduped(model, tmp_path)) == [["raw", "other"]]


def test_an_input_with_a_default_can_still_be_fed_alone(tmp_path):
    model = parse(
        "(float[2] x, float[2] a) => (float[2] y) { s = Add(x, a) t = Mul(s, b) y = Sub(t, c) }",
        **dict.fromkeys("abc", floats(2, seed=1)),
    )
    result = deduped(model, tmp_path, X, {**X, "a": floats(2, seed=5)})
    assert initializer_names(result) == [["a", "b"]]


def test_old_models_that_list_every_initializer_as_an_input(tmp_path):
    model = parse(
        "(float[2] x, float[2] a, float[2] b) => (float[2] y) { s = Add(x, a) y = Mul(s, b) }",
        opset=8,
        **dict.fromkeys("ab", floats(2, seed=1)),
    )
    model.ir_version = 3
    result = deduped(model, tmp_path, X)
    assert [each.name for each in result.graph.input] == ["x", "a"]


def test_outputs_keep_their_names_and_serve_the_others(tmp_path):
    model = parse(
        "(float[2] x) => (float[2] y, float[2] b, float[2] c) { y = Add(x, a) }",
        **dict.fromkeys("abc", floats(2, seed=1)),
    )
    assert initializer_names(deduped(model, tmp_path, X)) == [["b", "c"]]


def test_a_subgraph_uses_the_copy_around_it(tmp_path):
    model = parse("""(float[2] x, bool c) => (float[2] y) <float[2] a = {1, 2}> {
        s = Add(x, a)
        y = If(c) <
            then_branch = t () => (float[2] p) <float[2] b = {1, 2}> { p = Mul(s, b) },
            else_branch = e () => (float[2] q) <float[2] b = {3, 4}> { q = Sub(s, b) }>
    }""")
    assert initializer_names(deduped(model, tmp_path, *BOTH_WAYS)) == [["a"], [], ["b"]]


def test_sibling_subgraphs_share_a_copy_in_the_graph_around_them(tmp_path):
    """The first copy's name means something else in the other branch, so it cannot be kept."""
    model = parse("""(float[2] x, bool c) => (float[2] y) {
        y = If(c) <
            then_branch = t () => (float[2] p) <float[2] a = {1, 2}> { p = Mul(x, a) },
            else_branch = e () => (float[2] q) <float[2] b = {1, 2}> {
                a = Neg(x)
                q = Sub(a, b)
            }>
    }""")
    assert [len(each) for each in initializer_names(deduped(model, tmp_path, *BOTH_WAYS))] == [
        1,
        0,
        0,
    ]


def test_a_name_that_a_loop_body_shadows_is_not_captured(tmp_path):
    model = parse("""(float[2] x) => (float[2] y) <float[2] a = {1, 2}, float[2] b = {1, 2},
                                                   int64 trips = {3}, bool yes = {1}> {
        s = Add(x, a)
        y = Loop(trips, yes, s) <body = l (int64 i, bool go, float[2] a) => (bool on, float[2] r) {
            on = Identity(go)
            r = Mul(a, b)
        }>
    }""")
    result = deduped(model, tmp_path)
    assert len(result.graph.initializer) == 3
    weights = np.float32([1, 2])
    assert_gives(tmp_path / "out.onnx", X, [(X["x"] + weights) * weights**3])


def test_weights_that_annotations_or_training_name_are_left(tmp_path):
    model = holding(*(numpy_helper.from_array(floats(2), n) for n in ["trained", "scale", "plain"]))
    model.training_info.add().update_binding.add(key="trained", value="updated")
    note = model.graph.quantization_annotation.add(tensor_name="x")
    note.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    assert initializer_names(deduped(model, tmp_path)) == [["trained", "scale"]]


def test_a_function_shares_nothing_with_the_graph(tmp_path):
    model = parse("(float[2] x, bool c) => (float[2] y) <float[2] a = {1, 2}> { y = test.F(x, c) }")
    model.functions.append(
        onnx.parser.parse_function("""<domain: "test", opset_import: ["": 18]> F(x, c) => (y) {
        y = If(c) <
            then_branch = t () => (float[2] p) <float[2] b = {1, 2}, float[2] d = {1, 2}> {
                s = Mul(x, b)
                p = Add(s, d)
            },
            else_branch = e () => (float[2] q) { q = Neg(x) }>
    }""")
    )
    result = deduped(model, tmp_path)
    (branch,) = graphs_in(result.functions[0].node[0].attribute[0].g)
    assert [tensor.name for tensor in branch.initializer] == ["b"]
    assert initializer_names(result) == [["a"]]
