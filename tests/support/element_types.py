"""The element types that NumPy lacks, and strings."""

from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

FLOAT8 = [
    np.dtype(kind)
    for kind in (
        ml_dtypes.float8_e4m3fn,
        ml_dtypes.float8_e4m3fnuz,
        ml_dtypes.float8_e5m2,
        ml_dtypes.float8_e5m2fnuz,
    )
]
FLOAT4 = np.dtype(ml_dtypes.float4_e2m1fn)
E8M0 = np.dtype(ml_dtypes.float8_e8m0fnu)
SMALL_INTEGERS = [
    np.dtype(kind) for kind in (ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, ml_dtypes.uint2)
]
SMALL = [*FLOAT8, FLOAT4, E8M0, *SMALL_INTEGERS]
STRING = np.dtype(object)


def all_codes(dtype: np.dtype) -> np.ndarray:
    limits = ml_dtypes.iinfo(dtype) if dtype in SMALL_INTEGERS else ml_dtypes.finfo(dtype)
    return np.arange(2**limits.bits, dtype=np.uint8).view(dtype)


def sample(dtype: np.dtype, shape: Sequence[int], seed: int = 0) -> np.ndarray:
    """Any codes of a small type, or strings that are empty, long, not ASCII or hold a NUL."""
    words: list[Any] = ["", "a", "ab", "a\0b", "a\0c", "naïve 語", "long " * 40]
    choices = np.array(words, object) if dtype == STRING else all_codes(dtype)
    picks = np.random.default_rng(seed).integers(len(choices), size=int(np.prod(shape)))
    return choices[picks].reshape(shape)


def assert_identical(got: np.ndarray, wanted: np.ndarray) -> None:
    """Bit for bit, so that NaNs and zeros of either sign are told apart."""
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    if got.dtype == STRING:
        assert got.tolist() == wanted.tolist()
    else:
        assert got.tobytes() == wanted.tobytes()
