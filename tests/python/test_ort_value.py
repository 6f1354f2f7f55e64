"""OrtValue, with numpy and by DLPack."""

from typing import Any

import numpy as np
import onnx
import onnxruntime
import pytest

import weft
from support.graphs import floats
from support.package import (
    BFLOAT16,
    DEVICE,
    NUMPY_TYPES,
    SMALL_TYPES,
    address,
    assert_same,
    session_of,
)
from weft import OrtValue


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "?", "i1", "u8"])
def test_a_value_describes_itself_as_in_onnx_runtime(dtype: str) -> None:
    array = np.ones((2, 3), dtype)
    ours, theirs = (r.OrtValue.ortvalue_from_numpy(array) for r in (weft, onnxruntime))
    for method in (
        *("data_ptr", "data_type", "device_name", "element_type", "has_value", "shape"),
        *("is_sparse_tensor", "is_tensor", "is_tensor_sequence", "tensor_size_in_bytes"),
        "__dlpack_device__",
    ):
        assert getattr(ours, method)() == getattr(theirs, method)(), method


@pytest.mark.parametrize("dtype", NUMPY_TYPES + SMALL_TYPES, ids=str)
def test_every_type_is_shared_with_numpy(dtype: np.dtype) -> None:
    array = np.ones((2, 3), dtype)
    value = OrtValue.ortvalue_from_numpy(array)
    number = onnx.helper.np_dtype_to_tensor_dtype(dtype)
    assert value.data_type() == f"tensor({onnx.TensorProto.DataType.Name(number).lower()})"
    assert (
        value.data_ptr() == address(value.numpy()) == address(np.asarray(value)) == address(array)
    )
    assert address(np.array(value)) != address(array)
    assert_same(value.numpy(), array)
    for element_type in (number, dtype, dtype.type):
        zeros = OrtValue.ortvalue_from_shape_and_type(np.array([2, 3]), element_type).numpy()
        assert (zeros.dtype, zeros.tobytes()) == (dtype, bytes(array.nbytes))


@pytest.mark.parametrize("dtype", NUMPY_TYPES, ids=str)
@pytest.mark.parametrize("shape", [(), (2, 1, 3)], ids=str)
def test_dlpack_shares_with_numpy_both_ways(dtype: np.dtype, shape: tuple[int, ...]) -> None:
    array = np.ones(shape, dtype)
    back = np.from_dlpack(OrtValue.from_dlpack(array))
    assert address(back) == address(array)
    assert back.flags.writeable
    assert_same(back, array)


class OldProducer:
    """Knows only the protocol from before DLPack 1.0."""

    def __init__(self, tensor: Any) -> None:
        self.tensor = tensor

    def __dlpack__(self, stream: Any = None) -> Any:
        return self.tensor.__dlpack__()


def test_the_old_dlpack_protocol_works_both_ways() -> None:
    array = floats(4)
    value = OrtValue.from_dlpack(OldProducer(array))
    assert value.data_ptr() == address(np.from_dlpack(OldProducer(value))) == address(array)
    capsule = array.__dlpack__()
    assert OrtValue.from_dlpack(capsule).data_ptr() == address(array)
    with pytest.raises(TypeError, match="has not been used"):
        OrtValue.from_dlpack(capsule)


def test_dlpack_copies_when_it_must_or_is_asked_to() -> None:
    array = floats(4, 6)
    for view in (array.T, array[::-1, ::2], array[:0]):
        assert_same(np.from_dlpack(OrtValue.from_dlpack(view)), view)
    copy = np.from_dlpack(OrtValue.from_dlpack(array), copy=True)
    assert address(copy) != address(array)
    assert_same(copy, array)


@pytest.mark.parametrize("array", [np.array(["text"]), np.ones(2, "int4")], ids=["string", "int4"])
def test_dlpack_refuses_what_it_cannot_describe(array: np.ndarray) -> None:
    with pytest.raises(BufferError, match="DLPack cannot share"):
        OrtValue.ortvalue_from_numpy(array).__dlpack__()


@pytest.mark.parametrize("wrap", [OrtValue.ortvalue_from_numpy, OrtValue.from_dlpack])
def test_read_only_memory_is_shared_and_never_written(wrap: Any) -> None:
    array = np.frombuffer(floats(4).tobytes(), np.float32)
    value = wrap(array)
    assert value.data_ptr() == address(array)
    assert not value.numpy().flags.writeable
    assert not np.from_dlpack(value).flags.writeable
    with pytest.raises(weft.InvalidArgument, match="read-only"):
        value.update_inplace(floats(4, seed=1))
    session = session_of("(float[4] x) => (float[4] y) { y = Neg(x) }")
    binding = session.io_binding()
    binding.bind_ortvalue_input("x", value)
    binding.bind_ortvalue_output("y", value)
    with pytest.raises(weft.InvalidArgument, match="read-only"):
        session.run_with_iobinding(binding)
    assert_same(array, floats(4))
    assert value.clone().numpy().flags.writeable


def test_bits_can_be_taken_as_another_type() -> None:
    bits = np.uint16([0x3F80, 0xC000])
    value = OrtValue.ortvalue_from_numpy_with_onnx_type(bits, onnx.TensorProto.BFLOAT16)
    assert value.data_ptr() == address(bits)
    assert_same(value.numpy(), np.array([1, -2], BFLOAT16))


def test_a_device_value_is_shared_on_its_device_and_copied_to_the_host() -> None:
    value = OrtValue.ortvalue_from_numpy(floats(2, 3), DEVICE)
    assert (value.device_name(), value.clone().device_name()) == (DEVICE, DEVICE)
    assert OrtValue.from_dlpack(value, DEVICE).data_ptr() == value.data_ptr()
    assert_same(value.numpy(), floats(2, 3))
    assert_same(np.from_dlpack(value, device="cpu"), floats(2, 3))
    with pytest.raises(BufferError, match="device_type"):
        OrtValue.from_dlpack(value)
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(value, copy=False)
    zeros = OrtValue.ortvalue_from_shape_and_type([3], np.int32, DEVICE)
    assert_same(zeros.numpy(), np.zeros(3, np.int32))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([-1], np.float32), weft.InvalidArgument, "-1"),
        (([1] * 13, np.float32), weft.InvalidArgument, "13 axes"),
        (([2**62, 2**62], np.float32), (weft.Error, MemoryError), None),
        (([2**64], np.float32), OverflowError, None),
        (([1.5], np.float32), TypeError, "integer"),
        (([1], 99), weft.InvalidArgument, "99"),
        (([1], None), weft.InvalidArgument, "None"),
        (([1], np.longdouble), TypeError, "no element type"),
        (([1], np.float32, "nowhere"), weft.ProviderError, "nowhere"),
        (([1], np.float32, "cpu-blas"), weft.Error, "cpu-blas"),
        (([1], np.float32, DEVICE, 1), weft.ConfigError, "device"),
    ],
)
def test_a_value_that_cannot_be_is_refused(arguments: Any, error: Any, message: str) -> None:
    with pytest.raises(error, match=message):
        OrtValue.ortvalue_from_shape_and_type(*arguments)


def test_an_update_needs_the_same_type_and_shape() -> None:
    value = OrtValue.ortvalue_from_numpy(floats(2, 3))
    for wrong in (floats(3, 2), np.zeros((2, 3), np.int32)):
        with pytest.raises(weft.InvalidArgument):
            value.update_inplace(wrong)
    assert_same(value.numpy(), floats(2, 3))
    value.update_inplace(value.numpy()[::-1])
    assert_same(value.numpy(), floats(2, 3)[::-1])
