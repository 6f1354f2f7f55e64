"""weft edit convert. Results pass ONNX's checker, and are judged by numpy and ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import weft
from support import cli
from support.cli import run_model
from support.editing import edit, peer_outputs, refusal, save, tensors_in
from support.graphs import floats, graphs_in, parse
from support.package import BFLOAT16, assert_same

DTYPES = {"f16": np.dtype(np.float16), "bf16": BFLOAT16}
NUMBERS = {"f16": TensorProto.FLOAT16, "bf16": TensorProto.BFLOAT16, "f32": TensorProto.FLOAT}
STEPS = {"f16": 2**-10, "bf16": 2**-7}
NODE_CASES = sorted((Path(onnx.__file__).parent / "backend/test/data/node").glob("test_*"))

DENSE = "(float[n, 4] x) => (float[n, 3] y) { product = MatMul(x, w) y = Add(product, b) }"
W, B, X = floats(4, 3), floats(3), floats(2, 4)

each_half = pytest.mark.parametrize("to", DTYPES)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def convert(model, to, *flags, **options):
    """Writes in.onnx and out.onnx."""
    source = save(model, Path("in.onnx"))
    return edit("convert", source, "--to", to, *flags, out=Path("out.onnx"), **options)


def ops(model):
    return [node.op_type for graph in graphs_in(model.graph) for node in graph.node]


def weights(model):
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def port_types(model):
    return [port.type.tensor_type.elem_type for port in [*model.graph.input, *model.graph.output]]


def results(to, feeds):
    """Of out.onnx, in Weft and, where that can run it, in ONNX Runtime."""
    path = Path("out.onnx")
    declared = {port.name: port.type.tensor_type.elem_type for port in onnx.load(path).graph.input}
    feeds = {
        name: np.asarray(feed).astype(helper.tensor_dtype_to_np_dtype(declared[name]))
        for name, feed in feeds.items()
    }
    return [run_model(path, feeds), *([peer_outputs(path, feeds)] if to != "bf16" else [])]


def assert_as_before(to, **feeds):
    """Floats within a few steps of the type, and integers exactly."""
    expected = peer_outputs(Path("in.onnx"), feeds)
    for outputs in results(to, feeds):
        for found, wanted in zip(outputs, expected, strict=True):
            if wanted.dtype == np.float32:
                limit = 4 * STEPS[to] * np.abs(wanted).max()
                np.testing.assert_allclose(found.astype(np.float32), wanted, rtol=0, atol=limit)
            else:
                assert_same(found, wanted)


@each_half
def test_weights_and_declarations_change_and_no_node_is_added(to):
    model = onnx.shape_inference.infer_shapes(parse(DENSE, w=W, b=B))
    result = convert(model, to)
    assert ops(result) == ["MatMul", "Add"]
    assert port_types(result) == [NUMBERS[to]] * 2
    assert [hint.type.tensor_type.elem_type for hint in result.graph.value_info] == [NUMBERS[to]]
    assert_same(weights(result)["w"], W.astype(DTYPES[to]))
    assert_as_before(to, x=X)


@each_half
def test_the_inputs_and_outputs_can_stay(to):
    text = """(float[n, 4] x) => (float[n, 3] y, float[n, 3] z, float[3] b) {
        y = MatMul(x, w) z = Add(y, b) }"""
    result = convert(parse(text, w=W, b=B), to, "--keep-io")
    assert port_types(result) == [TensorProto.FLOAT] * 4
    assert [port.name for port in result.graph.output] == ["y", "z", "b"]
    assert weights(result)["w"].dtype == DTYPES[to]
    assert_as_before(to, x=X)


@each_half
@pytest.mark.parametrize("as_list", [False, True])
def test_back_to_float32_loses_nothing(to, as_list):
    every = np.arange(1 << 16, dtype=np.uint16).view(DTYPES[to])
    model = convert(parse("() => (float[n] y) { y = Identity(w) }", w=B), to)
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(every, "w"))
    if as_list:
        model.graph.initializer[0].ClearField("raw_data")
        model.graph.initializer[0].int32_data.extend(every.view(np.uint16).tolist())
    wide = convert(model, "f32")
    assert_same(weights(wide)["w"], every.astype(np.float32))
    assert weights(convert(wide, to))["w"].tobytes() == every.tobytes()


@each_half
def test_external_data_stays_external_at_half_the_size(to):
    table = floats(64, 64)
    source = save(parse("() => (float[64, 64] y) { y = Neg(w) }", w=table), Path("in.onnx"), "data")
    edit("convert", source, "--to", to, out=source)
    assert Path("in.onnx.data").read_bytes() == table.astype(DTYPES[to]).tobytes()
    assert_same(run_model(source, {})[0], -table.astype(DTYPES[to]))


@each_half
@pytest.mark.parametrize("opset", [15, 22])
def test_every_form_of_constant_and_type_attribute(to, opset):
    text = """(float[2] x, int64[2] i) => (float[2] y) {
        listed = Constant<value = float[2] {0.1, 0.2}>()
        one = Constant<value_float = 0.3>()
        two = Constant<value_floats = [0.4, 0.5]>()
        shape = Shape(x)
        zeros = ConstantOfShape(shape)
        filled = ConstantOfShape<value = float[1] {0.6}>(shape)
        counted = Cast<to = 1>(i)
        alike = CastLike(i, x)
        y = Sum(x, listed, one, two, zeros, filled, counted, alike) }"""
    result = convert(parse(text, opset), to)
    inferred = onnx.shape_inference.infer_shapes(result).graph
    types = {hint.name: hint.type.tensor_type.elem_type for hint in inferred.value_info}
    assert {types[name] for name in ["listed", "one", "two", "counted", "alike"]} == {NUMBERS[to]}
    assert (
        types["zeros"] == types["filled"] == NUMBERS["f32" if (to, opset) == ("bf16", 15) else to]
    )
    assert_as_before(to, x=floats(2), i=np.int64([1, 2]))


def test_sparse_constants_and_defaults():
    values, indices = (numpy_helper.from_array(a, "s") for a in (B, np.int64([0, 2, 3])))
    sparse = helper.make_sparse_tensor(values, indices, [4])
    model = parse("(float[4] x) => (float[4] y) { y = Add(x, c) }", x=X[0])
    model.graph.node.insert(0, helper.make_node("Constant", [], ["c"], sparse_value=sparse))
    result = convert(model, "f16")
    stored = result.graph.node[0].attribute[0].sparse_tensor.values
    assert_same(numpy_helper.to_array(stored), B.astype(np.float16))
    assert_same(weights(result)["x"], X[0].astype(np.float16))


CONTROL_FLOW = """(float[3, 4] x, bool flag)
        => (float[3, 4] y, float[2, 3, 4] steps, float[4] sum) {
    picked = If(flag) <
        then_branch = yes () => (float[3, 4] out) { out = Mul(x, w) },
        else_branch = no () => (float[3, 4] out) <float[1] k = {0.3}> { out = Add(x, k) }>
    y, steps = Loop(trips, , picked) <
        body = body (int64 i, bool go, float[3, 4] old)
                => (bool on, float[3, 4] new, float[3, 4] t) {
            on = Identity(go) new = Elu(old) t = Add(new, w) }>
    sum = Scan(w, y) <num_scan_inputs = 1,
        body = scan (float[4] total, float[4] row) => (float[4] more) { more = Add(total, row) }>
}"""


@each_half
@pytest.mark.parametrize("opset", [15, 18])
def test_subgraphs(to, opset):
    result = convert(parse(CONTROL_FLOW, opset, w=floats(4), trips=np.int64(2)), to)
    assert {tensor.data_type for tensor in tensors_in(result)} == {NUMBERS[to], TensorProto.INT64}
    for flag in (False, True):
        assert_as_before(to, x=floats(3, 4), flag=np.array(flag))


CONTAINERS = """(float[2, 4] x) => (float[n, 3] y, float[2, 4] z) {
    empty = SequenceEmpty()
    full = Loop(trips, , empty) <
        body = body (int64 i, bool go, seq(float[2, 3]) old) => (bool on, seq(float[2, 3]) new) {
            on = Identity(go) item = MatMul(x, w) new = SequenceInsert(old, item) }>
    same = Identity(full)
    y = ConcatFromSequence<axis = 0>(same)
    maybe = Optional(x)
    z = OptionalGetElement(maybe) }"""


@each_half
@pytest.mark.parametrize("flags", [[], ["--keep-io"]], ids=str)
def test_sequences_and_optionals(to, flags):
    result = convert(parse(CONTAINERS, w=W, trips=np.int64(2)), to, *flags)
    assert weights(result)["w"].dtype == DTYPES[to]
    assert ("Cast" in ops(result)) == (to == "bf16" or bool(flags))
    assert_as_before(to, x=X)


@each_half
def test_what_onnx_fixes_as_float32_stays_exact(to):
    text = """(float[1, 1, 2, 1000] x, float[4] given)
            => (float[1, 1, 2, n] y, float[a, b, c, d] z) {
        scales = Concat<axis = 0>(ones, factor)
        resized = Resize(x, , scales)
        y = Mul(resized, factor)
        codes = QuantizeLinear(x, step)
        back = DequantizeLinear(codes, step)
        z = Resize(back, , given) }"""
    exact = {
        "ones": np.ones(3, np.float32),
        "factor": np.float32([1.2345]),
        "step": np.float32(0.1),
    }
    result = convert(parse(text, **exact), to)
    assert port_types(result) == [NUMBERS[to], TensorProto.FLOAT, NUMBERS[to], NUMBERS[to]]
    for name, tensor in exact.items():
        assert_same(weights(result)[name], np.asarray(tensor))
    if to == "f16":
        feeds = {"x": np.ones((1, 1, 2, 1000), np.float16), "given": np.ones(4, np.float32)}
        assert peer_outputs(Path("out.onnx"), feeds)[0].shape == (1, 1, 2, 1234)


@each_half
def test_arithmetic_on_sizes_lengths_and_positions_stays_exact(to):
    text = """(float[n] x, int64[2] lengths, float[1] share)
            => (int64[1] half, float[1] size, int64[2] frames, int64[1] used, float[2] turn) {
        shape = Shape(x)
        size = Cast<to = 1>(shape)
        halved = Div(size, two)
        half = Cast<to = 7>(halved)
        samples = Cast<to = 1>(lengths)
        divided = Div(samples, two)
        floored = Floor(divided)
        frames = Cast<to = 7>(floored)
        part = Mul(share, size)
        used = Cast<to = 7>(part)
        angle = Mul(samples, two)
        turn = Sin(angle) }"""
    convert(parse(text, two=np.float32(2)), to)
    feeds = {"lengths": np.int64([160_003, 4099]), "share": np.float32([0.7531])}
    assert_as_before(to, x=np.zeros(100_003, np.float32), **feeds)


@each_half
def test_sums_of_integer_products_do_not_overflow(to):
    text = """(float[1, 64] x) => (float[1, 2] y) {
        codes, step, zero = DynamicQuantizeLinear(x)
        sums = MatMulInteger(codes, w, zero)
        wide = Cast<to = 1>(sums)
        scale = Mul(step, w_step)
        y = Mul(wide, scale) }"""
    convert(parse(text, w=np.full((64, 2), 63, np.int8), w_step=np.float32(1e-5)), to)
    assert_as_before(to, x=np.ones((1, 64), np.float32))


@each_half
@pytest.mark.parametrize("opset", [14, 22])
def test_a_mask_stays_finite_and_the_user_is_told(to, opset):
    text = """(int64[3] mask) => (float[3] y, float[3] z) {
        kept = Cast<to = 1>(mask)
        dropped = Sub(one, kept)
        y = Mul(dropped, lowest)
        shape = Shape(mask)
        z = ConstantOfShape<value = float[1] {-3.4028235e38}>(shape) }"""
    model = parse(text, opset, one=np.float32(1), lowest=np.finfo(np.float32).min)
    told = cli.weft("edit", "convert", save(model, Path("in.onnx")), "--to", to, "-o", "out.onnx")
    assert 'largest finite value in 2 constants, such as -3.40282e+38 in "lowest"' in told.stderr
    lowest = {"f16": -65504, "bf16": -(2.0**128 - 2.0**120)}[to]
    for y, z in results(to, {"mask": np.int64([1, 0, 1])}):
        assert (y.tolist(), z.tolist()) == ([0, lowest, 0], [lowest] * 3)


def test_infinity_stays_and_an_epsilon_does_not_vanish():
    text = "() => (float[4] y) { y = Add(w, epsilon) }"
    given = {"w": np.float32([np.inf, -np.inf, 1e5, 1e-12]), "epsilon": np.float32(1e-12)}
    model = weft.edit.Model(parse(text, **given).SerializeToString())
    with pytest.warns(weft.WeftWarning) as told:
        assert model.convert(np.float16) == 2
    assert 'such as 100000 in "w"' in str(told[0].message)
    assert 'such as 1e-12 in "epsilon"' in str(told[1].message)
    found = weights(onnx.load_from_string(model.to_bytes()))
    assert_same(found["w"], np.float16([np.inf, -np.inf, 65504, 0]))
    assert found["epsilon"] == 2**-24


CONVOLUTIONS = """(float[1, 2, 8] x) => (float[1, 2, 4] y) {
    first = Conv(x, w) second = Conv(first, w) y = Tanh(second) }"""


@pytest.mark.parametrize(("opset", "casts"), [(11, 0), (17, 3), (22, 0)])
def test_an_operator_without_bfloat16_is_cast_around_but_its_weights_narrow(opset, casts):
    model = parse(CONVOLUTIONS, opset, w=floats(2, 2, 3) / 4)
    result = convert(model, "bf16", checked=opset >= 13)
    assert ops(result).count("Cast") == casts
    assert weights(result)["w"].dtype == BFLOAT16
    assert_as_before("bf16", x=floats(1, 2, 8))
    told = cli.weft("edit", "convert", "in.onnx", "--to=bfloat16", "-o", "out.onnx").stderr
    assert ("other programs will refuse it" in told) == (opset < 13)
    assert convert(result, "bf16", checked=False) == result


@pytest.mark.parametrize("keep", [["Mul", "Sqrt"], ["square", "y"]], ids=str)
def test_kept_nodes_do_not_overflow(keep):
    model = parse("(float[1] x) => (float[1] y) { square = Mul(x, x) y = Sqrt(square) }")
    convert(model, "f16", *(f"--keep={name}" for name in keep))
    assert_as_before("f16", x=np.float32([1000]))


def test_an_unknown_operator_keeps_its_types():
    text = "(float[4] x) => (float[4] y) { a = Relu(x) b = test.Mystery(a, w) y = Add(b, w) }"
    model = weft.edit.Model(parse(text, w=X[0]).SerializeToString())
    with pytest.warns(weft.WeftWarning, match="1 node, such as a Mystery"):
        model.convert("f16")
    result = onnx.load_from_string(model.to_bytes())
    assert ops(result) == ["Constant", "Relu", "Cast", "Mystery", "Cast", "Add"]
    assert_same(weights(result)["w"], X[0])


@pytest.mark.filterwarnings("ignore::weft.WeftWarning")
@pytest.mark.parametrize(("to", "keep_io"), [("f16", False), ("f16", True), ("bf16", False)])
def test_every_node_case_of_onnx_stays_valid(to, keep_io):
    for case in NODE_CASES:
        model = weft.edit.Model(case / "model.onnx")
        stored = onnx.load_from_string(model.to_bytes())
        if to == "bf16" and any(not i.domain and i.version < 13 for i in stored.opset_import):
            continue
        model.convert(to, keep_io=keep_io)
        try:
            onnx.checker.check_model(model.to_bytes(), full_check=True)
        except Exception as error:
            with pytest.raises(type(error)):
                onnx.checker.check_model(stored, full_check=True)


def test_mistakes_are_named_and_change_nothing():
    model = parse(DENSE, w=W, b=B)
    start = ("convert", save(model, Path("in.onnx")), "-o", "out.onnx")
    assert "--to bf16, f16 or f32" in refusal(*start, status=2)
    assert '--to is "int8"' in refusal(*start, "--to=int8", status=2)
    assert '"Softmax" is to be kept' in refusal(*start, "--to=f16", "--keep=Softmax")
    assert not Path("out.onnx").exists()

    model.graph.initializer[1].raw_data = b"short"
    damaged = weft.edit.Model(model.SerializeToString())
    with pytest.raises(weft.InvalidGraph, match='tensor "b": its stored float32 elements do not'):
        damaged.convert("f16")
    assert onnx.load_from_string(damaged.to_bytes()) == model
