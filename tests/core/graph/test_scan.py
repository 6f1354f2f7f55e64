"""Scan, which becomes a loop over views."""

import numpy as np
import pytest
from onnx import numpy_helper

from support.cli import WeftError, run_model
from support.graphs import assert_matches_peer, floats, parse, placed_ops

SUMS = """(float[] s, float[] a, float[] b) => (float[] last, float[] sums, float[] seen) {{
    last, sums, seen = Scan({inputs}) <{attributes}
        body = b (float[] old, float[] p, float[] q)
                => (float[] new, float[2, 3] new, float[2, 3] p) {{
            both = Mul(p, q)
            new = Add(old, both)
        }}>
}}"""


def summing(attributes="num_scan_inputs = 2,", inputs="s, a, b", opset=18):
    model = parse(SUMS.format(attributes=attributes, inputs=inputs), opset)
    for port in model.graph.input:
        port.type.tensor_type.ClearField("shape")
    return model


def turned(frames, axis, direction):
    return np.moveaxis(frames[::-1] if direction else frames, 0, axis)


@pytest.mark.parametrize("axes", [(0, 0, 0, 0), (1, 2, 2, 1), (-1, -3, -2, -1)])
def test_each_input_and_output_has_its_own_axis_and_direction(axes):
    s, a, b = floats(2, 3), floats(5, 2, 3), floats(5, 2, 3, seed=1)
    sums = np.cumsum([s, *(a * b)], axis=0)[1:]
    for ways in [(0, 0, 0, 0), (1, 0, 0, 1), (0, 1, 1, 0)]:
        model = summing(
            f"""num_scan_inputs = 2,
            scan_input_axes = {list(axes[:2])}, scan_input_directions = {list(ways[:2])},
            scan_output_axes = {list(axes[2:])}, scan_output_directions = {list(ways[2:])},"""
        )
        first, second, *expected = map(turned, (a, b, sums, a), axes, ways)
        found = run_model(model, {"s": s, "a": first, "b": second})
        for got, wanted in zip(found, [sums[-1], *expected], strict=True):
            np.testing.assert_array_equal(got, wanted, strict=True)


def test_frames_are_not_copied():
    assert placed_ops(summing()) == [*["ScanLength"] * 2, "Scan", "Frame", "Frame", "Mul", "Add"]


def test_no_frames_leave_the_state_and_give_empty_outputs():
    model = summing("num_scan_inputs = 2, scan_output_axes = [1, 0],")
    last, sums, _ = run_model(model, {"s": floats(2, 3), "a": floats(0, 2, 3), "b": floats(0, 3)})
    np.testing.assert_array_equal(last, floats(2, 3), strict=True)
    assert sums.shape == (2, 0, 3)


@pytest.mark.parametrize("providers", ["cpu-blas", "fake-device,cpu-blas"])
def test_a_cell_with_weights_and_a_scan_within_a_scan(providers):
    model = parse(
        """(float[2, 4] h, float[6, 2, 4] x) => (float[2, 4] last, float[6, 2] peaks) {
            last, same, peaks = Scan(h, w, x) <num_scan_inputs = 1, body = cell (
                    float[2, 4] old, float[4, 4] u, float[2, 4] frame)
                    => (float[2, 4] new, float[4, 4] u2, float[2] peak) {
                u2 = Identity(u)
                t = Transpose(u)
                mixed = MatMul(old, t)
                sum = Add(mixed, frame)
                new = Tanh(sum)
                peak = Scan(low, new) <num_scan_inputs = 1, scan_input_axes = [1],
                    body = most (float[2] best, float[2] item) => (float[2] better) {
                        better = Max(best, item)
                    }>
            }>
        }""",
        w=floats(4, 4),
        low=np.float32([-9, -9]),
    )
    assert "Transpose" not in placed_ops(model)
    assert_matches_peer(model, {"h": floats(2, 4), "x": floats(6, 2, 4)}, "--providers", providers)


def batch_of_sums(s, a, b, lengths, directions):
    """Opset 8. Frames after a row's end are zeros in the outputs."""
    last, sums, seen = s.copy(), np.zeros_like(a), np.zeros_like(a)
    for row, length in enumerate(lengths):
        p, q = (turned(x[row, :length], 0, way) for x, way in zip((a, b), directions, strict=True))
        for time in range(length):
            last[row] += p[time] * q[time]
            sums[row, time], seen[row, time] = last[row], p[time]
    return last, sums, seen


def run_batch(lengths, directions):
    feeds = {"s": floats(4, 2, 3), "a": floats(4, 5, 2, 3), "b": floats(4, 5, 2, 3, seed=1)}
    first = "lengths" if lengths else '""'
    model = summing(f"num_scan_inputs = 2, directions = {directions},", f"{first}, s, a, b", 8)
    model.graph.initializer.append(numpy_helper.from_array(np.int64(lengths), "lengths"))
    return feeds, run_model(model, feeds)


@pytest.mark.parametrize("directions", [[0, 0], [1, 0], [0, 1]])
@pytest.mark.parametrize("lengths", [[], [2, 5, 0, 1]])
def test_opset_8_scans_each_row_of_a_batch(lengths, directions):
    feeds, found = run_batch(lengths, directions)
    expected = batch_of_sums(*feeds.values(), lengths or [5] * 4, directions)
    for got, wanted in zip(found, expected, strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize("length", [-1, 6])
def test_opset_8_refuses_a_length_out_of_range(length):
    with pytest.raises(WeftError, match=f"trip 2: .*sequence_lens has {length}, .* the 5 frames"):
        run_batch([5, 5, length, 5], [0, 0])


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ("", "num_scan_inputs is 0, but must be from 1 to its 3 inputs"),
        ("num_scan_inputs = 4,", "num_scan_inputs is 4"),
        ("num_scan_inputs = 2.0,", '"num_scan_inputs" is a float'),
        ("num_scan_inputs = 2, scan_input_axes = [0],", "has 1 entries, but must have 2"),
        ("num_scan_inputs = 2, scan_output_directions = [0, 2],", r"directions\[1\] is 2"),
        ("num_scan_inputs = 2, scan_input_axes = [3, 0],", "axis 3 is out of range for rank 3"),
        ("num_scan_inputs = 2, scan_output_axes = [0, -4],", "axis -4 is out of range for rank 3"),
        ("num_scan_inputs = 2, scan_input_axes = [0, 1],", "2 frames on axis 1, but .* has 5"),
    ],
)
def test_a_wrong_scan_names_its_cause(attributes, message):
    with pytest.raises(WeftError, match=message):
        run_model(
            summing(attributes), {"s": floats(2, 3), "a": floats(5, 2, 3), "b": floats(5, 2, 3)}
        )


def test_a_body_that_does_not_fit_is_refused():
    with pytest.raises(WeftError, match="0 states and 2 scan inputs, but its body has 3 inputs"):
        run_model(summing(inputs="a, b"), {"s": floats(1), "a": floats(1), "b": floats(1)})
