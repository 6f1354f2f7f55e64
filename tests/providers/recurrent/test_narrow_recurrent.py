"""RNN, GRU and LSTM whose W and R are kept in fewer bytes, under the `weights` key."""

import functools

import numpy as np
import pytest
from ml_dtypes import bfloat16

from support.cases import Case, Constant, assert_cases, each_half_type, each_tier, run_cases
from support.recurrent import CELLS, R, W, assert_rows_keep_their_bits, layer, reference

ROUNDING = 800**0.5 * 2.0**-23  # that of up to 800 float32 additions


@functools.cache
def layers():
    """Large enough to be narrowed, and cut into chunks, groups and slices. No size is round."""
    random = np.random.default_rng(1)
    return [
        case
        for cell in CELLS
        for case in [
            layer(cell, random, [30, 3, 0, 25, 30, 9, 30], (131, 150), direction="bidirectional"),
            layer(cell, random, [6], (530, 275), direction="reverse"),
        ]
    ]


def with_weights(case, change):
    inputs = list(case.inputs)
    for index in (W, R):
        inputs[index] = Constant(change(inputs[index].array).astype(np.float32))
    return Case(case.op, inputs, case.attributes, case.outputs)


def widened(given):
    if isinstance(given, Constant):
        return Constant(widened(given.array))
    return given if given is None or given.dtype.kind == "i" else given.astype(np.float32)


def by_channel(weights):
    scales = abs(weights).max(axis=2, keepdims=True) / 127
    return np.round(weights / scales) * scales


@functools.cache
def answers(storage):
    change = {"f32": lambda w: w, "bf16": lambda w: w.astype(bfloat16), "int8": by_channel}[storage]
    return [reference(with_weights(case, change)) for case in layers()]


@each_tier
def test_bf16_gives_the_results_of_rounded_weights(flags):
    checks = list(zip(layers(), answers("bf16"), strict=True))
    assert_cases(checks, *flags, "--set", "weights=bf16", "--threads", 3, tolerance=ROUNDING)


@each_tier
def test_int8_is_as_near_as_a_scale_for_each_channel_allows(flags):
    results = run_cases(layers(), *flags, "--set", "weights=int8", "--threads", 3)
    for case, found, modelled, exact in zip(
        layers(), results, answers("int8"), answers("f32"), strict=True
    ):
        error, expected = (np.linalg.norm(outputs[0] - exact[0]) for outputs in (found, modelled))
        assert 0.2 * expected < error < 1.2 * expected, case


@each_half_type
@pytest.mark.parametrize("cell", CELLS)
def test_int8_narrows_a_half_precision_layer_as_it_does_one_in_float32(cell, dtype):
    half = layer(cell, np.random.default_rng(3), [1, 1], (37, 21), dtype)
    wide = Case(half.op, [widened(given) for given in half.inputs], half.attributes, half.outputs)
    narrow, wanted = run_cases([half, wide], "--set", "weights=int8")
    np.testing.assert_array_equal(narrow[0], wanted[0].astype(dtype), strict=True)
    assert (narrow[0] != run_cases([half])[0][0]).any()


@pytest.mark.parametrize("storage", ["bf16", "int8"])
def test_weights_that_are_fed_stay_float32(storage):
    case = with_weights(layers()[-1], lambda weights: weights)
    case.inputs[W], case.inputs[R] = case.inputs[W].array, case.inputs[R].array
    assert_cases([(case, answers("f32")[-1])], "--set", f"weights={storage}", tolerance=1e-6)


@each_tier
@pytest.mark.parametrize("storage", ["bf16", "int8"])
@pytest.mark.parametrize("cell", ["GRU", "LSTM"])
def test_a_row_has_the_same_bits_whatever_the_threads_and_its_batch(cell, storage, flags):
    lengths = [4, 5, 1, 2, 3] * 5
    batch = layer(cell, np.random.default_rng(2), lengths, (140, 330), direction="reverse")
    assert_rows_keep_their_bits(batch, *flags, "--set", f"weights={storage}")
