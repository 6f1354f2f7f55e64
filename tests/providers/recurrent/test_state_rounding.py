"""Recurrent operators that keep their state in half precision: by attribute, or by their type."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from support.backends import CUDA
from support.cases import Case, array_of, each_tier_and_cuda, run_cases
from support.cli import WeftError
from support.recurrent import CELLS, INITIAL_H, LENGTHS, PEEPHOLES, X, layer, reference

FRAMES = 4
STATES = slice(INITIAL_H, PEEPHOLES)


def nearest(dtype):
    return lambda values: values.astype(dtype).astype(np.float64)


def truncated(values):
    return (values.astype(np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)


each_precision = pytest.mark.parametrize(
    ("dtype", "attributes", "rounded"),
    [
        pytest.param(np.float32, {"state_rounding": "nearest-even"}, nearest(bfloat16), id="even"),
        pytest.param(np.float32, {"state_rounding": "truncate"}, truncated, id="truncate"),
        pytest.param(np.float16, {}, nearest(np.float16), id="float16"),
        pytest.param(bfloat16, {}, nearest(bfloat16), id="bfloat16"),
    ],
)


def one_step(whole, frame, states):
    inputs = list(whole.inputs)
    inputs[X], inputs[LENGTHS], inputs[STATES] = inputs[X][[frame]], None, states
    return Case(whole.op, inputs, whole.attributes, whole.outputs)


def exact_states(step):
    inputs = [None if x is None else array_of(x).astype(np.float64) for x in step.inputs]
    return reference(Case(step.op, inputs, step.attributes, step.outputs))[1:]


@each_tier_and_cuda
@each_precision
def test_each_step_rounds_its_state_so_that_a_stream_equals_a_whole_run(
    dtype, attributes, rounded, flags
):
    random = np.random.default_rng(1)
    sizes = (9, 40) if flags == CUDA else (9, 330)  # large enough for cpu-blas to use threads
    wholes = [layer(cell, random, [FRAMES] * 3, sizes, dtype, **attributes) for cell in CELLS]
    results = run_cases(wholes, *flags, "--threads", 3, opset=22)
    states = [whole.inputs[STATES] for whole in wholes]
    for frame in range(FRAMES):
        steps = [one_step(whole, frame, last) for whole, last in zip(wholes, states, strict=True)]
        states = [outputs[1:] for outputs in run_cases(steps, *flags, "--threads", 1, opset=22)]
        for step, new_states, (y, *_) in zip(steps, states, results, strict=True):
            np.testing.assert_array_equal(y[frame], new_states[0], strict=True)
            for found, exact in zip(new_states, exact_states(step), strict=True):
                # One value, unless float32's own error can reach across a boundary.
                low, high, values = rounded(exact - 1e-6), rounded(exact + 1e-6), found.astype("d")
                assert np.all((low <= values) & (values <= high)), step
                np.testing.assert_array_equal(values, rounded(values))
    for streamed, (_, *final) in zip(states, results, strict=True):
        np.testing.assert_array_equal(streamed, final)


@pytest.mark.parametrize(
    ("dtype", "rounding", "message"),
    [
        (np.float32, "up", 'state_rounding is "up", but must be nearest-even or truncate'),
        (np.float32, 1, "state_rounding"),
        (np.float64, "truncate", "X is float64, but must be float32 with state_rounding"),
    ],
)
def test_a_wrong_rounding_is_named(dtype, rounding, message):
    case = layer("GRU", np.random.default_rng(2), [3], dtype=dtype, state_rounding=rounding)
    with pytest.raises(WeftError, match=message):
        run_cases([case])
