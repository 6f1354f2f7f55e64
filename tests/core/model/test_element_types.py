"""Strings and the types of 8 bits or fewer, wherever a model can keep them."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support.cli import WeftError, run_model
from support.element_types import SMALL, STRING, assert_identical, sample
from support.graphs import parse, placed_ops


def returning(tensors, nodes=()):
    """A model whose outputs are these initializers, and then the outputs of these nodes."""
    names = [tensor.name for tensor in tensors] + [node.output[0] for node in nodes]
    outputs = [onnx.ValueInfoProto(name=name) for name in names]
    graph = helper.make_graph(nodes, "constants", [], outputs, tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 25)])


def listed(array, name):
    """The tensor with its packed bytes in int32_data."""
    tensor = numpy_helper.from_array(array, name)
    tensor.int32_data.extend(tensor.raw_data)
    tensor.ClearField("raw_data")
    assert_identical(numpy_helper.to_array(tensor), array)
    return tensor


@pytest.mark.parametrize("dtype", SMALL, ids=str)
def test_small_types_are_read_from_every_place(dtype, tmp_path):
    arrays = [sample(dtype, shape) for shape in [(), (0, 3), (2,), (3, 1), (3, 5), (71, 71)]]
    raw = [numpy_helper.from_array(array, f"raw{i}") for i, array in enumerate(arrays)]
    lists = [listed(array, f"listed{i}") for i, array in enumerate(arrays)]
    nodes = [helper.make_node("Constant", [], [f"{each.name}.node"], value=each) for each in raw]
    model = returning(raw + lists, nodes)
    inside = run_model(model, {})
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, size_threshold=0, convert_attribute=True)
    for got, wanted in zip(inside + run_model(path, {}), arrays * 6, strict=True):
        assert_identical(got, wanted)


def test_strings_are_read_from_initializers_and_constant_nodes():
    arrays = [sample(STRING, shape) for shape in [(), (0, 3), (3, 5), (900,)]]
    tensors = [numpy_helper.from_array(array, f"s{i}") for i, array in enumerate(arrays)]
    nodes = [
        helper.make_node("Constant", [], ["tensor"], value=tensors[2]),
        helper.make_node("Constant", [], ["one"], value_string="a\0b"),
        helper.make_node("Constant", [], ["many"], value_strings=["", "語"]),
    ]
    arrays += [arrays[2], np.array("a\0b", object), np.array(["", "語"], object)]
    for got, wanted in zip(run_model(returning(tensors, nodes), {}), arrays, strict=True):
        assert_identical(got, wanted)


@pytest.mark.parametrize("repeats", [1, 5000])
def test_string_constants_are_merged_by_content_and_folded(repeats):
    first, second = (np.array([x * repeats, y], object) for x, y in [("ab", "c"), ("a", "bc")])
    model = parse(
        """(int64[n] i) => (string[n] y) {
            joined = Concat<axis = 0>(first, second, again)
            y = Gather(joined, i)
        }""",
        first=first,
        second=second,
        again=first,
    )
    assert placed_ops(model) == ["Gather"]
    (got,) = run_model(model, {"i": np.arange(6)})
    assert_identical(got, np.concatenate([first, second, first]))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"data_type": TensorProto.INT4, "raw_data": b"123"}, "2 bytes, but its raw_data has 3"),
        ({"data_type": TensorProto.UINT2, "int32_data": [1, 2, 3]}, "but its int32_data has 3"),
        ({"data_type": TensorProto.STRING, "string_data": [b"a"]}, "but its string_data has 1"),
        ({"data_type": TensorProto.STRING, "raw_data": b"x" * 48}, "must be in string_data"),
        ({"data_type": TensorProto.STRING, "data_location": 1}, "must be in string_data"),
        ({"data_type": 99}, "its element type, number 99, is unknown"),
    ],
)
def test_a_tensor_that_does_not_fit_its_type_is_refused(fields, message):
    with pytest.raises(WeftError, match=f'initializer "w": .*{message}'):
        run_model(returning([TensorProto(name="w", dims=[3], **fields)]), {})
