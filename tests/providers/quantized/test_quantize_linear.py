"""QuantizeLinear, DequantizeLinear, DynamicQuantizeLinear and GatherBlockQuantized."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

from support.cases import Case, any_form, assert_cases, build, each_tier, run_cases
from support.cli import WeftError
from support.graphs import peer_outputs
from support.quantizing import MICROSOFT, codes, packed, scales, spread

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16]
INTEGERS += [ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, ml_dtypes.uint2]
SMALL_FLOATS = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2]
SMALL_FLOATS += [ml_dtypes.float8_e5m2fnuz, ml_dtypes.float4_e2m1fn]
FLOATS = [np.float32, np.float16, ml_dtypes.bfloat16]

# The data's shape, the scales' shape, the axis and the block size.
GRIDS = [
    ((), (), 1, 0),
    ((0, 3), (3,), 1, 0),
    ((3, 75), (1,), 1, 0),
    ((3, 5, 40), (5,), 1, 0),
    ((2, 300), (300,), -1, 0),
    ((3, 70), (3, 3), 1, 32),
    ((2, 5, 270), (2, 3, 270), -2, 2),
    ((7, 1), (3, 1), 0, 3),
]


def number_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def assert_same_numbers(checks, *flags):
    results = run_cases([case for case, _ in checks], *flags, opset=25)
    for (case, wanted), (got,) in zip(checks, results, strict=True):
        assert got.dtype == wanted.dtype, case
        np.testing.assert_array_equal(
            got.astype(np.float64), wanted.astype(np.float64), str(case), strict=True
        )


def linear_checks(random, grid, code_type, float_type):
    shape, scale_shape, axis, block_size = grid
    scale = scales(random, scale_shape).astype(float_type)
    zero = codes(random, scale_shape, code_type)
    each_scale, each_zero = (spread(x, shape, axis, block_size) for x in (scale, zero))
    attributes = {"axis": axis, "block_size": block_size}

    coded = codes(random, shape, code_type)
    numbers = np.asarray((coded.astype(np.float64) - each_zero) * each_scale, np.float32)
    inputs = [any_form(random, coded, constant=False), scale, zero]
    yield Case("DequantizeLinear", inputs, attributes), numbers.astype(float_type)

    # Half of these are ties, or as near to one as the type allows.
    limits = ml_dtypes.iinfo(code_type)
    reach = min(limits.max - limits.min, 2000)
    steps = random.integers(-3 * reach, 3 * reach, shape) / 2
    x = np.asarray(steps * each_scale).astype(float_type)
    quotient = np.asarray(x.astype(np.float64) / each_scale).astype(float_type).astype(np.float64)
    wanted = np.asarray(np.clip(np.rint(quotient) + each_zero, limits.min, limits.max))
    inputs = [any_form(random, x, constant=False), scale, zero]
    yield Case("QuantizeLinear", inputs, attributes), wanted.astype(np.int32).astype(code_type)


@each_tier
def test_every_integer_type_with_every_granularity(flags):
    random = np.random.default_rng(0)
    forms = itertools.product(GRIDS, INTEGERS, FLOATS)
    assert_same_numbers([c for form in forms for c in linear_checks(random, *form)], *flags)


def test_threads_share_a_tensor_in_the_middle_of_its_blocks():
    random = np.random.default_rng(1)
    grids = [((301, 333), (301, 4), 1, 100), ((301, 333), (333,), 1, 0), ((100_001,), (), 0, 0)]
    checks = [c for grid in grids for c in linear_checks(random, grid, np.int8, np.float32)]
    assert_same_numbers(checks, "--threads", 3)


def test_small_floats_match_the_reference():
    x = np.concatenate([np.random.default_rng(2).normal(0, 9, 300), [0, 1e9, -1e9, 1e-9]])
    x, scale = x.astype(np.float32), np.array(0.75, np.float32)
    cases = []
    for dtype in SMALL_FLOATS:
        cases += [
            Case("QuantizeLinear", [x, scale], {"output_dtype": number_of(dtype), "saturate": on})
            for on in (0, 1)
        ]
        cases.append(Case("DequantizeLinear", [x[:300].astype(dtype), scale]))
    model, feeds = build(cases, 25)
    assert_same_numbers(list(zip(cases, ReferenceEvaluator(model).run(None, feeds), strict=True)))


def test_attributes_and_defaults_choose_the_types():
    x = np.array([-3, 0.5, 1.5, 1025.4, np.nan, np.inf, -np.inf], np.float32)
    one, two = np.array(1, np.float32), np.array(2, ml_dtypes.float8_e8m0fnu)
    signed = {"output_dtype": TensorProto.INT16}
    coarse = {**signed, "precision": TensorProto.BFLOAT16}
    whole = np.array([-7, 2**30], np.int32)
    assert_same_numbers(
        [
            (Case("QuantizeLinear", [x, one]), np.uint8([0, 0, 2, 255, 0, 255, 0])),
            (Case("QuantizeLinear", [x[:4], one], signed), np.int16([-3, 0, 2, 1025])),
            (Case("QuantizeLinear", [x[:4], one], coarse), np.int16([-3, 0, 2, 1024])),
            (Case("QuantizeLinear", [x[:4], two], signed), np.int16([-2, 0, 1, 513])),
            (Case("QuantizeLinear", [whole, np.array(2, np.int32)], signed), np.int16([-4, 32767])),
            (Case("DequantizeLinear", [whole, one / 2]), np.float32([-3.5, 2**29])),
            (
                Case("DequantizeLinear", [whole[:1], two], {"output_dtype": TensorProto.FLOAT16}),
                np.float16([-14]),
            ),
        ]
    )


def assert_like_peer(cases, *flags):
    expected = iter(peer_outputs(*build(cases)))
    checks = [(case, [next(expected) for wanted in case.outputs if wanted]) for case in cases]
    assert_cases(checks, *flags)


@each_tier
def test_dynamic_quantization_has_the_bits_of_onnx_runtime(flags):
    random = np.random.default_rng(3)
    inputs = [random.normal(0, 3, shape) for shape in [(1,), (5, 7), (3, 33, 41), (100_003,)]]
    inputs += [np.abs(inputs[1]), -np.abs(inputs[1]), np.zeros(40), np.zeros((0, 2))]
    cases = [Case("DynamicQuantizeLinear", [np.float32(x)], outputs=[True] * 3) for x in inputs]
    assert_like_peer(cases, "--threads", 3, *flags)


def test_microsoft_s_forms_run_in_an_old_opset():
    random = np.random.default_rng(4)
    parameters = [scales(random, [3]), codes(random, [3], np.uint16)]
    data = {"QuantizeLinear": scales(random, [3, 9]) * 99}
    data["DequantizeLinear"] = codes(random, [3, 9], np.uint16)
    assert_like_peer(
        [Case(op, [x, *parameters], {"axis": 0}, domain=MICROSOFT) for op, x in data.items()]
    )


def test_gather_block_quantized():
    random = np.random.default_rng(5)
    indices = np.array([[4, -5, 0], [2, 2, -1]])
    checks = []
    forms = [(np.uint8, 2), (np.uint8, 4), (np.uint8, 8), (ml_dtypes.int4, 4), (ml_dtypes.uint4, 4)]
    for (dtype, bits), has_zero in itertools.product(forms, [False, True]):
        shares = dtype == np.uint8
        table, zero = (
            random.integers(2**bits, size=shape) if shares else codes(random, shape, dtype)
            for shape in [(5, 304), (5, 19)]
        )
        scale = scales(random, (5, 19))
        inputs = [packed(x, bits) if shares else x for x in (table, zero)]
        if not has_zero:
            zero = np.full((5, 19), 2 ** (bits - 1) if shares else 0)
        numbers = table.astype(np.float64) - spread(zero, table.shape, 1, 16)
        numbers = np.float32(numbers * spread(scale, table.shape, 1, 16))
        for axis in [0] if shares else [0, 1]:
            case = Case(
                "GatherBlockQuantized",
                [inputs[0], indices, scale, inputs[1] if has_zero else None],
                {"bits": bits, "block_size": 16, "gather_axis": axis},
                domain=MICROSOFT,
            )
            checks.append((case, numbers.take(indices, axis)))
    outside = [inputs[0], np.int32([5, -6]), scale.astype(np.float16)]
    case = Case("GatherBlockQuantized", outside, {"block_size": 16}, domain=MICROSOFT)
    assert_same_numbers([*checks, (case, np.zeros((2, 304), np.float16))])


CODES, THREE = np.zeros((2, 3), np.int8), np.ones(3, np.float32)


@pytest.mark.parametrize(
    ("inputs", "attributes", "message"),
    [
        ([CODES, THREE], {"axis": 0}, r"the scale is \[3\], but .* a single value or \[2\]"),
        ([CODES, THREE], {"axis": 2}, "axis 2 is out of range"),
        ([CODES, THREE], {"block_size": 2}, r"needs a single value or \[2,2\]"),
        ([CODES, THREE], {"block_size": -1}, "must not be negative"),
        ([CODES, THREE, CODES[:, 0]], {}, r"the zero point is \[2\], but must be \[3\]"),
        ([CODES, THREE, np.uint8([1, 2, 3])], {}, "is uint8, but its codes are int8"),
        ([THREE, THREE], {}, "float32 is not a quantised type"),
    ],
)
def test_parameters_that_do_not_fit_are_named(inputs, attributes, message):
    with pytest.raises(WeftError, match=message):
        run_cases([Case("DequantizeLinear", inputs, attributes)], opset=21)
