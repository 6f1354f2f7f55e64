"""`weft run --chunk`, and the states that it loads and saves."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from support.cli import WeftError, run_model, weft
from support.graphs import floats, parse
from support.streaming import HIDDEN, MODELS, WIDTH, assert_close, recurrent


def in_chunks(case, chunk, feeds, *flags):
    return run_model(
        case.model, feeds, "--set", f"state={case.state_key()}", "--chunk", chunk, *flags
    )


def counting(inputs, output, body, feeds, chunk, *flags):
    """The output `y` of a model that also counts its steps, and that count."""
    text = f"({inputs}, int64 n) => ({output} y, int64 m) {{ m = Add(n, one) {body} }}"
    model = parse(text, one=1, second=[1], last=[-1], two=[2], zero=[0], far=[999])
    return run_model(model, feeds, "--set", "state=m -> n", "--chunk", chunk, *flags)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("chunk", [1, 4, 100])
def test_chunks_give_the_whole_runs_outputs_and_final_states(name, chunk):
    case = MODELS[name]()
    x = floats(1 if name == "batch-of-one" else 4, 11, WIDTH)
    for found, expected in zip(in_chunks(case, chunk, {"x": x}), case.expected(x), strict=True):
        assert_close(found, expected)


def test_states_start_as_zeros_without_chunks_too():
    case, x = recurrent("LSTM"), floats(2, 5, WIDTH)
    found = run_model(case.model, {"x": x}, "--set", f"state={case.state_key()}")
    for ours, expected in zip(found, case.expected(x), strict=True):
        assert_close(ours, expected)


def test_a_state_given_as_an_input_is_the_start():
    case, x, cell = recurrent("LSTM"), floats(2, 5, WIDTH), floats(1, 2, HIDDEN)
    assert_close(in_chunks(case, 2, {"x": x, "c_in": cell})[0], case.expected(x, c_in=cell)[0])


def test_a_saved_state_goes_on_in_a_later_run_and_only_in_its_own_model():
    case, x = recurrent("GRU"), floats(2, 12, WIDTH)
    both = ["--load-state", "saved", "--save-state", "saved"]
    pieces = [
        in_chunks(case, 2, {"x": x[:, :5]}, "--save-state", "saved"),
        run_model(case.model, {"x": x[:, 5:8]}, "--set", f"state={case.state_key()}", *both),
        in_chunks(case, 3, {"x": x[:, 8:]}, *both),
    ]
    assert_close(np.concatenate([y for y, _ in pieces], axis=1), case.expected(x)[0])

    saved = Path("saved").read_bytes()
    with pytest.raises(WeftError, match=r"saved: .*h_in"):
        in_chunks(recurrent("GRU", hidden=7), 2, {"x": x}, *both)
    with pytest.raises(WeftError, match="chunk 1 of 6"):
        in_chunks(case, 2, {"x": x[:, :, :2]}, *both)
    assert Path("saved").read_bytes() == saved


@pytest.mark.parametrize(
    ("declared", "shape", "chunk", "flags"),
    [
        ("[T, B, 3]", (7, 7, 3), 2, []),
        ("[batch_size, n_mels, num_frames]", (2, 3, 7), 2, []),
        ("[batch, u, 3]", (2, 7, 3), 2, []),
        ("[?, ?, 3]", (1, 7, 3), 2, []),
        ("[?, ?, 3]", (1, 4, 3), 1, []),
        ("[?, ?, 3]", (2, 8, 3), 2, ["--time-axis", "x=-2"]),
        ("[?, 1, 3]", (2, 4, 3), 1, []),
        ("[1, 2, 2]", (1, 8, 2), 2, []),
        ("[]", (1, 7), 2, []),
    ],
)
def test_the_time_axis_is_found(declared, shape, chunk, flags):
    x = floats(*shape)
    y, steps = counting(
        f"float{declared} x", f"float{declared}", "y = Neg(x)", {"x": x}, chunk, *flags
    )
    np.testing.assert_array_equal(y, -x, strict=True)
    assert steps == 4


@pytest.mark.parametrize("declared", ["[batch, time]", "[?, ?]"])
@pytest.mark.parametrize("length", [0, 1])
def test_the_shortest_inputs_are_one_chunk(declared, length):
    x = floats(1, length)
    y, steps = counting(f"float{declared} x", f"float{declared}", "y = Neg(x)", {"x": x}, 3)
    np.testing.assert_array_equal(y, -x, strict=True)
    assert steps == 1


X = floats(3, 8)


@pytest.mark.parametrize(
    ("output", "body", "expected", "flags"),
    [
        ("float[?, ?]", "y = Transpose(x)", X.T, []),
        ("float[?, ?]", "y = Slice(x, zero, far, second, two)", X[:, ::2], []),
        ("float[?, 1]", "y = Slice(x, last, far, second)", [X[:, 3:4], X[:, 7:]], []),
        ("float[?, 1]", "y = Slice(x, last, far, second)", X[:, 3::4], ["--time-axis", "y=1"]),
        (
            "float[batch, time]",
            "y = Abs(x)",
            abs(np.stack(np.hsplit(X, 2))),
            ["--time-axis=y=none"],
        ),
        ("float", "y = ReduceMax<keepdims = 0>(x)", [X[:, :4].max(), X[:, 4:].max()], []),
    ],
)
def test_outputs_join_along_their_own_time_or_else_stack(output, body, expected, flags):
    y, _ = counting("float[batch, time] x", output, body, {"x": X}, 4, *flags)
    np.testing.assert_array_equal(y, np.array(expected), strict=True)


@pytest.mark.parametrize("declared", ["[?, ?]", "[7, ?]", "[]"])
@pytest.mark.parametrize(("batch", "length", "chunk"), [(1, 4, 1), (2, 6, 2), (2, 2, 2), (1, 1, 1)])
def test_an_outputs_time_is_found_when_chunks_are_as_long_as_the_batch(
    declared, batch, length, chunk
):
    x = floats(batch, length)
    y, steps = counting("float[B, T] x", f"float{declared}", "y = Transpose(x)", {"x": x}, chunk)
    np.testing.assert_array_equal(y, x.T, strict=True)
    assert steps == length // chunk


def test_a_summary_is_stacked_when_chunks_are_as_long_as_the_batch():
    x = floats(2, 6)
    y, _ = counting("float[B, T] x", "float[?, 1]", "y = ReduceMax(x, second)", {"x": x}, 2)
    np.testing.assert_array_equal(y, x.reshape(2, 3, 2).max(2).T[..., None], strict=True)


def test_inputs_with_a_time_axis_are_cut_alike_and_the_others_are_not():
    inputs = "float[batch, time] x, float[time] gain, float[batch, 1] bias, float[?] level"
    feeds = {"x": X, "gain": floats(8), "bias": floats(3, 1), "level": floats(1)}
    body = "a = Mul(x, gain) b = Add(a, bias) y = Add(b, level)"
    y, _ = counting(inputs, "float[batch, time]", body, feeds, 3)
    assert_close(y, X * feeds["gain"] + feeds["bias"] + feeds["level"])
    with pytest.raises(WeftError, match=r'"x" has 8 steps on axis 1, but "gain" has 7 on axis 0'):
        counting(inputs, "float[batch, time]", body, feeds | {"gain": floats(7)}, 3)


@pytest.mark.parametrize(
    ("shape", "flags"),
    [((4, 1, 3), []), ((1, 4, 3), []), ((2, 4, 3), ["--time-axis", "x=1"]), ((2, 3, 4), [])],
)
def test_a_cell_gets_the_frames_of_an_extra_axis(shape, flags):
    x = floats(*shape)
    cell = ("float[batch, 3] x", "float[batch, 3]", "y = Neg(x)", {"x": x})
    y, steps = counting(*cell, 1, *flags)
    np.testing.assert_array_equal(y, -x, strict=True)
    assert steps == 4
    with pytest.raises(WeftError, match="needs --chunk 1"):
        counting(*cell, 2, *flags)


def test_strings_are_cut_and_joined():
    words = np.array([["a", "bb", ""], ["dddd", "é", "f"]], object)
    y, _ = counting("string[2, time] x", "string[2, time]", "y = Identity(x)", {"x": words}, 2)
    assert y.tolist() == words.tolist()


@pytest.mark.parametrize(
    ("declared", "output", "body", "flags", "message"),
    [
        ("[?, ?]", "float[]", "y = Neg(x)", [], 'axis 0 or axis 1 of "x".*--time-axis x=AXIS'),
        ("[3, 8]", "float[]", "y = Neg(x)", [], "no input .* could be time"),
        ("[3, T]", "float[]", "y = Neg(x)", ["--time-axis", "x=2"], '2 for "x", which has rank 2'),
        ("[3, T]", "float[]", "y = Neg(x)", ["--time-axis", "z=0"], 'no input or output "z"'),
        ("[3, T]", "float[]", "y = Neg(x)", ["--time-axis", "1"], "must be NAME=AXIS"),
        ("[3, T]", "float[]", "y = Neg(x)", ["--time-axis", "y=0"], "size 5 in chunk 1, but 3 in"),
        ("[3, T]", "float[]", "y = Neg(x)", ["--chunk", "0"], "from 1 to"),
        ("[3, T]", "float[]", "y = Neg(x)", ["--load-state", "none"], "none: cannot open"),
        ("[3, T]", "float[]", "y = Neg(x)", ["--save-state="], "needs the name of a file"),
        ("[3, 5]", "float[]", "y = Neg(x)", [], r"chunk 2 of 2: .*\[3,3\]"),
        ("[3, T]", "float[]", "y = Gemm<transA = 1>(x, x)", [], 'axis 0 or axis 1 of "y"'),
        ("[3, T]", "seq(float[])", "y = SequenceConstruct(x)", [], '"y": it is a sequence'),
    ],
)
def test_what_cannot_be_streamed_is_named(declared, output, body, flags, message):
    with pytest.raises(WeftError, match=message):
        counting(f"float{declared} x", output, body, {"x": X}, 5, *flags)


def test_chunks_without_states_warn():
    onnx.save(parse("(float[n, 3] x) => (float[n, 3] y) { y = Neg(x) }"), "model.onnx")
    command = ["run", "model.onnx", "--input", "x=x.npy", "--output-dir", "out"]
    result = weft(*command, "--chunk", 1)
    assert (result.returncode, result.stdout) == (0, "output_0.npy  y  float32 [2,3]\n")
    assert '"state" key is not set' in result.stderr
    assert weft(*command, "--time-axis", "x=0").returncode == 2
