"""From whatever a caller feeds to a value. Plain arrays never come here from `run`."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weft import _native
from weft._signature import Port
from weft._value import OrtValue
from weft.errors import InvalidArgument, Unsupported


@cache
def _is_exact(dtype: np.dtype[Any]) -> bool:
    """By name, which numpy is slow to make, since the types of ml_dtypes have no kind to go by."""
    return dtype.name.startswith(("bool", "int", "uint"))


def plain_array(data: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Lists and scalars as an array of `dtype`. Only a floating-point type may round them."""
    if dtype.hasobject:
        return np.array(data, dtype)
    natural = np.asarray(data)
    is_huge = natural.dtype.hasobject and all(isinstance(n, int | float) for n in natural.flat)
    if natural.dtype.kind in "OSUTMm" and not is_huge:
        raise TypeError(f"expected numbers of type {dtype}, not {data!r:.60}")
    if natural.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError(f"complex numbers do not fit {dtype}")
    array = np.asarray(data, dtype)
    if _is_exact(dtype) and natural.dtype != dtype and not np.array_equal(array, natural):
        raise ValueError(f"{natural[array != natural].flat[0]} does not fit {dtype}")
    return array


def _tensor(data: Any, element_type: int) -> _native.Value:
    if isinstance(data, OrtValue):
        return data._value
    if isinstance(data, np.ndarray):
        return _native.from_array(data)
    if hasattr(data, "__dlpack__") and not isinstance(data, np.generic):
        return OrtValue.from_dlpack(data)._value
    return _native.from_array(plain_array(data, _native.dtype_of(element_type)))


def feed_value(ports: Sequence[Port], index: int, feed: Any) -> _native.Value | None:
    """The value for an input, or None for one that is absent."""
    if feed is None:
        return None
    if isinstance(feed, OrtValue):
        return feed._held
    port = ports[index]
    try:
        if port.is_sequence and isinstance(feed, list | tuple):
            items = tuple(_tensor(item, port.element_type) for item in feed)
            return _native.sequence(port.element_type, items)
        return _tensor(feed, port.element_type)
    except (BufferError, OverflowError, TypeError, Unsupported, ValueError) as error:
        raise InvalidArgument(f'input "{port.name}": {error}') from None
