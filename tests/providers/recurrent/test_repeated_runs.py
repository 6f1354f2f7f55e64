"""RNN, GRU and LSTM in a session that is run again and again."""

import numpy as np
import pytest

import weft
from support.cases import build
from support.recurrent import CELLS, INITIAL_H, LENGTHS, PEEPHOLES, X, layer, reference

pytestmark = pytest.mark.parametrize("cell", CELLS)
each_provider = pytest.mark.parametrize("provider", ["cpu-blas", "cuda"])


def open_layer(case, threads=1, isa="auto", provider="cpu-blas"):
    """A function that runs the case, with some inputs replaced by arrays of any shape."""
    model, feeds = build([case])
    model.graph.node[-1].name = "encoder/layer"
    for declared in model.graph.input:
        declared.type.tensor_type.ClearField("shape")
    options = weft.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("cpu-blas.isa", isa)
    session = weft.InferenceSession(model.SerializeToString(), options, providers=[provider])

    def run(replaced):
        return session.run(None, feeds | {f"in0.{index}": a for index, a in replaced.items()})

    return run


@pytest.mark.parametrize("isa", ["avx512", "avx2", "portable"])
@pytest.mark.parametrize(("dtype", "threads"), [("float32", 1), ("float32", 3), ("float64", 2)])
def test_chunks_of_any_length_give_the_bits_of_a_whole_run(cell, dtype, threads, isa):
    case = layer(cell, np.random.default_rng(1), [80] * 3, (40, 200), dtype)
    case.inputs[LENGTHS] = None
    run = open_layer(case, threads, isa)
    whole = run({})
    for cuts in (range(1, 80), [1, 3, 3, 71]):
        states = case.inputs[INITIAL_H:PEEPHOLES]
        outputs = []
        for chunk in np.split(case.inputs[X], cuts):
            y, *states = run({X: chunk, **dict(enumerate(states, INITIAL_H))})
            outputs.append(y)
        np.testing.assert_equal([np.concatenate(outputs), *states], whole)


@each_provider
def test_a_short_batch_after_a_long_one_sees_nothing_of_it(cell, provider):
    random = np.random.default_rng(2)
    short = layer(cell, random, [2, 0, 3], frames=5, direction="bidirectional")
    run = open_layer(short, provider=provider)
    first = run({})
    nans = np.full((40, 3, 5), np.nan, np.float32)
    assert np.isnan(run({X: nans, LENGTHS: np.int32([40, 40, 40])})[0]).all()
    np.testing.assert_equal(run({}), first)
    for found, expected in zip(first, reference(short), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("lengths", "message"),
    [
        ([3, -1], r"sequence_lens\[1\] is -1.*from 0 to 3"),
        ([41, 1], r"sequence_lens\[0\] is 41, but the input has 3 frames"),
    ],
)
@each_provider
def test_a_length_out_of_range_is_named_and_the_session_stays_usable(
    cell, lengths, message, provider
):
    case = layer(cell, np.random.default_rng(3), [3, 2])
    run = open_layer(case, provider=provider)
    before = run({})
    with pytest.raises(weft.Error, match=f'"encoder/layer" .{case.op}.*{message}'):
        run({LENGTHS: np.int32(lengths)})
    np.testing.assert_equal(run({}), before)
