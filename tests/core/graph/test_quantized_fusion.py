"""Quantised graphs keep their integers, give what their nodes give, and keep rows together."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import weft
from support.cli import WeftError, run_model
from support.graphs import floats, parse, peer_outputs, placed_nodes, placed_ops
from support.quantizing import MICROSOFT, codes, dynamic, packed, scales

RANDOM = np.random.default_rng(0)
WEIGHTS = {
    "w": codes(RANDOM, (40, 24), np.int8),
    "wt": codes(RANDOM, (24, 40), np.uint8),
    "w4": codes(RANDOM, (40, 24), ml_dtypes.int4),
    "u4": codes(RANDOM, (24, 40), ml_dtypes.uint4),
    "nibbles": packed(RANDOM.integers(16, size=(24, 3, 16)), 4),
    "s": scales(RANDOM, [24]) / 9,
    "z": codes(RANDOM, [24], np.int8),
    "zt": codes(RANDOM, [24], np.uint8),
    "by_depth": scales(RANDOM, [40]),
    "by_block": scales(RANDOM, (3, 24)),
    "z4": codes(RANDOM, (3, 24), ml_dtypes.int4),
    "by_block_t": scales(RANDOM, (24, 3)),
    "one": np.float32(0.02),
    "zero": np.uint8(120),
    "b": floats(24),
    "whole": np.int32(floats(24) * 99),
}
FEEDS = {"x": floats(5, 40), "picks": np.array([[3, -1], [0, 3]]), "flag": np.array(True)}

DYNAMIC = (
    "q, qs, qz = DynamicQuantizeLinear(x)  i = MatMulInteger(q, w, qz, z)  f = Cast<to = 1>(i)"
)
PAIR = "q = QuantizeLinear(x, one, zero)  a = DequantizeLinear(q, one, zero)"
COLUMNS = "v = DequantizeLinear(w, s, z)"
ROWS = "v = DequantizeLinear<axis = 0>(wt, s, zt)"
NBITS = "com.microsoft.MatMulNBits<K = 40, N = 24, block_size = 16>(x, nibbles, by_block_t)"
FUSED = ["QuantizedMatMul"]
AFTER_DYNAMIC = ["DynamicQuantizeLinear", *FUSED]
AFTER_PAIR = ["QuantizeLinear", *FUSED]

# A graph's body, and the operators that run it.
GRAPHS = {
    "dynamic": (f"{DYNAMIC}  m = Mul(qs, s)  y = Mul(f, m)", AFTER_DYNAMIC),
    "scaled twice": (f"{DYNAMIC}  m = Mul(qs, f)  y = Mul(m, s)", AFTER_DYNAMIC),
    "finished": (
        f"{DYNAMIC}  m = Mul(one, qs)  p = Mul(m, f)  r = Add(b, p)  y = Relu(r)",
        AFTER_DYNAMIC,
    ),
    "sums read twice": (
        f"{DYNAMIC}  m = Mul(qs, s)  p = Mul(f, m)  y = Sub(p, f)",
        ["DynamicQuantizeLinear", "MatMulInteger", "Cast", "Mul", "Mul", "Sub"],
    ),
    "pair": (f"{PAIR}  {COLUMNS}  p = MatMul(a, v)  y = Add(p, b)", AFTER_PAIR),
    "gemm": (
        f"{PAIR}  {ROWS}  c = DequantizeLinear(whole, one)  y = Gemm<transB = 1>(a, v, c)",
        AFTER_PAIR,
    ),
    "scaled gemm": (f"{COLUMNS}  y = Gemm<alpha = 2.0>(x, v)", ["Gemm"]),
    "weights alone": (f"{COLUMNS}  y = MatMul(x, v)", FUSED),
    "unsigned, no zero point": ("v = DequantizeLinear(wt, one)  y = Gemm<transB = 1>(x, v)", FUSED),
    "transposed": (f"{ROWS}  t = Transpose(v)  y = MatMul(x, t)", FUSED),
    "microsoft": ("v = com.microsoft.DequantizeLinear<axis = 1>(w, s)  y = MatMul(x, v)", FUSED),
    "blocks": (
        "v = DequantizeLinear<axis = 0, block_size = 16>(w4, by_block, z4)  y = MatMul(x, v)",
        FUSED,
    ),
    "transposed blocks": (
        f"{PAIR}  v = DequantizeLinear<block_size=15>(u4, by_block_t)  y = Gemm<transB = 1>(a, v)",
        AFTER_PAIR,
    ),
    "scales along the sum": (
        "v = DequantizeLinear<axis = 0>(w, by_depth)  y = MatMul(x, v)",
        ["MatMul"],
    ),
    "other readers": (f"{COLUMNS}  n = Neg(v)  y = MatMul(x, n)", ["MatMul"]),
    "in a branch": (
        f"""{COLUMNS}  y = If(flag) <then_branch = g () => (float[] r) {{ r = MatMul(x, v) }},
                                    else_branch = h () => (float[] t) {{ t = Neg(x) }}>""",
        ["If", *FUSED, "Neg"],
    ),
    "gather": (f"{ROWS}  y = Gather(v, picks)", ["QuantizedGather"]),
    "gather columns": (f"{ROWS}  y = Gather<axis = 1>(v, picks)", ["QuantizedGather"]),
    "nbits": (f"p = {NBITS}  r = Add(p, b)  y = Tanh(r)", ["MatMulNBits"]),
    "nbits, activated": (f"p = {NBITS}  y = Relu(p)", ["MatMulNBits"]),
}


def model_of(body, shape="n, 40"):
    inputs = f"float[{shape}] x, int64[2, 2] picks, bool flag"
    model = parse(f"({inputs}) => (float[] y) {{ {body} }}", 21, **WEIGHTS)
    model.ir_version = 10
    model.opset_import.append(onnx.helper.make_opsetid(MICROSOFT, 1))
    return model


def independent_outputs(model):
    """On AVX2 the sums of ONNX Runtime's MatMulInteger saturate, and the reference's do not."""
    if any(node.op_type == "MatMulInteger" for node in model.graph.node):
        return ReferenceEvaluator(model).run(None, FEEDS)
    return peer_outputs(model, FEEDS)


@pytest.mark.parametrize("name", GRAPHS)
def test_integers_reach_the_kernel(name):
    body, ops = GRAPHS[name]
    model = model_of(body)
    assert placed_ops(model) == ops
    (wanted,) = independent_outputs(model)
    for optimize in ("true", "false"):
        (got,) = run_model(model, FEEDS, "--set", f"optimize={optimize}")
        np.testing.assert_allclose(got, wanted, atol=2e-4 * np.abs(wanted).max(), strict=True)


@pytest.mark.parametrize("name", ["dynamic", "finished"])
def test_fusing_a_dynamic_product_changes_no_bit(name):
    model = model_of(GRAPHS[name][0])
    np.testing.assert_array_equal(
        run_model(model, FEEDS), run_model(model, FEEDS, "--set", "optimize=false")
    )


@pytest.mark.parametrize("name", ["dynamic", "gemm", "blocks", "gather", "nbits"])
def test_quantised_graphs_run_under_emulation(name):
    model = model_of(GRAPHS[name][0])
    (wanted,) = independent_outputs(model)
    (got,) = run_model(model, FEEDS, "--providers", "bf16-emulation,cpu-blas")
    assert 0 < np.linalg.norm(got - wanted) < 0.03 * np.linalg.norm(wanted)


def test_weights_that_no_fusion_takes_are_still_folded():
    assert placed_ops(model_of(GRAPHS["transposed"][0]), "--set", "fuse=false") == ["MatMul"]


def test_a_fused_gather_names_an_index_out_of_range():
    with pytest.raises(WeftError, match="index 24 is out of range"):
        run_model(model_of(GRAPHS["gather"][0]), {**FEEDS, "picks": np.full((2, 2), 24)})


REQUANTIZED = f"{PAIR}  {COLUMNS}  p = MatMul(a, v)  r = QuantizeLinear(p, one, zero)"
HEADS = [GRAPHS["dynamic"][0], GRAPHS["pair"][0], f"y = {NBITS}"]
HEADS.append(f"{REQUANTIZED}  y = DequantizeLinear(r, one, zero)")


@pytest.mark.parametrize("body", HEADS)
def test_the_last_position_is_cut_before_the_product_and_keeps_its_bits(body):
    model = model_of(body, "n, t, 40")
    feeds = {**FEEDS, "x": floats(2, 4, 40) * np.float32([[3], [1], [1], [0.2]])}
    (whole,) = run_model(model, feeds)
    keys = ("--set", "last_position=y", "--set", "columns=y")
    (cut,) = run_model(model, {**feeds, "y.columns": np.array([5, 0])}, *keys)
    np.testing.assert_array_equal(cut, whole[:, -1:, [5, 0]], strict=True)
    ops = [node["op"] for node in placed_nodes(model, *keys)]
    assert ops.index("Slice") < next(i for i, op in enumerate(ops) if "MatMul" in op)


def test_streams_with_dynamic_quantization_are_never_batched():
    """The first steps all have one range, so a trial would find nothing wrong with batching."""
    body = f"{DYNAMIC}  m = Mul(qs, s)  y = Mul(f, m)  next = Add(sum, y)"
    text = f"(float[n, 40] x, float[n, 24] sum) => (float[n, 24] y, float[n, 24] next) {{ {body} }}"
    model = parse(text, **{name: WEIGHTS[name] for name in ("w", "z", "s")})
    session = weft.InferenceSession(model.SerializeToString(), state="next -> sum")
    together, alone = ([session.stream() for _ in range(2)] for _ in range(2))
    for step in range(12):
        rows = [np.clip(floats(1, 40, seed=2 * step + i), -0.5, 0.5) for i in range(2)]
        feeds = [{"x": rows[0]}, {"x": rows[1] * (1 if step < 10 else 7)}]
        found = session.feed_streams(together, ["y"], feeds)
        for got, stream, feed in zip(found, alone, feeds, strict=True):
            np.testing.assert_array_equal(got, stream.feed(["y"], feed))


def test_streams_with_only_a_quantised_lstm_are_batched(tmp_path):
    """Only a batch that is tried shows that the sum over all rows forbids it."""
    text = """(float[t, n, 5] x, float[1, n, 8] h) => (float[t, 1, n, 8] y, float[1, n, 8] next) {
        o, next = LSTM<hidden_size = 8>(x, w, r, , , h)  all = ReduceSum(o)  y = Add(o, all) }"""
    model = parse(text, w=floats(1, 32, 5), r=floats(1, 32, 8))
    path = dynamic(model, tmp_path / "model.onnx")
    assert "DynamicQuantizeLSTM" in placed_ops(onnx.load(path))
    session = weft.InferenceSession(path, state="next -> h", row_axes="x=1, h=1")
    feeds = [{"x": floats(3, 1, 5, seed=i)} for i in range(2)]
    with pytest.warns(weft.WeftWarning, match="streams run one at a time"):
        session.feed_streams([session.stream(), session.stream()], None, feeds)
