"""com.microsoft's DynamicQuantizeLSTM, against LSTM's equations and against ONNX Runtime."""

import itertools

import numpy as np
import onnx
import pytest
from onnxruntime.quantization import quantize_dynamic

from support.cases import Case, Constant, array_of, assert_cases, build, each_tier, run_cases
from support.cli import WeftError, run_model
from support.graphs import peer_outputs
from support.recurrent import (
    R,
    W,
    X,
    assert_rows_keep_their_bits,
    layer,
    random_layer,
    reference,
)

W_SCALE, W_ZERO_POINT, R_SCALE, R_ZERO_POINT = range(8, 12)


def quantized(plain, random, dtype=np.int8, by_column=True, centred=True):
    """A quantised twin of an LSTM, and the LSTM's outputs with the weights that its codes mean."""
    inputs, meant, factors = list(plain.inputs), list(plain.inputs), []
    limits = np.iinfo(dtype)
    for index in (W, R):
        directions, sums, depth = array_of(inputs[index]).shape
        shape = (directions, sums) if by_column else (directions,)
        codes = random.integers(limits.min, limits.max + 1, (directions, depth, sums))
        zero_points = limits.min + 128 + (not centred) * random.integers(-40, 41, shape)
        scales = np.float32(random.uniform(0.5, 1, shape) / 128 / (depth + 1) ** 0.5)
        zero, scale = (factor.reshape(directions, 1, -1) for factor in (zero_points, scales))
        meant[index] = ((codes - zero) * scale).swapaxes(1, 2)
        inputs[index] = Constant(codes.astype(dtype))
        factors += [Constant(scales), Constant(zero_points.astype(dtype))]
    case = Case(
        "DynamicQuantizeLSTM", inputs + factors, plain.attributes, plain.outputs, "com.microsoft"
    )
    return case, reference(Case("LSTM", meant, plain.attributes, plain.outputs))


@each_tier
def test_every_kind_of_codes_constant_or_fed_with_any_attributes(flags):
    random = np.random.default_rng(1)
    kinds = [*itertools.product([np.int8, np.uint8], [True, False], [True, False])]
    checks = [quantized(random_layer("LSTM", random), random, *kind) for kind in kinds * 5]
    for case, _ in checks[len(kinds) :]:
        for index in (W, R, W_SCALE, W_ZERO_POINT, R_SCALE, R_ZERO_POINT):
            if random.random() < 0.25:
                case.inputs[index] = case.inputs[index].array
    large = layer("LSTM", random, [40, 3, 0, 25, 40], (530, 270), direction="bidirectional")
    checks += [quantized(large, random), quantized(layer("LSTM", random, [3, 1], (0, 20)), random)]
    # X and h are rounded to 16 bits.
    assert_cases(checks, *flags, "--threads", 3, tolerance=2.0**-14)


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("seven_bits", [False, True])
def test_models_of_quantize_dynamic_lose_less_than_in_onnx_runtime(
    seven_bits, per_channel, tmp_path
):
    """ONNX Runtime rounds X and h to 8 bits. On AVX2 its sums saturate unless weights have 7."""
    random = np.random.default_rng(2)
    cases = [
        layer("LSTM", random, lengths, (37, 70), direction=direction)
        for lengths in ([12], [12, 5, 9])
        for direction in ("forward", "reverse", "bidirectional")
    ]
    for case in cases:
        case.inputs[X] = np.nan_to_num(case.inputs[X])
    model, feeds = build(cases)
    for output in model.graph.output:
        output.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    quantize_dynamic(
        model, tmp_path / "model.onnx", per_channel=per_channel, reduce_range=seven_bits
    )
    model = onnx.load(tmp_path / "model.onnx")
    assert {node.op_type for node in model.graph.node} == {"DynamicQuantizeLSTM"}

    exact = [output for case in cases for output in reference(case)]
    results = list(zip(run_model(model, feeds), peer_outputs(model, feeds), exact, strict=True))
    for ours, theirs, wanted in results:
        np.testing.assert_allclose(
            ours, theirs if seven_bits else wanted, atol=2.0**-7, strict=True
        )
    errors = [[np.linalg.norm(found - wanted) for found in both] for *both, wanted in results]
    ours, theirs = np.sum(errors, axis=0)
    assert ours < theirs


@pytest.mark.parametrize("by_column", [False, True])
def test_unsigned_codes_mean_what_they_do_in_onnx_runtime(by_column):
    """quantize_dynamic writes none. By column, ONNX Runtime takes only equal zero points."""
    random = np.random.default_rng(3)
    plain = layer("LSTM", random, [12, 5, 9], (37, 70), direction="bidirectional")
    plain.inputs[X] = np.nan_to_num(plain.inputs[X])
    model, feeds = build([quantized(plain, random, np.uint8, by_column, centred=by_column)[0]])
    for ours, theirs in zip(run_model(model, feeds), peer_outputs(model, feeds), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2.0**-7, strict=True)


def test_a_row_has_the_same_bits_whatever_the_threads_and_its_batch():
    random = np.random.default_rng(4)
    plain = layer("LSTM", random, [4, 5, 1, 2, 3] * 5, (40, 330), direction="reverse")
    assert_rows_keep_their_bits(quantized(plain, random, np.uint8, centred=False)[0])


@pytest.mark.parametrize(
    ("index", "array", "message"),
    [
        (W, np.zeros((1, 80, 5), np.int8), r"W is \[1,80,5\], but must be \[1,5,80\]"),
        (R, np.zeros((20, 80), np.int8), "need 3 axes"),
        (W, np.zeros((1, 5, 80), np.float32), "W is float32, but must be int8 or uint8"),
        (W_SCALE, np.ones((1, 79), "f"), r"W_scale is \[1,79\], but must be \[1\] or \[1,80\]"),
        (R_SCALE, np.ones((), "f"), r"R_scale is \[\], but must be \[1\] or \[1,80\]"),
        (R_ZERO_POINT, np.zeros(0, np.int8), r"R_zero_point is \[0\]"),
        (W_ZERO_POINT, np.zeros(1, np.uint8), "W_zero_point of type int8"),
        (R_SCALE, None, "R needs a float32 R_scale"),
    ],
)
def test_wrong_input_is_named(index, array, message):
    random = np.random.default_rng(5)
    case, _ = quantized(layer("LSTM", random, [3, 2]), random)
    for given in (array, None if array is None else Constant(array)):
        case.inputs[index] = given
        with pytest.raises(WeftError, match=message):
            run_cases([case])
