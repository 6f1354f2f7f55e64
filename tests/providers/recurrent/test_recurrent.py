"""RNN, GRU and LSTM against the specification's equations, ONNX Runtime and each other's bits."""

import functools
import itertools

import numpy as np
import pytest

from support.backends import CUDA, CUDA_BACKENDS, each_backend
from support.cases import (
    Constant,
    assert_cases,
    build,
    each_tier,
    each_tier_and_cuda,
    run_cases,
)
from support.cli import WeftError
from support.graphs import assert_matches_peer
from support.recurrent import (
    CELLS,
    FUNCTIONS,
    INITIAL_C,
    INITIAL_H,
    LENGTHS,
    PEEPHOLES,
    USUAL_FUNCTIONS,
    B,
    R,
    W,
    X,
    assert_rows_keep_their_bits,
    layer,
    random_layer,
    reference,
)

each_cell = pytest.mark.parametrize("cell", CELLS)
WAYS = [
    pytest.param(("--set", f"cpu-blas.{way}", "--threads", threads), id=f"{way},{threads}")
    for way in ("isa=avx512", "isa=avx2", "isa=portable", "gemm=openblas")
    for threads in (1, 2, 3)
]


def with_answers(cases):
    return [(case, reference(case)) for case in cases]


@functools.cache
def small_layers(dtype, count):
    random = np.random.default_rng(1)
    return with_answers(random_layer(cell, random, dtype) for cell in [*CELLS] * count)


@functools.cache
def large_layers(dtype):
    """They are cut into chunks of frames and groups of units, and shared by threads."""
    random = np.random.default_rng(3)
    return with_answers(
        case
        for cell in CELLS
        for case in [
            layer(cell, random, [70, 3, 0, 55, 70], (30, 150), dtype, direction="bidirectional"),
            layer(cell, random, [9, 12], (530, 270), dtype, direction="reverse"),
            layer(cell, random, [3, 4, 2] * 3, (7, 290), dtype, layout=1),
            layer(cell, random, [2, 1, 3] * 70, (4, 17), dtype),
        ]
    )


@pytest.mark.parametrize("flags", WAYS + CUDA_BACKENDS)
def test_random_sizes_lengths_attributes_and_optional_parts(flags):
    assert_cases(small_layers(np.float32, 25), *flags, tolerance=1e-6)


@pytest.mark.parametrize("flags", WAYS)
def test_large_layers(flags):
    checks = large_layers(np.float32)
    assert_cases([check for check in checks if check[0].op == "LSTM"], *flags, tolerance=1e-6)
    # The others' outputs carry a sum's rounding undamped: that of up to 800 float32 additions.
    rounding = 800**0.5 * 2.0**-23
    assert_cases([check for check in checks if check[0].op != "LSTM"], *flags, tolerance=rounding)


@pytest.mark.parametrize(
    ("way", "threads"),
    [("isa=avx512", 3), ("isa=avx2", 3), ("isa=portable", 1), ("gemm=openblas", 2)],
)
def test_float64(way, threads):
    checks = small_layers(np.float64, 15) + large_layers(np.float64)
    assert_cases(checks, "--set", f"cpu-blas.{way}", "--threads", threads, tolerance=1e-13)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-6), (np.float64, 1e-13)])
def test_cuda_divides_rows_and_units_among_blocks(dtype, tolerance):
    """More units than a lane loads at a time, more rows than a block has, and rows for cuBLAS."""
    random = np.random.default_rng(14)
    cases = [
        case
        for cell in CELLS
        for case in [
            layer(cell, random, [3, 2], (6, 133), dtype, direction="reverse"),
            layer(cell, random, [4, 0, 5] * 6, (4, 18), dtype, direction="bidirectional"),
            layer(cell, random, [2, 0, 3] * 12, (4, 9), dtype, direction="bidirectional"),
            layer(cell, random, [2, 3, 1] * 12, (4, 9), dtype, layout=1),
        ]
    ]
    assert_cases(with_answers(cases), *CUDA, tolerance=tolerance)


@pytest.mark.parametrize("layout", [0, 1])
def test_cuda_takes_a_long_input_in_chunks(layout):
    """The products with W of these rows, repeated, fill a chunk and a part of a second."""
    random = np.random.default_rng(15)
    attributes = {"direction": "bidirectional", "layout": layout}
    case = layer("LSTM", random, [9, 2, 0, 6], (2, 2), np.float64, **attributes)

    def repeated(array, axis):
        return np.repeat(array, 9500, 0 if layout else axis)

    expected = [repeated(array, -2) for array in reference(case)]
    for index in (X, INITIAL_H, INITIAL_C):
        case.inputs[index] = repeated(case.inputs[index], 1)
    case.inputs[LENGTHS] = repeated(case.inputs[LENGTHS], 0)
    assert_cases([(case, expected)], *CUDA, tolerance=1e-13)


@each_backend
def test_float16(flags):
    assert_cases(small_layers(np.float16, 15), *flags, tolerance=1e-3)


@each_tier_and_cuda
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-6), (np.float64, 1e-13)])
def test_each_activation_with_given_and_default_parameters(dtype, tolerance, flags):
    random = np.random.default_rng(4)
    parameters = {"activation_alpha": [0.25, 0.5], "activation_beta": [0.125, 0.75]}
    cases = []
    for cell, name, given in itertools.product(CELLS, FUNCTIONS, ({}, parameters)):
        first, *others = USUAL_FUNCTIONS[CELLS[cell][0]]
        names = [name, *others, first, *[name] * len(others)]
        attributes = {"direction": "bidirectional", "activations": names, **given}
        cases.append(layer(cell, random, [2, 1], dtype=dtype, **attributes))
    assert_cases(with_answers(cases), *flags, tolerance=tolerance)


def test_a_forward_rnn_may_spell_out_the_default_of_two_activations():
    case = layer("RNN", np.random.default_rng(5), [3], activations=["Relu", "Tanh"])
    assert_cases(with_answers([case]), tolerance=1e-6)


@each_cell
def test_attributes_mean_what_they_do_in_onnx_runtime(cell):
    count = len(USUAL_FUNCTIONS[CELLS[cell][0]])
    functions = {
        "activations": ["HardSigmoid", "Elu", "Softsign"][:count],
        "activation_alpha": [0.3, 0.7][:count],
        "activation_beta": [0.4],
    }
    choices = [{"direction": "bidirectional"}, {"direction": "reverse"}, {"clip": 0.25}, functions]
    if cell == "LSTM":
        choices.append({"input_forget": 1})
    cases = [layer(cell, np.random.default_rng(5), [4, 6, 1], **chosen) for chosen in choices]
    for case in cases:
        case.inputs[X] = np.nan_to_num(case.inputs[X])
    assert_matches_peer(*build(cases))


@each_backend
@each_cell
def test_padding_is_exactly_zero_and_an_empty_row_keeps_its_state(cell, flags):
    random = np.random.default_rng(6)
    ragged = layer(cell, random, [2, 0, 5], frames=7, direction="bidirectional")
    empty = layer(cell, random, [0, 0], direction="bidirectional")
    (y, *states), (nothing, *same_states) = run_cases([ragged, empty], *flags)
    for row, length in enumerate([2, 0, 5]):
        assert y[:length, :, row].all()
        assert not y[length:, :, row].any()
    for final, initial in zip(states, ragged.inputs[INITIAL_H:PEEPHOLES], strict=True):
        np.testing.assert_array_equal(final[:, 1], initial[:, 1])
    assert nothing.shape == (0, 2, 2, 20)
    np.testing.assert_array_equal(same_states, empty.inputs[INITIAL_H:PEEPHOLES])


@each_backend
def test_no_rows_and_no_features(flags):
    random = np.random.default_rng(7)
    cases = [layer(cell, random, [], frames=3) for cell in CELLS]
    cases += [layer(cell, random, [3, 1], (0, 20)) for cell in CELLS]
    assert_cases(with_answers(cases), *flags, tolerance=1e-6)


@each_tier
@pytest.mark.parametrize(
    ("cell", "dtype"), [*((cell, "float32") for cell in CELLS), ("GRU", "float64")]
)
@pytest.mark.parametrize(
    ("direction", "lengths", "sizes"),
    [
        pytest.param("bidirectional", [20, 41, 7, 41, 33, 1, 12], (40, 70), id="shares of rows"),
        pytest.param("reverse", [4, 5, 1, 2, 3] * 5, (3, 330), id="and slices of units"),
    ],
)
def test_a_row_has_the_same_bits_whatever_the_threads_and_its_batch(
    direction, lengths, sizes, cell, dtype, flags
):
    batch = layer(cell, np.random.default_rng(8), lengths, sizes, dtype, direction=direction)
    assert_rows_keep_their_bits(batch, *flags)


@each_cell
def test_fed_parameters_give_the_bits_of_constant_ones(cell):
    fed, constant = (layer(cell, np.random.default_rng(9), [5, 3], (9, 35)) for _ in range(2))
    for index in {W, R}:
        fed.inputs[index] = fed.inputs[index].array
    for index in {B, PEEPHOLES} & set(range(len(constant.inputs))):
        constant.inputs[index] = Constant(constant.inputs[index])
    np.testing.assert_equal(*run_cases([fed, constant]))


def test_grus_of_both_kinds_can_have_the_same_weights():
    cases = [layer(cell, np.random.default_rng(10), [3], (9, 35)) for cell in ("GRU", "linear-GRU")]
    assert_cases(with_answers(cases), tolerance=1e-6)


@pytest.mark.parametrize(
    ("index", "array", "message"),
    [
        (LENGTHS, np.int32([3]), r"sequence_lens is \[1\], but must be \[2\]"),
        (X, np.zeros((3, 2, 6), np.float32), r"W is \[1,80,5\], but must be \[1,80,6\]"),
        (X, np.zeros((3, 2), np.float32), "need 3 axes"),
        (R, Constant(np.zeros((1, 81, 20), np.float32)), r"R is \[1,81,20\]"),
        (B, np.zeros((1, 80), np.float32), r"B is \[1,80\], but must be \[1,160\]"),
        (B, Constant(np.zeros((1, 80), np.float32)), r"B is \[1,80\], but must be \[1,160\]"),
        (B, Constant(np.zeros(160, np.float32)), r"B is \[160\], but must be \[1,160\]"),
        (INITIAL_C, np.zeros((1, 3, 20), np.float32), r"initial_c is \[1,3,20\]"),
        (PEEPHOLES, Constant(np.zeros((1, 20), np.float32)), r"P is \[1,20\]"),
    ],
)
@each_backend
def test_wrong_input_is_named(index, array, message, flags):
    case = layer("LSTM", np.random.default_rng(11), [3, 2])
    case.inputs[index] = array
    with pytest.raises(WeftError, match=message):
        run_cases([case], *flags)


@each_cell
@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"direction": "backward"}, 'direction is "backward"'),
        ({"layout": 2}, "layout is 2"),
        ({"clip": -1.0}, "clip is -1"),
        ({"hidden_size": 2**62}, "hidden_size is"),
        ({"hidden_size": 19}, r"W is \[1,\d+,5\], but must be"),
        ({"activations": ["Tanh"] * 4}, "has 4 names, but needs [123]"),
    ],
)
def test_wrong_attributes_are_named(attributes, message, cell):
    case = layer(cell, np.random.default_rng(12), [3, 2])
    case.attributes.update(attributes)
    with pytest.raises(WeftError, match=message):
        run_cases([case])


def test_an_unknown_activation_is_named():
    case = layer("GRU", np.random.default_rng(13), [3], activations=["Tanh", "Swish"])
    with pytest.raises(WeftError, match=r'activations\[1\] is "Swish"'):
        run_cases([case])
