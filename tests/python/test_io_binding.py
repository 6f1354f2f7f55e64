"""IOBinding. Where a test takes a runtime, ONNX Runtime must pass it too."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pytest

import weft
from support.cli import BUILD_DIR
from support.graphs import floats, parse
from support.package import DEVICE, address, assert_same, session_of

BOTH = "(float[n] x) => (float[n] neg, float[n] square) { neg = Neg(x) square = Mul(x, x) }"
X = floats(40)


@pytest.fixture(params=[weft, onnxruntime], ids=lambda runtime: runtime.__name__)
def session(request: pytest.FixtureRequest) -> Any:
    return request.param.InferenceSession(parse(BOTH).SerializeToString())


def test_outputs_come_in_the_order_of_binding(session: Any) -> None:
    binding = session.io_binding()
    binding.bind_cpu_input("x", X)
    binding.bind_output("square")
    binding.bind_output("neg")
    assert [value.has_value() for value in binding.get_outputs()] == [False, False]
    session.run_with_iobinding(binding)
    assert_same(np.stack(binding.copy_outputs_to_cpu()), np.stack([X * X, -X]))

    binding.clear_binding_outputs()
    with pytest.raises(RuntimeError, match="output"):
        session.run_with_iobinding(binding)
    binding.bind_output("neg")
    session.run_with_iobinding(binding)
    (neg,) = binding.get_outputs()
    assert_same(neg.numpy(), -X)


def test_bound_addresses_are_read_and_written_at_each_run(session: Any) -> None:
    x, neg = X.copy(), np.zeros_like(X)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, address(x))
    binding.bind_output("neg", "cpu", 0, np.float32, neg.shape, address(neg))
    session.run_with_iobinding(binding)
    (copy,) = binding.copy_outputs_to_cpu()
    x += 1
    session.run_with_iobinding(binding)
    assert_same(neg, -x)
    assert_same(copy, -X)
    assert binding.get_outputs()[0].data_ptr() == address(neg)


def test_an_unbound_output_is_new_at_each_run_and_may_be_fed_back() -> None:
    session = session_of(BOTH, [DEVICE])
    binding = session.io_binding()
    binding.bind_output("square", DEVICE)
    values = [weft.OrtValue.ortvalue_from_numpy(np.float32([2, -3]), DEVICE)]
    for _ in range(3):
        binding.bind_ortvalue_input("x", values[-1])
        session.run_with_iobinding(binding)
        values += binding.get_outputs()
    assert {value.device_name() for value in values} == {DEVICE}
    assert [value.numpy().tolist() for value in values] == [[2, -3], [4, 9], [16, 81], [256, 6561]]
    assert session.run(["neg"], {"x": values[1]})[0].tolist() == [-4, -9]


def test_a_binding_finds_a_device_where_its_session_did(tmp_path: Path) -> None:
    shutil.copy(BUILD_DIR / f"tests/plugins/.libs/{DEVICE}.so", tmp_path / "private.so")
    options = weft.SessionOptions()
    options.add_session_config_entry("provider_path", str(tmp_path))
    session = weft.InferenceSession(parse(BOTH).SerializeToString(), options, ["private"])
    binding = session.io_binding()
    binding.bind_cpu_input("x", X)
    binding.bind_output("neg", "private")
    session.run_with_iobinding(binding)
    (neg,) = binding.get_outputs()
    assert neg.clone().device_name() == "private"
    assert_same(neg.numpy(), -X)


def test_an_output_may_overwrite_its_input() -> None:
    session, x = session_of(BOTH), X.copy()
    value = weft.OrtValue.ortvalue_from_numpy(x)
    binding = session.io_binding()
    binding.bind_ortvalue_input("x", value)
    binding.bind_ortvalue_output("neg", value)
    session.run_with_iobinding(binding)
    assert_same(x, -X)


def test_wrong_bindings_name_their_cause() -> None:
    session = session_of(BOTH)
    binding = session.io_binding()
    with pytest.raises(weft.InvalidArgument, match=r'"z".*"x"'):
        binding.bind_cpu_input("z", X)
    with pytest.raises(weft.InvalidArgument, match=r'"z".*"neg"'):
        binding.bind_output("z")
    with pytest.raises(weft.InvalidArgument, match="element_type and shape"):
        binding.bind_output("neg", buffer_ptr=address(X))
    with pytest.raises(weft.InvalidArgument, match="align"):
        binding.bind_input("x", "cpu", 0, np.float32, [2], address(X) + 1)
    with pytest.raises(weft.InvalidArgument):
        binding.bind_input("x", "cpu", 0, np.float32, [2], 0)

    binding.bind_ortvalue_output("neg", weft.OrtValue.ortvalue_from_shape_and_type([39], "f4"))
    with pytest.raises(weft.InvalidArgument, match='"x"'):
        session.run_with_iobinding(binding)
    binding.bind_cpu_input("x", X)
    with pytest.raises(weft.InvalidArgument, match=r'"neg".*\[40\].*\[39\]'):
        session.run_with_iobinding(binding)
    with pytest.raises(weft.InvalidArgument, match="another session"):
        session_of(BOTH).run_with_iobinding(binding)
    assert_same(session.run(["neg"], {"x": X})[0], -X)
