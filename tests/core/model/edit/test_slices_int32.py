"""weft edit slices-int32"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from support.editing import assert_gives, edit, peer_outputs, save, tensors_in
from support.graphs import floats, parse

X = {"x": floats(6)}
MOST, LEAST = 2**63 - 1, -(2**63)


def narrowed(model, folder, feeds=X):
    source = save(model, folder / "in.onnx")
    result = edit("slices-int32", source, out=folder / "out.onnx")
    assert_gives(folder / "out.onnx", feeds, peer_outputs(source, feeds))
    return result


def contents(model):
    return [(a.dtype.name, a.tolist()) for a in map(numpy_helper.to_array, tensors_in(model))]


def test_indices_are_clamped_in_every_form_of_constant(tmp_path):
    model = parse(
        f"""(float[6] x) => (float[n] y) <int64[1] end = {{{LEAST}}}> {{
            axes = Constant<value_ints = [0]>()
            step = Constant<value = int64[1] {{-2}}>()
            y = Slice(x, start, end, axes, step)
        }}""",
        start=np.array([MOST]),
    )
    model.graph.value_info.append(helper.make_tensor_value_info("step", TensorProto.INT64, [1]))
    result = narrowed(model, tmp_path)
    assert contents(result) == [("int32", [n]) for n in (-(2**31), 2**31 - 1, 0, -2)]
    assert [bool(tensor.raw_data) for tensor in result.graph.initializer] == [False, True]


def test_a_node_with_one_computed_or_fed_index_keeps_them_all(tmp_path):
    model = parse(
        """(float[6] x, int64[1] fed) => (float[n] y, float[m] z) {
            size = Shape(x)
            y = Slice(x, start, size)
            z = Slice(x, start, fed)
        }""",
        start=np.array([1]),
        fed=np.array([4]),
    )
    assert narrowed(model, tmp_path) == model


def test_a_constant_that_others_read_stays_for_them(tmp_path):
    model = parse(
        """(float[6] x) => (float[n] y, float[k] again, float[6, 1] z, float[m] w, int64[1] four) {
            four = Constant<value = int64[1] {4}>()
            y = Slice(x, one, four, "", one)
            again = Slice(x, one, four)
            z = Unsqueeze(x, one)
            size = Shape(x)
            w = Slice(x, one, size)
        }""",
        one=np.array([1]),
    )
    result = narrowed(model, tmp_path)
    assert sorted(contents(result)) == [(t, [n]) for t in ("int32", "int64") for n in (1, 4)]


def test_subgraphs_and_the_outer_constants_that_they_read(tmp_path):
    model = parse(
        """(float[6] x, bool c) => (float[n] y) {
            y = If(c) <
                then_branch = t () => (float[n] p) <int64[1] end = {3}> { p = Slice(x, one, end) },
                else_branch = e () => (float[n] q) { q = Gather(x, one) }>
        }""",
        one=np.array([1]),
    )
    for choice in (True, False):
        result = narrowed(model, tmp_path, {**X, "c": np.array(choice)})
    assert contents(result) == [("int64", [1]), ("int32", [1]), ("int32", [3])]


def test_functions_are_narrowed_unless_a_caller_gives_the_index(tmp_path):
    model = parse("(float[6] x) => (float[n] y) { y = test.F<end = [3]>(x) }")
    model.functions.append(
        onnx.parser.parse_function("""<domain: "test", opset_import: ["": 18]> F<end>(x) => (y) {
            one = Constant<value_ints = [1]>()
            five = Constant<value_ints = [5]>()
            given = Constant<value_ints: ints = @end>()
            inner = Slice(x, one, five)
            y = Slice(inner, one, given)
        }""")
    )
    edit("slices-int32", save(model, tmp_path / "in.onnx"), out=tmp_path / "out.onnx")
    np.testing.assert_array_equal(peer_outputs(tmp_path / "out.onnx", X)[0], X["x"][2:4])
    nodes = onnx.load(tmp_path / "out.onnx").functions[0].node
    types = [node.attribute[0].t.data_type for node in nodes if node.op_type == "Constant"]
    assert types.count(TensorProto.INT32) == 2


def test_external_indices_stay_external(tmp_path):
    model = parse(
        "(float[6] x) => (float[n] y) { y = Slice(x, start, end) }",
        start=np.array([1]),
        end=np.array([MOST]),
    )
    source = save(model, tmp_path / "in.onnx", "in.bin")
    result = edit("slices-int32", source, out=tmp_path / "out.onnx", checked=False)
    assert all(tensor.data_location == TensorProto.EXTERNAL for tensor in tensors_in(result))
    assert contents(onnx.load(tmp_path / "out.onnx")) == [("int32", [1]), ("int32", [2**31 - 1])]
