"""Saved states that declare more than they hold, with little memory and a small stack."""

import sys

import onnx
import pytest

from support.cli import SOURCE_DIR
from support.memory import confined
from support.streaming import saved_state

STEP = """
import sys, numpy, weft
options = weft.SessionOptions()
options.add_session_config_entry("threads", "1")
options.add_session_config_entry("state", "present -> past append=2, memory fixed")
stream = weft.InferenceSession(sys.argv[1], options).stream()
try:
    stream.restore(bytes.fromhex(input()))
    stream.feed(None, {"x": numpy.ones((1, 2, 1, 2), "f")})
except weft.Error as error:
    print(error)
"""


def declared(*dims):
    return onnx.TensorProto(data_type=onnx.TensorProto.FLOAT, dims=dims).SerializeToString()


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (saved_state(past=declared(1, 2, 2**40, 2), memory=b""), "but its float_data has 0"),
        (saved_state(past=declared(*[1] * 13), memory=b""), "rank 13"),
        (saved_state(past=declared(2**40, 2, 0, 2), memory=declared(0, 2)), "1099511627776"),
    ],
    ids=["elements", "rank", "rows"],
)
def test_a_declared_size_takes_no_memory(state, message):
    model = SOURCE_DIR / "tests/fixtures/runtime/caching.onnx"
    result = confined(
        "env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", STEP, model, stdin=state.hex()
    )
    assert result.returncode == 0, result.stderr
    assert message in result.stdout
