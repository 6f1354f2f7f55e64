"""weft.convert(), against numpy and ml_dtypes."""

import array
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import weft
from support.package import BFLOAT16, DEVICE, assert_same, identity_model

HALVES = [np.dtype(np.float16), BFLOAT16]
EVERY_HALF = np.arange(1 << 16, dtype=np.uint16)

each_half = pytest.mark.parametrize("half", HALVES, ids=str)
pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")

Converter = Callable[..., np.ndarray]


def among_nans(numbers: np.ndarray, to: Any, **options: Any) -> np.ndarray:
    """The vector code leaves any block that holds a NaN to the portable code."""
    mixed = np.stack([numbers, np.full(numbers.shape, np.nan, numbers.dtype)], -1)
    return weft.convert(mixed, to, **options)[..., 0].copy()


@pytest.fixture(params=[weft.convert, among_nans], ids=["vector", "portable"])
def convert(request: pytest.FixtureRequest) -> Converter:
    return request.param


def bits(numbers: np.ndarray) -> np.ndarray:
    return numbers.view(f"u{numbers.itemsize}")


def assert_same_bits(found: np.ndarray, expected: np.ndarray) -> None:
    """A NaN may have any payload."""
    is_nan = np.isnan(expected)
    assert found.dtype == expected.dtype
    assert_same(np.isnan(found), is_nan)
    assert_same(np.signbit(found), np.signbit(expected))
    assert_same(bits(found)[~is_nan], bits(expected)[~is_nan])


def hard_numbers(half: np.dtype) -> np.ndarray:
    """Each number of the type and each tie, the float32 on either side, and random ones."""
    exact = EVERY_HALF[: 1 << 15].view(half)
    exact = exact[np.isfinite(exact)].astype(np.float64)
    following = np.append(exact[1:], 2 * exact[-1] - exact[-2])
    marks = bits(np.concatenate([exact, (exact + following) / 2]).astype(np.float32))
    random = np.random.default_rng(0).integers(0, 0x7F800000, 100_000, np.uint32)
    limits = np.uint32([0x007FFFFF, 0x7F7FFFFF, 0x7F800000])
    positive = np.concatenate([marks, marks + 1, marks[1:] - 1, random, limits]).view(np.float32)
    return np.concatenate([positive, -positive])


def truncated(numbers: np.ndarray, half: np.dtype) -> np.ndarray:
    nearest = numbers.astype(half)
    went_outwards = np.abs(nearest.astype(np.float32)) > np.abs(numbers.astype(np.float32))
    return (bits(nearest) - went_outwards).view(half)


@each_half
def test_every_half_widens_exactly_and_comes_back(convert: Converter, half: np.dtype) -> None:
    wide = convert(EVERY_HALF.view(half), np.float32)
    assert_same_bits(wide, EVERY_HALF.view(half).astype(np.float32))
    assert_same(bits(convert(wide, half)), EVERY_HALF)
    assert_same(bits(convert(wide, half, rounding="truncate")), EVERY_HALF)


@each_half
def test_rounding_is_to_nearest_even(convert: Converter, half: np.dtype) -> None:
    numbers = hard_numbers(half)
    assert_same_bits(convert(numbers, half), numbers.astype(half))


@each_half
def test_truncation_is_toward_zero(convert: Converter, half: np.dtype) -> None:
    numbers = hard_numbers(half)
    assert_same_bits(convert(numbers, half, rounding="truncate"), truncated(numbers, half))


@each_half
@pytest.mark.parametrize("rounding", ["nearest-even", "truncate"])
def test_a_nan_stays_one_whatever_its_payload(half: np.dtype, rounding: Any) -> None:
    payloads = np.uint32([*(1 << np.arange(23)), 0xFFFF, 0x7FFFFF])
    nans = np.concatenate([payloads | 0x7F800000, payloads | 0xFF800000]).view(np.float32)
    assert_same_bits(weft.convert(nans, half, rounding=rounding), nans.astype(half))


@pytest.mark.parametrize(("source", "to"), [HALVES, HALVES[::-1]], ids=str)
def test_one_half_becomes_the_other(convert: Converter, source: np.dtype, to: np.dtype) -> None:
    wide = EVERY_HALF.view(source).astype(np.float32)
    assert_same_bits(convert(EVERY_HALF.view(source), to), wide.astype(to))
    assert_same_bits(convert(EVERY_HALF.view(source), to, rounding="truncate"), truncated(wide, to))


NUMBERS = np.linspace(-3, 3, 24, dtype=np.float32).reshape(4, 6)


@pytest.mark.parametrize(
    "given",
    [NUMBERS.T, NUMBERS[::2, ::-1], NUMBERS.astype(">f4"), NUMBERS[:0], NUMBERS[1, 1]],
    ids=["transposed", "strided", "swapped", "empty", "scalar"],
)
@pytest.mark.parametrize("to", ["bf16", "bfloat16", BFLOAT16, BFLOAT16.type, 16], ids=repr)
def test_any_array_keeps_its_shape(given: np.ndarray, to: Any) -> None:
    assert_same(weft.convert(given, to), np.asarray(given, np.float32).astype(BFLOAT16))


def test_buffers_and_raw_bits() -> None:
    flat, half = NUMBERS.ravel(), NUMBERS.astype(np.float16)
    assert_same(weft.convert(array.array("f", flat), "f16"), half.ravel())
    assert_same(weft.convert(flat.tobytes(), "f16", source="f32"), half.ravel())
    unaligned = memoryview(b"?" + half.tobytes())[1:]
    assert_same(weft.convert(unaligned, "f32", source="f16"), half.ravel().astype(np.float32))
    assert_same(weft.convert(half.view(np.int16), "f32", source="f16"), half.astype(np.float32))
    assert_same(weft.convert(np.uint16([0x3F80, 0xC000]), "f32"), np.float32([1, -2]))


def test_a_value_gives_a_value_that_a_session_takes() -> None:
    value = weft.convert(weft.OrtValue.ortvalue_from_numpy(NUMBERS), "bf16")
    (output,) = weft.InferenceSession(identity_model(BFLOAT16)).run(None, {"x": value})
    assert_same(output, NUMBERS.astype(BFLOAT16))


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (NUMBERS, {"to": "int8"}, "'int8', but must be float32, float16 or bfloat16"),
        (NUMBERS, {"to": np.float64}, "'float64', but must be"),
        (NUMBERS, {"rounding": "up"}, "rounding is 'up'"),
        (NUMBERS.astype(np.float64), {}, "the elements are float64"),
        (b"1234", {}, "name their type as source"),
        (b"123", {"source": "f16"}, "3 elements of uint8 are not the bits of 2-byte numbers"),
        (NUMBERS.astype(BFLOAT16), {"source": "f16"}, "of bfloat16 are not the bits"),
        (weft.OrtValue.ortvalue_from_numpy(np.int32([1])), {}, "cannot convert int32"),
    ],
)
def test_a_mistake_is_named(data: Any, options: dict[str, Any], cause: str) -> None:
    with pytest.raises(weft.InvalidArgument, match=cause):
        weft.convert(data, **{"to": "bf16", **options})


def test_a_value_on_a_device_is_refused() -> None:
    with pytest.raises(weft.InvalidArgument, match="is not on the host"):
        weft.convert(weft.OrtValue.ortvalue_from_numpy(NUMBERS, DEVICE), "bf16")


def test_without_ml_dtypes_bfloat16_is_its_bits() -> None:
    script = """
import sys
sys.modules["ml_dtypes"] = None
import numpy as np, weft
half = weft.convert(np.float32([1, -2.01]), "bfloat16")
print(half.dtype, half.tolist(), weft.convert(half, np.float32).tolist())
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == f"uint16 {[0x3F80, 0xC001]} [1.0, -2.015625]\n", result.stderr
