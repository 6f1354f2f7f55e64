"""OrtValue: a tensor or sequence that the library can use where it lies."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from weft import _native
from weft._providers import open_memory
from weft._signature import type_text
from weft.errors import InvalidArgument

# A numpy type, or the number of a type in ONNX.
ElementType = DTypeLike | int

# DLPack's numbers for devices. Every provider but cuda is an "extension device".
_DL_CPU = 1
_DL_CUDA = 2
_DL_CUDA_HOST = 3
_DL_EXTENSION = 12
_DL_DEVICE_TYPES = {_DL_CPU: "cpu", _DL_CUDA: "cuda", _DL_CUDA_HOST: "cpu"}

# DLPack's number for CUDA's default stream, whose earlier work all of Weft's streams wait for.
_DL_DEFAULT_STREAM = 1


def type_number(element_type: ElementType) -> int:
    if element_type is None:
        raise InvalidArgument("the element type is None; give a numpy type, such as np.float32")
    if isinstance(element_type, int):
        element_type = _native.dtype_of(element_type)
    return _native.type_of(np.dtype(element_type))


def dimensions(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(map(operator.index, shape))


class OrtValue:
    """Made by the static methods and by runs. It stays valid for as long as it is referred to."""

    __slots__ = ("__weakref__", "_held")

    def __init__(self, held: _native.Value | None) -> None:
        self._held = held

    @property
    def _value(self) -> _native.Value:
        if self._held is None:
            raise InvalidArgument("the OrtValue is empty: an absent optional, or not yet computed")
        return self._held

    @property
    def _tensor(self) -> _native.Value:
        if self._value.is_sequence:
            raise InvalidArgument("the OrtValue is a sequence, not a tensor")
        return self._value

    # ---- Making one ----

    @staticmethod
    def ortvalue_from_numpy(
        numpy_obj: NDArray[Any], device_type: str = "cpu", device_id: int = 0
    ) -> OrtValue:
        """Shares a contiguous array on the "cpu", and otherwise copies it."""
        if isinstance(numpy_obj, np.generic):
            numpy_obj = np.asarray(numpy_obj)
        return OrtValue(_native.from_array(numpy_obj))._on(device_type, device_id)

    @staticmethod
    def ortvalue_from_numpy_with_onnx_type(data: NDArray[Any], onnx_element_type: int) -> OrtValue:
        """Takes the elements' bits as another type of their size, such as uint16 as bfloat16."""
        dtype = _native.dtype_of(onnx_element_type)
        if dtype.itemsize != data.itemsize:
            raise InvalidArgument(f"{data.dtype} cannot be taken as {dtype}: their sizes differ")
        native = data.astype(data.dtype.newbyteorder("="), copy=False)
        return OrtValue(_native.from_array(native.view(dtype)))

    @staticmethod
    def ortvalue_from_shape_and_type(
        shape: Sequence[int],
        element_type: ElementType,
        device_type: str = "cpu",
        device_id: int = 0,
    ) -> OrtValue:
        """A tensor of zeros."""
        zeros = _native.zeros(type_number(element_type), dimensions(shape))
        return OrtValue(zeros)._on(device_type, device_id)

    @staticmethod
    def from_dlpack(data: Any, device_type: str | None = None) -> OrtValue:
        """Shares another library's tensor, or copies one on the host that is not contiguous.

        `data` has `__dlpack__`, or is a capsule. `device_type` names the provider whose memory it
        lies in, which DLPack can tell only for the CPU and CUDA.
        """
        if hasattr(data, "__dlpack__"):
            on_cuda = hasattr(data, "__dlpack_device__") and data.__dlpack_device__()[0] == _DL_CUDA
            order = {"stream": _DL_DEFAULT_STREAM} if on_cuda else {}
            try:
                data = data.__dlpack__(max_version=(1, 1), **order)
            except TypeError:  # the protocol's way to find a producer from before 1.0
                data = data.__dlpack__(**order)

        def find_memory(kind: int, number: int) -> _native.Memory | None:
            found = _DL_DEVICE_TYPES.get(kind)
            if found is None and device_type not in (None, "cpu", "cuda"):
                found = device_type
            if found is None or device_type not in (None, found):
                raise BufferError(
                    f"the tensor is on DLPack's device type {kind}; give its provider's name as "
                    "device_type, or move it to the CPU"
                )
            return open_memory(found, number)

        return OrtValue(_native.from_dlpack(data, find_memory))

    def clone(self, device_type: str | None = None, device_id: int = 0) -> OrtValue:
        """A copy that shares nothing with this value, on its device unless another is named."""
        if device_type is None:
            return OrtValue(self._value.clone())
        return OrtValue(self._value.clone(open_memory(device_type, device_id)))

    def _on(self, device_type: str, device_id: int) -> OrtValue:
        on_host = open_memory(device_type, device_id) is None
        return self if on_host else self.clone(device_type, device_id)

    # ---- What it is ----

    def has_value(self) -> bool:
        return self._held is not None

    def is_tensor(self) -> bool:
        return self._held is not None and not self._held.is_sequence

    def is_tensor_sequence(self) -> bool:
        return self._held is not None and self._held.is_sequence

    def is_sparse_tensor(self) -> bool:
        return False

    def data_type(self) -> str:
        """Such as "tensor(float)"."""
        return type_text(self._value.type, self._value.is_sequence)

    def element_type(self) -> int:
        """The type's number in ONNX."""
        return self._value.type

    def shape(self) -> list[int]:
        return self._tensor.shape

    def device_name(self) -> str:
        """The name of the provider whose memory it lies in, or "cpu"."""
        return self._value.provider or "cpu"

    def data_ptr(self) -> int:
        return self._tensor.address

    def tensor_size_in_bytes(self) -> int:
        dtype = _native.dtype_of(self.element_type())
        if dtype.hasobject:
            raise InvalidArgument("a tensor of strings has no fixed size")
        return math.prod(self.shape()) * dtype.itemsize

    def __repr__(self) -> str:
        if self._held is None:
            return "<OrtValue, empty>"
        shape = self.shape() if self.is_tensor() else ""
        return f"<OrtValue {self.data_type()}{shape} on {self.device_name()}>"

    # ---- Its elements ----

    def numpy(self) -> Any:
        """A view on the host, a copy of strings or from a device, and a list for a sequence."""
        return self._value.numpy()

    def update_inplace(self, data: NDArray[Any] | OrtValue) -> None:
        """Overwrites the elements with others of the same type and shape."""
        source = data if isinstance(data, OrtValue) else OrtValue.ortvalue_from_numpy(data)
        self._tensor.update(source._tensor)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        array: NDArray[Any] = self._tensor.numpy()
        if copy is False and (self._value.provider or dtype not in (None, array.dtype)):
            raise ValueError(f"{self!r} cannot become such an array without a copy")
        return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))

    def __dlpack_device__(self) -> tuple[int, int]:
        provider = self._tensor.provider
        if provider is None:
            return _DL_CPU, 0
        return _DL_CUDA if provider == "cuda" else _DL_EXTENSION, self._tensor.device

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A value is complete when Weft hands it out, so `stream` has nothing to wait for.

        If that is not the default stream, the device is waited for when the consumer lets go.
        """
        source = self
        if dl_device is not None and dl_device != self.__dlpack_device__():
            if dl_device != (_DL_CPU, 0) or copy is False:
                raise BufferError(f"{self!r} cannot be shared on DLPack's device {dl_device}")
            source = self.clone("cpu")
        elif copy:
            source = self.clone()
        is_versioned = max_version is not None and max_version[0] >= 1
        device = source.__dlpack_device__()
        is_aside = stream not in (None, _DL_DEFAULT_STREAM)
        return _native.to_dlpack(source._tensor, device, is_versioned, source is not self, is_aside)
