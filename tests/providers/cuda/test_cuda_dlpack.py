"""Tensors pass between Weft and other CUDA libraries with no copy, and in order."""

import ctypes
import gc

import numpy as np
import pytest

from support import stand_in
from support.package import assert_same, session_of
from weft import OrtValue

DOUBLE = "(int32[n] x) => (int32[n] y) { y = Add(x, x) }"
FILLED = 0x01010101
NON_BLOCKING = 1


def zeros():
    return OrtValue.ortvalue_from_shape_and_type([8], np.int32, "cuda")


def fill_later(value, stream=None):
    """As another library would: queued, and not waited for."""
    cuda = stand_in.library()
    assert cuda.cudaSetDevice(0) == 0
    size = ctypes.c_size_t(value.tensor_size_in_bytes())
    assert cuda.cudaMemsetAsync(ctypes.c_void_p(value.data_ptr()), 1, size, stream) == 0


@pytest.fixture
def side_stream():
    cuda, stream = stand_in.library(), ctypes.c_void_p()
    assert cuda.cudaSetDevice(0) == 0
    assert cuda.cudaStreamCreateWithFlags(ctypes.byref(stream), NON_BLOCKING) == 0
    yield stream
    assert cuda.cudaStreamDestroy(stream) == 0, "its work was never waited for"


class Producer:
    """Finishes its tensor on the stream that the consumer names."""

    def __init__(self):
        self.value = zeros()

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream, max_version):
        assert stream == 1
        fill_later(self.value)
        return self.value.__dlpack__(max_version=max_version)


@pytest.mark.stand_in
def test_a_run_follows_the_producers_work_without_a_copy_or_a_wait():
    session, producer = session_of(DOUBLE, ["cuda"]), Producer()
    with stand_in.counting() as run:
        [y] = session.run(None, {"x": producer})
    assert_same(y, np.full(8, 2 * FILLED, np.int32))
    assert (run.copies_to_device, run.copies_within, run.synchronizations) == (0, 0, 1)


@pytest.mark.stand_in
def test_a_binding_waits_for_other_streams_when_asked(side_stream):
    session, x = session_of(DOUBLE, ["cuda"]), zeros()
    binding = session.io_binding()
    binding.bind_input("x", "cuda", 0, np.int32, [8], x.data_ptr())
    binding.bind_output("y")
    fill_later(x, side_stream)
    binding.synchronize_inputs()
    session.run_with_iobinding(binding)
    assert_same(binding.copy_outputs_to_cpu()[0], np.full(8, 2 * FILLED, np.int32))


@pytest.mark.stand_in
def test_memory_is_not_reused_under_a_consumer_on_another_stream(side_stream):
    value = zeros()
    capsule = value.__dlpack__(stream=side_stream.value)
    fill_later(value, side_stream)
    del value, capsule
    gc.collect()
    reused = zeros()
    stand_in.library().cudaStreamSynchronize(side_stream)
    assert not reused.numpy().any()


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "bool", "int64"])
@pytest.mark.parametrize("shape", [(), (3, 4)], ids=str)
def test_pytorch_shares_cuda_tensors_both_ways(dtype, shape):
    import torch

    tensor = torch.zeros(shape, dtype=getattr(torch, dtype), device="cuda")
    value = OrtValue.from_dlpack(tensor)
    back = torch.from_dlpack(value)
    assert tensor.data_ptr() == value.data_ptr() == back.data_ptr()
    assert (back.device, back.dtype, back.shape) == (tensor.device, tensor.dtype, shape)
    value.update_inplace(np.ones(shape, dtype))
    assert tensor.tolist() == np.ones(shape).tolist()


@pytest.mark.gpu
@pytest.mark.parametrize("aside", [False, True])
def test_a_run_follows_pytorchs_unfinished_work(aside):
    import torch

    session = session_of(DOUBLE, ["cuda"])
    session.run(None, {"x": torch.zeros(8, dtype=torch.int32, device="cuda")})
    with torch.cuda.stream(torch.cuda.Stream() if aside else torch.cuda.default_stream()):
        x = torch.zeros(8, dtype=torch.int32, device="cuda")
        torch.cuda._sleep(200_000_000)  # cycles
        x += 3
        assert session.run(None, {"x": x})[0].tolist() == [6] * 8
