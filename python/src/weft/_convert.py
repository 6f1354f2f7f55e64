"""Conversions between float32, float16 and bfloat16."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from weft import _native
from weft._value import ElementType, OrtValue
from weft.errors import InvalidArgument

_FLOAT32, _FLOAT16, _BFLOAT16 = 1, 10, 16
_NUMBERS = {
    **dict.fromkeys(["float32", "f32"], _FLOAT32),
    **dict.fromkeys(["float16", "f16"], _FLOAT16),
    **dict.fromkeys(["bfloat16", "bf16"], _BFLOAT16),
}
_ROUNDINGS = ("nearest-even", "truncate")
_CHOICES = "float32, float16 or bfloat16"


def float_type(named: ElementType, role: str) -> int:
    """ONNX's number for one of the three types. A name needs no ml_dtypes."""
    if isinstance(named, int) and named in _NUMBERS.values():
        return named
    name = named if isinstance(named, str | int) else np.dtype(named).name
    if not isinstance(name, str) or name not in _NUMBERS:
        raise InvalidArgument(f"{role} is {name!r}, but must be {_CHOICES}")
    return _NUMBERS[name]


def _dtype(number: int) -> np.dtype[Any]:
    try:
        return _native.dtype_of(number)
    except ImportError:
        return np.dtype(np.uint16)


def _elements(data: Any, source: int | None) -> tuple[NDArray[Any], int]:
    """A dense array in the machine's byte order, and the type that its bits are of."""
    array = np.asarray(memoryview(data) if isinstance(data, bytes) else data)
    array = np.asarray(array, array.dtype.newbyteorder("="), order="C")
    own = _NUMBERS.get(array.dtype.name)
    if source in (None, own) and own is not None:
        return array, own
    if source is None and array.dtype == np.uint16:
        return array, _BFLOAT16
    if source is None:
        raise InvalidArgument(
            f"the elements are {array.dtype}, not {_CHOICES}; "
            "for raw bits, name their type as source"
        )
    dtype = _dtype(source)
    if array.dtype.kind in "iuV" and own is None and array.itemsize == dtype.itemsize:
        return array, source
    if array.dtype == np.uint8 and array.size % dtype.itemsize == 0:
        return array.reshape(-1).view(dtype), source
    raise InvalidArgument(
        f"{array.size} elements of {array.dtype} are not the bits of {dtype.itemsize}-byte numbers"
    )


def _convert_value(value: OrtValue, to: int, source: int | None, mode: int) -> OrtValue:
    if value.device_name() != "cpu":
        raise InvalidArgument(f'{value!r} is not on the host; clone it to "cpu" first')
    if source not in (None, value.element_type()):
        raise InvalidArgument(f"{value!r} has a type of its own, so it takes no other source")
    result = OrtValue(_native.zeros(to, tuple(value.shape())))
    count = math.prod(value.shape())
    _native.convert(result.data_ptr(), to, value.data_ptr(), value.element_type(), count, mode)
    return result


def convert(
    data: Any,
    to: ElementType,
    *,
    rounding: Literal["nearest-even", "truncate"] = "nearest-even",
    source: ElementType = None,
) -> Any:
    """A copy of `data` as float32, float16 or bfloat16.

    An array or a buffer gives an array, and an OrtValue or another library's tensor an OrtValue.
    `source` is the type of raw bits, such as bytes. Without ml_dtypes a bfloat16 array is its bits
    as uint16, and a uint16 array is always read so unless `source` says otherwise.
    """
    if rounding not in _ROUNDINGS:
        raise InvalidArgument(f'rounding is {rounding!r}, but must be "nearest-even" or "truncate"')
    mode = _ROUNDINGS.index(rounding)
    to_type = float_type(to, "the type to convert to")
    given = None if source is None else float_type(source, "source")
    if hasattr(data, "__dlpack__") and not isinstance(data, np.ndarray | np.generic):
        value = data if isinstance(data, OrtValue) else OrtValue.from_dlpack(data)
        return _convert_value(value, to_type, given, mode)
    array, from_type = _elements(data, given)
    result = np.empty(array.shape, _dtype(to_type))
    _native.convert(result.ctypes.data, to_type, array.ctypes.data, from_type, array.size, mode)
    return result
