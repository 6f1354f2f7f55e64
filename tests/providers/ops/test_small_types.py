"""Strings and the types of 8 bits or fewer: moved, cast as ONNX says, and else refused."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper
from onnx.reference.ops.op_cast import cast_to

from support.cases import Case, Constant, View, run_cases
from support.element_types import (
    E8M0,
    FLOAT4,
    FLOAT8,
    SMALL,
    SMALL_INTEGERS,
    STRING,
    all_codes,
    assert_identical,
    sample,
)
from support.nodes import BFLOAT16, assert_refused, ints

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
number_of = helper.np_dtype_to_tensor_dtype


def cast(array, dtype, **attributes):
    return Case("Cast", [array], {"to": number_of(np.dtype(dtype)), **attributes})


def results_of(cases, opset=25):
    return [result for (result,) in run_cases(cases, opset=opset)]


def assert_same_numbers(got, wanted):
    """As assert_identical(), but any NaN will do for another."""
    assert got.dtype == wanted.dtype
    got, wanted = got.astype(np.float64), wanted.astype(np.float64)
    np.testing.assert_array_equal(got, wanted, strict=True)
    np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(wanted[wanted == 0]))


def around_every_code(dtype):
    """Each number of the type, each tie, the float32s next to those, and what lies beyond."""
    exact = all_codes(dtype).astype(np.float64)
    exact = np.unique(np.abs(exact[np.isfinite(exact)]))
    steps = np.append(exact, 2 * exact[-1] - exact[-2])
    marks = np.concatenate([steps, (steps[1:] + steps[:-1]) / 2, [1e-42, 1e30, np.inf]])
    marks = marks.astype(np.float32)
    near = np.concatenate([marks, *(np.nextafter(marks, np.float32(end)) for end in (0, np.inf))])
    return np.concatenate([near, -near])


@pytest.mark.parametrize("dtype", SMALL, ids=str)
def test_every_code_is_cast_to_the_wider_types(dtype):
    codes = all_codes(dtype)
    targets = [np.float32, np.float64, np.float16, BFLOAT16, bool]
    if dtype in SMALL_INTEGERS:
        targets += [np.int8, np.uint8, np.int64, np.uint64]
    exact = codes.astype(np.int64 if dtype in SMALL_INTEGERS else np.float64)
    found = results_of([cast(View(codes, [0], reverse=True), target) for target in targets])
    for got, target in zip(found, targets, strict=True):
        assert_same_numbers(got, exact.astype(target))


@pytest.mark.parametrize("saturate", [0, 1])
@pytest.mark.parametrize("dtype", [*FLOAT8, FLOAT4], ids=str)
def test_a_cast_to_a_small_float_rounds_and_saturates_as_the_reference(dtype, saturate):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    sources = [around_every_code(dtype), halves[~np.isnan(halves)], np.arange(-600, 600)]
    if dtype != FLOAT4:
        sources += [np.array([np.nan, -np.nan], np.float32), *map(all_codes, [*FLOAT8, E8M0])]
    sources += [all_codes(FLOAT4), *map(all_codes, SMALL_INTEGERS)]
    sources = [source for source in sources if source.dtype != dtype]
    found = results_of([cast(source, dtype, saturate=saturate) for source in sources])
    for got, source in zip(found, sources, strict=True):
        assert_same_numbers(got, cast_to(source.astype(np.float32), number_of(dtype), saturate))


def test_float64_is_rounded_once():
    (got,) = results_of([cast(np.array([1.0625, 1.0625 + 2**-40]), FLOAT8[0])])
    assert got.astype(float).tolist() == [1, 1.125]


def test_infinity_saturates_to_a_fnuz_type_only_from_opset_24():
    cases = [cast(np.array([np.inf, -1e9], np.float32), ml_dtypes.float8_e4m3fnuz)]
    np.testing.assert_array_equal(results_of(cases, 23)[0].astype(float), [np.nan, -240])
    np.testing.assert_array_equal(results_of(cases, 24)[0].astype(float), [240, -240])


@pytest.mark.parametrize("saturate", [0, 1])
@pytest.mark.parametrize("mode", ["up", "down", "nearest"])
def test_a_cast_to_e8m0_follows_the_table_in_the_standard(mode, saturate):
    """onnx.reference departs from it for 0 and infinity, and overlooks two bits in rounding up."""
    source = np.append(np.abs(around_every_code(E8M0)), np.float32([0, np.nan, 1.125, 1.25]))
    exact = source.astype(np.float64)
    fraction, exponent = np.frexp(exact)
    rises = {"up": fraction > 0.5, "down": False, "nearest": fraction >= 0.75}[mode]
    wanted = np.where(np.isnan(exact), np.nan, np.ldexp(1.0, exponent - 1 + rises))
    wanted[exact < 2.0**-127] = 2.0**-127 if saturate else np.nan
    wanted[exact > 2.0**127] = 2.0**127 if saturate else np.nan
    plain = np.outer(2.0 ** np.arange(-120, 120), [1, 1.01, 1.49, 1.5, 1.99]).astype(np.float32)

    attributes = {"saturate": saturate, "round_mode": mode}
    found = results_of([cast(source, E8M0, **attributes), cast(plain, E8M0, **attributes)])
    np.testing.assert_array_equal(found[0].astype(np.float64), wanted)
    assert_identical(found[1], cast_to(plain, TensorProto.FLOAT8E8M0, saturate, mode))


@pytest.mark.parametrize("dtype", SMALL_INTEGERS, ids=str)
def test_a_cast_to_a_small_integer_truncates_and_wraps(dtype):
    sources = [np.arange(-300, 300), np.arange(-20, 20, 0.25, np.float32), np.array([True, False])]
    sources += [all_codes(FLOAT4), *map(all_codes, SMALL_INTEGERS)]
    found = results_of([Case("CastLike", [source, all_codes(dtype)]) for source in sources])
    for got, source in zip(found, sources, strict=True):
        assert_same_numbers(got, source.astype(np.float64).astype(np.int64).astype(dtype))


@pytest.mark.parametrize("dtype", [*SMALL, STRING], ids=str)
def test_movement_takes_every_type(dtype):
    x, y = sample(dtype, (3, 5)), sample(dtype, (3, 5), seed=1)
    view, mask = View(x, [1, 0], reverse=True), np.arange(15).reshape(3, 5) % 4 == 0
    blank = np.full(1, "", object) if dtype == STRING else np.zeros(1, np.uint8).view(dtype)
    picks = ints(2, 0, 1, 1, 0).reshape(1, 5)
    scattered = x.copy()
    np.put_along_axis(scattered, picks, y[:1], 0)
    checks = [
        (Case("Identity", [view]), x),
        (Case("Concat", [view, Constant(y)], {"axis": 1}), np.hstack([x, y])),
        (Case("Tile", [x, ints(2, 30)]), np.tile(x, (2, 30))),
        (Case("Gather", [Constant(x), ints(2, 0)]), x[[2, 0]]),
        (Case("GatherElements", [view, picks]), np.take_along_axis(x, picks, 0)),
        (Case("GatherND", [x, ints(1, 4).reshape(1, 2)]), x[1, 4:]),
        (Case("ScatterElements", [x, picks, y[:1]]), scattered),
        (Case("ScatterND", [x, ints(0).reshape(1, 1), y[:1]]), np.vstack([y[:1], x[1:]])),
        (Case("Compress", [x, mask.ravel()]), x[mask]),
        (Case("Where", [mask, view, y[0]]), np.where(mask, x, y[0])),
        (Case("Pad", [x[0], ints(1, 0)]), np.concatenate([blank, x[0]])),
        (
            Case("Pad", [x, ints(1, 0, 0, 2)], {"mode": "edge"}),
            x[[0, 0, 1, 2]][:, [*range(5), 4, 4]],
        ),
        (Case("Trilu", [x]), np.where(np.triu(np.ones((3, 5), bool)), x, blank)),
        (Case("ReverseSequence", [x, ints(3, 3, 3, 3, 3)]), x[::-1]),
        (Case("OneHot", [ints(1), ints(3), y[0, :2]]), y[:1, [0, 1, 0]]),
        (Case("CastLike", [view, y]), x),
    ]
    for got, (_, wanted) in zip(results_of([case for case, _ in checks]), checks, strict=True):
        assert_identical(got, wanted)


def test_strings_are_equal_by_their_bytes():
    x, y = sample(STRING, (40, 1)), sample(STRING, (300,), seed=1)
    (got,) = results_of([Case("Equal", [x, Constant(y)])])
    assert_identical(got, x == y)


@pytest.mark.parametrize("dtype", [FLOAT8[0], SMALL_INTEGERS[0], STRING], ids=str)
def test_arithmetic_refuses_them(dtype):
    x = sample(dtype, (2, 2))
    name = "string" if dtype == STRING else str(dtype).replace("_", "")
    for op in ("Add", "Less", "Max", "Pow", "MatMul", "Gemm"):
        assert_refused(name, op, [x, x])
    for op in ("Abs", "Clip", "ReduceMax", "ArgMax", "Softmax", "NonZero", "Unique"):
        assert_refused(name, op, [x])
    assert_refused(name, "TopK", [x, ints(1)], outputs=2)
    assert_refused(name, "CumSum", [x, ints(0)])
    assert_refused(name, "ScatterElements", [x, np.zeros((2, 2), np.int64), x], reduction="add")


def test_what_cannot_be_cast_or_compared_is_refused():
    words, codes = sample(STRING, (2,)), all_codes(E8M0)
    assert_refused("output 0 is int4", "Cast", [words], to=TensorProto.INT4)
    assert_refused("input 0 is float8e8m0", "Cast", [codes], to=TensorProto.STRING)
    assert_refused('round_mode is "even"', "Cast", [codes], 24, to=1, round_mode="even")
    assert_refused("not defined for float8e8m0", "Equal", [codes, codes])
    value = helper.make_tensor("value", TensorProto.STRING, [1], [b"a"])
    assert_refused("a value of type string", "ConstantOfShape", [ints(2)], value=value)
