"""weft edit externalize and embed, and what survives every edit."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from support.editing import (
    assert_gives,
    edit,
    external_entries,
    peer_outputs,
    refusal,
    save,
    tensors_in,
)
from support.graphs import floats, parse

UNKNOWN_FIELDS = bytes.fromhex("b83e2ac23e03616263cd3e01020304")  # 999, 1000 and 1001


def mixed_model():
    model = parse(
        """(float[256] x, bool c) => (float[256] y, float[255] small) {
            s = Add(x, raw)
            t = Mul(s, typed)
            y = If(c) <
                then_branch = t () => (float[256] p) { p = Add(t, inner) },
                else_branch = e () => (float[256] q) { q = Sub(t, attribute) }>
        }""",
        raw=floats(256, seed=1),
        small=floats(255),
    )
    model.graph.initializer.append(helper.make_tensor("typed", 1, [256], floats(256, seed=2)))
    branch = model.graph.node[2].attribute[0].g
    branch.initializer.append(numpy_helper.from_array(floats(256, seed=3), "inner"))
    value = numpy_helper.from_array(floats(256, seed=4), "value")
    model.graph.node.insert(0, helper.make_node("Constant", [], ["attribute"], value=value))
    return model


def externals(model):
    return {t.name: external_entries(t) for t in tensors_in(model) if t.external_data}


def test_tensors_of_1024_bytes_move_to_aligned_places_in_one_file(tmp_path):
    source = save(mixed_model(), tmp_path / "in.onnx")
    moved = externals(edit("externalize", source, out=tmp_path / "out.onnx"))
    assert set(moved) == {"raw", "typed", "inner", "value"}
    assert {entries["location"] for entries in moved.values()} == {"out.onnx.data"}
    assert sorted(int(entries["offset"]) for entries in moved.values()) == [0, 4096, 8192, 12288]

    assert not externals(edit("embed", tmp_path / "out.onnx", out=tmp_path / "back.onnx"))
    for choice in (True, False):
        feeds = {"x": floats(256), "c": np.array(choice)}
        assert_gives(tmp_path / "out.onnx", feeds, peer_outputs(source, feeds))
        assert_gives(tmp_path / "back.onnx", feeds, peer_outputs(source, feeds))


def test_the_name_and_the_threshold_can_be_chosen(tmp_path):
    source = save(mixed_model(), tmp_path / "in.onnx")
    result = edit("externalize", source, "--data=w.bin", "--least-bytes=0", out=tmp_path / "a.onnx")
    assert externals(result)["small"]["location"] == "w.bin"
    assert "small" not in externals(edit("externalize", tmp_path / "a.onnx", out=tmp_path / "b"))
    for name in ("../w.bin", "/w.bin", "", "c.onnx"):
        assert "data file" in refusal(
            "externalize", source, "--data", name, "-o", tmp_path / "c.onnx"
        )


@pytest.mark.parametrize("name", ["INT4", "UINT2", "BFLOAT16", "UINT32", "COMPLEX128", "BOOL"])
def test_lists_of_numbers_become_the_bytes_of_their_type(name, tmp_path):
    kind = TensorProto.DataType.Value(name)
    values = (np.arange(4099) % 3).astype(helper.tensor_dtype_to_np_dtype(kind))
    model = parse("(float[2] x) => (float[2] y) { y = Neg(x) }", words=np.array(["a" * 2000]))
    model.graph.initializer.append(helper.make_tensor("w", kind, values.shape, values))
    result = edit("externalize", save(model, tmp_path / "in.onnx"), out=tmp_path / "out.onnx")
    assert set(externals(result)) == {"w"}
    assert (tmp_path / "out.onnx.data").read_bytes() == numpy_helper.from_array(values).raw_data


def strange_model():
    """It has what Weft cannot run or does not know, and nothing for an edit to do."""
    model = parse(
        "(float[2] x) => (float[2] y) { y = test.Strange<a = -1, b = [0.5], c = [-2, 3]>(x, w) }",
        w=floats(300),
    )
    model.graph.input.append(
        helper.make_value_info("map", helper.make_map_type_proto(8, model.graph.input[0].type))
    )
    model.graph.initializer.add(name="future", data_type=99, dims=[3], raw_data=b"\7" * 1500)
    model.graph.initializer.add(name="listed", data_type=98, dims=[2], int32_data=[-1, 5])
    model.graph.sparse_initializer.add(
        values=numpy_helper.from_array(floats(400), "sparse"),
        indices=numpy_helper.from_array(np.arange(400)),
        dims=[1000],
    )
    model.functions.add(name="F", domain="test", doc_string="a function")
    model.training_info.add().algorithm.name = "training"
    model.metadata_props.add(key="note", value="cut\0here, or not é")
    model.model_version = -7
    node = model.graph.node[0]
    for part in (model, model.graph, node, node.attribute[0], model.graph.initializer[0]):
        part.doc_string = "before\0after"
        part.MergeFromString(UNKNOWN_FIELDS)
    model.graph.input[0].type.tensor_type.shape.dim[0].MergeFromString(UNKNOWN_FIELDS)
    return model


@pytest.mark.parametrize("verb", ["dedupe", "slices-int32", "embed", "externalize"])
def test_what_an_edit_does_not_touch_survives(verb, tmp_path):
    model = strange_model()
    edit(verb, save(model, tmp_path / "in.onnx"), out=tmp_path / "out.onnx", checked=False)
    result = edit("embed", tmp_path / "out.onnx", out=tmp_path / "back.onnx", checked=False)
    assert result.SerializeToString() == model.SerializeToString()


def test_it_survives_a_merge_too(tmp_path):
    model = strange_model()
    source = save(model, tmp_path / "in.onnx")
    result = edit("merge-decoders", source, source, out=tmp_path / "out.onnx", checked=False)
    for branch in result.graph.node[0].attribute:
        assert branch.g.node == model.graph.node
        assert branch.g.SerializeToString().endswith(UNKNOWN_FIELDS)
    assert result.graph.initializer[0] == model.graph.initializer[0]
    result.graph.CopyFrom(model.graph)
    assert result.SerializeToString() == model.SerializeToString()
