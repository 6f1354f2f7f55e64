"""Bound buffers, control flow and half precision, as transformer-deploy uses them."""

import ctypes
from typing import Any

import numpy as np
import pytest

import weft
from support import stand_in
from support.cli import BUILD_DIR
from support.graphs import floats, parse
from support.package import BFLOAT16, DEVICE, address, assert_same, session_of
from weft import OrtValue

PLUS_TWO = "(float[1, 1000] X) => (float[1, 1000] OUT) { T = Add(X, ONE) OUT = Add(T, ONE) }"
ONE = np.ones((1, 1000), np.float32)
X = floats(1, 1000)

BY_LENGTH = """(float[1, n] X) => (float[1, n] OUT) {
    shape = Shape(X)
    length = Gather(shape, axis)
    is_full = Equal(length, full)
    condition = Squeeze(is_full)
    OUT = If(condition) <
        then_branch = add () => (float[1, n] OUT) { sum = Add(X, a) OUT = Add(sum, b) },
        else_branch = scale () => (float[1, n] OUT) { product = Mul(X, c) OUT = Mul(product, d) }>
}"""
BY_LENGTH_WEIGHTS = {
    "axis": np.int32([1]),
    "full": np.int64([1000]),
    **{name: np.float32(value) for value, name in enumerate("abcd", 1)},
}

TYPES = ["float16", "float32", "float64", "bool", "int8", "int16", "int32", "int64"]
SHAPES = [(), (3, 4)]


def run_bound(session: weft.InferenceSession, device: str, **feeds: np.ndarray) -> np.ndarray:
    """Binds by address, as to a framework's tensors. OUT has the shape and type of X."""
    values = {name: OrtValue.ortvalue_from_numpy(feed, device) for name, feed in feeds.items()}
    out = OrtValue.ortvalue_from_shape_and_type(feeds["X"].shape, feeds["X"].dtype, device)
    binding = session.io_binding()
    for name, value in values.items():
        binding.bind_input(name, device, 0, feeds[name].dtype, value.shape(), value.data_ptr())
    binding.bind_output("OUT", device, 0, feeds["X"].dtype, out.shape(), out.data_ptr())
    binding.synchronize_inputs()
    session.run_with_iobinding(binding)
    binding.synchronize_outputs()
    assert binding.get_outputs()[0].data_ptr() == out.data_ptr()
    return out.numpy()


@pytest.fixture(params=["cpu", DEVICE, "cuda"])
def device(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture(
    params=[["CPUExecutionProvider"], [DEVICE, "CPUExecutionProvider"], ["cuda"]], ids=str
)
def providers(request: pytest.FixtureRequest) -> list[str]:
    return request.param


def test_bound_buffers_get_x_plus_two(device: str, providers: list[str]) -> None:
    assert_same(run_bound(session_of(PLUS_TWO, providers, ONE=ONE), device, X=X), X + 1 + 1)


def test_a_run_on_bound_device_buffers_copies_nothing() -> None:
    session = session_of(PLUS_TWO, [DEVICE], ONE=ONE)
    x, out = (OrtValue.ortvalue_from_numpy(X, DEVICE) for _ in range(2))
    binding = session.io_binding()
    binding.bind_ortvalue_input("X", x)
    binding.bind_ortvalue_output("OUT", out)
    plugin = ctypes.CDLL(BUILD_DIR / f"tests/plugins/.libs/{DEVICE}.so")
    copies = (ctypes.c_size_t * 3).in_dll(plugin, "fake_device_count")

    before = sum(copies)
    session.run_with_iobinding(binding)
    assert sum(copies) == before
    assert_same(out.numpy(), X + 1 + 1)
    assert sum(copies) == before + 1


def test_half_precision_on_cuda() -> None:
    x, one = X.astype(np.float16), ONE.astype(np.float16)
    session = session_of(PLUS_TWO.replace("float", "float16"), ["cuda"], ONE=one)
    assert_same(run_bound(session, "cuda", X=x), x + one + one)


@pytest.mark.stand_in
def test_a_run_on_bound_cuda_buffers_copies_nothing() -> None:
    session = session_of(PLUS_TWO, ["cuda"], ONE=ONE)
    x, out = (OrtValue.ortvalue_from_numpy(X, "cuda", 0) for _ in range(2))
    binding = session.io_binding()
    binding.bind_ortvalue_input("X", x)
    binding.bind_ortvalue_output("OUT", out)
    with stand_in.counting() as run:
        session.run_with_iobinding(binding)
    assert (run.copies_to_device, run.copies_to_host, run.copies_within) == (0, 0, 0)
    assert_same(out.numpy(), X + 1 + 1)


def test_two_graphs_merge_under_a_flag(device: str, providers: list[str]) -> None:
    plus_two = parse(PLUS_TWO, ONE=ONE).SerializeToString()
    minus_two = parse(PLUS_TWO, ONE=-ONE).SerializeToString()
    merged = weft.edit.merge_decoders(plus_two, minus_two, flag="enable_cache")
    session = weft.InferenceSession(merged.to_bytes(), providers=providers)
    assert [port.name for port in session.get_inputs()] == ["X", "enable_cache"]
    assert [port.name for port in session.get_outputs()] == ["OUT"]
    assert_same(run_bound(session, device, X=X, enable_cache=np.array([False])), X + 1 + 1)
    assert_same(run_bound(session, device, X=X, enable_cache=np.array([True])), X - 1 - 1)


def test_an_if_chooses_by_the_inputs_shape(device: str, providers: list[str]) -> None:
    session = session_of(BY_LENGTH, providers, **BY_LENGTH_WEIGHTS)
    assert_same(run_bound(session, device, X=X), X + 1 + 2)
    assert_same(run_bound(session, device, X=X[:, :10]), X[:, :10] * 3 * 4)


def test_the_maps_reach_into_both_branches() -> None:
    found = weft.edit.Model(parse(BY_LENGTH, **BY_LENGTH_WEIGHTS).SerializeToString()).value_map()
    inner = {"shape", "length", "is_full", "condition", "sum", "product"}
    assert set(found.producers) == {*inner, "OUT"}
    assert set(found.consumers) == {*inner, "X", *BY_LENGTH_WEIGHTS}
    assert [node.op_type for node in found.consumers["X"]] == ["Shape", "Add", "Mul"]
    choice, *ends = found.producers["OUT"]
    assert (choice.op_type, choice.parent) == ("If", None)
    assert [(end.parent, end.branch, end.inputs) for end in ends] == [
        (choice, "then_branch", ["sum", "b"]),
        (choice, "else_branch", ["product", "d"]),
    ]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_an_update_shows_through_a_view_and_not_a_clone(
    dtype: str, shape: tuple[int, ...], device: str
) -> None:
    array = np.zeros(shape, dtype)
    value = OrtValue.ortvalue_from_numpy(array, device)
    view, clone = OrtValue.from_dlpack(value, device), value.clone()
    assert view.data_ptr() == value.data_ptr() != clone.data_ptr()
    assert (value.data_ptr() == address(array)) == (device == "cpu")
    value.update_inplace(np.ones(shape, dtype))
    assert_same(view.numpy(), np.ones(shape, dtype))
    assert_same(clone.numpy(), np.zeros(shape, dtype))


def test_buffers_convert_to_bfloat16_by_rounding_or_by_truncation() -> None:
    rounded, truncated = weft.convert(X, "bf16"), weft.convert(X, "bf16", rounding="truncate")
    assert_same(rounded, X.astype(BFLOAT16))
    assert_same(truncated.view(np.uint16), (X.view(np.uint32) >> 16).astype(np.uint16))
    assert (rounded != truncated).any()
    cast = session_of("(float[1, 1000] X) => (bfloat16[1, 1000] OUT) { OUT = Cast<to=16>(X) }")
    assert_same(cast.run(None, {"X": X})[0], rounded)
    assert_same(weft.convert(rounded.tobytes(), "f32", source="bf16"), rounded[0].astype("f4"))


def plus_two_in(half: str) -> weft.InferenceSession:
    model = weft.edit.Model(parse(PLUS_TWO, ONE=ONE).SerializeToString())
    model.convert(half)
    return weft.InferenceSession(model.to_bytes())


@pytest.mark.parametrize("half", [np.dtype(np.float16), BFLOAT16], ids=str)
def test_bound_buffers_of_half_precision_get_x_plus_two(half: np.dtype, device: str) -> None:
    x, one = X.astype(half), ONE.astype(half)
    assert_same(run_bound(plus_two_in(half.name), device, X=x), x + one + one)


@pytest.fixture
def torch() -> Any:
    import torch

    return torch


@pytest.mark.models
@pytest.mark.parametrize(
    "dtype", [*TYPES, "bfloat16", "complex64", "float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu"]
)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_pytorch_shares_tensors_both_ways(torch: Any, dtype: str, shape: tuple[int, ...]) -> None:
    tensor = torch.full(shape, 2).to(getattr(torch, dtype))
    value = OrtValue.from_dlpack(tensor)
    back = torch.from_dlpack(value)
    assert tensor.data_ptr() == value.data_ptr() == back.data_ptr() == address(value.numpy())
    assert (back.dtype, back.shape) == (tensor.dtype, shape)
    assert_same(value.numpy(), np.full(shape, 2).astype(dtype))
    value.update_inplace(np.ones(shape, dtype))
    assert tensor.tolist() == np.ones(shape).tolist()


@pytest.mark.models
def test_pytorch_tensors_are_bound_and_fed(torch: Any) -> None:
    session = session_of(PLUS_TWO, ONE=ONE)
    x, out = torch.randn(1, 1000), torch.empty(1, 1000)
    binding = session.io_binding()
    binding.bind_input("X", x.device.type, 0, np.float32, x.shape, x.data_ptr())
    binding.bind_ortvalue_output("OUT", OrtValue.from_dlpack(out))
    for _ in range(2):
        session.run_with_iobinding(binding)
        assert torch.equal(out, x + 1 + 1)
        x.mul_(2)

    strided = torch.randn(1, 2000)[:, ::2]
    assert_same(session.run(None, {"X": strided})[0], (strided + 1 + 1).numpy())
    assert OrtValue.from_dlpack(torch.empty(0, 3)).shape() == [0, 3]


@pytest.mark.models
@pytest.mark.parametrize("half", ["float16", "bfloat16"])
def test_pytorch_tensors_of_half_precision_convert_and_run(torch: Any, half: str) -> None:
    wide = torch.randn(1, 1000)
    x = torch.from_dlpack(weft.convert(wide, half))
    assert torch.equal(x, wide.to(getattr(torch, half)))
    assert torch.equal(torch.from_dlpack(weft.convert(x, "float32")), x.float())

    session, out = plus_two_in(half), torch.empty_like(x)
    assert_same(session.run(None, {"X": x})[0], (x + 1 + 1).float().numpy().astype(half))
    binding = session.io_binding()
    binding.bind_ortvalue_input("X", OrtValue.from_dlpack(x))
    binding.bind_ortvalue_output("OUT", OrtValue.from_dlpack(out))
    session.run_with_iobinding(binding)
    assert torch.equal(out, x + 1 + 1)
