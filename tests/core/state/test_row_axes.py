"""Streams of a time-major model whose dimensions' names say nothing, as PyTorch's often do."""

import numpy as np
import pytest

import weft
from support.graphs import floats, parse, peer_outputs

MODEL = parse(
    """(float[a, b, 3] x, float[1, c, 4] h_in) => (float[d, e, f, 4] y, float[1, g, 4] h_out) {
        y, h_out = GRU<hidden_size = 4>(x, w, r, , , h_in)
    }""",
    w=floats(1, 12, 3),
    r=floats(1, 12, 4),
)


def session_of(**keys):
    return weft.InferenceSession(MODEL.SerializeToString(), state="h_out -> h_in", **keys)


@pytest.mark.parametrize("lengths", [[1] * 4, [2] * 4, [1, 0, 3, 2, 1]])
def test_they_are_batched_with_no_warning(lengths, capfd):
    session = session_of()
    streams = [session.stream() for _ in range(3)]
    x = floats(sum(lengths), 3, 3)
    parts = []
    for chunk in np.split(x, np.cumsum(lengths)[:-1]):
        feeds = [{"x": chunk[:, i : i + 1]} for i in range(3)]
        parts.append(np.concatenate([y for (y,) in session.feed_streams(streams, None, feeds)], 2))
    wanted = peer_outputs(MODEL, {"x": x, "h_in": np.zeros((1, 3, 4), "f")})[0]
    np.testing.assert_allclose(np.concatenate(parts), wanted, atol=1e-6)
    assert capfd.readouterr().err == ""


def test_a_first_step_that_fails_says_how_the_state_started():
    with pytest.raises(weft.errors.InvalidArgument, match=r'"h_in" started as \[1,1,4\]'):
        session_of().stream().feed(None, {"x": floats(2, 5, 3)})
    stream = session_of(row_axes="x=1, h_in=1").stream()
    stream.feed(None, {"x": floats(2, 5, 3)})
    assert stream.get_state("h_in").shape == (1, 5, 4)
