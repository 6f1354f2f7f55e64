"""LSTM against the specification's equations in float64, one sequence at a time."""

import numpy as np
import pytest

from support.cases import (
    Case,
    Constant,
    any_form,
    array_of,
    assert_cases,
    build,
    each_configuration,
    each_tier,
    run_cases,
)
from support.cli import WeftError
from support.graphs import assert_matches_peer

X, W, R, B, LENGTHS, INITIAL_H, INITIAL_C, PEEPHOLES = range(8)

# Each function, and the defaults of the parameters that it takes.
FUNCTIONS = {
    "Relu": (lambda x: np.maximum(x, 0), ()),
    "Tanh": (np.tanh, ()),
    "Sigmoid": (lambda x: 1 / (1 + np.exp(-x)), ()),
    "Affine": (lambda x, a, b: a * x + b, (1, 0)),
    "LeakyRelu": (lambda x, a: np.where(x >= 0, x, a * x), (0.01,)),
    "ThresholdedRelu": (lambda x, a: np.where(x >= a, x, 0), (1,)),
    "ScaledTanh": (lambda x, a, b: a * np.tanh(b * x), (1, 1)),
    "HardSigmoid": (lambda x, a, b: np.clip(a * x + b, 0, 1), (0.2, 0.5)),
    "Elu": (lambda x, a: np.where(x >= 0, x, a * np.expm1(x)), (1,)),
    "Softsign": (lambda x: x / (1 + abs(x)), ()),
    "Softplus": (lambda x: np.log1p(np.exp(x)), ()),
}


def gate_functions(attributes, directions):
    given = [iter(attributes.get(f"activation_{name}", [])) for name in ("alpha", "beta")]
    for name in attributes.get("activations", ["Sigmoid", "Tanh", "Tanh"] * directions):
        function, defaults = FUNCTIONS[name]
        values = [next(source, default) for source, default in zip(given, defaults, strict=False)]
        yield lambda x, function=function, values=values: function(x, *values)


def reference(case):
    arrays = [array_of(given) for given in case.inputs]
    x, w, r, b, lengths, h, c, p = (a if a is None else a.astype(np.float64) for a in arrays)
    attributes = case.attributes
    batch_first = attributes.get("layout", 0)
    if batch_first:
        x, h, c = (a if a is None else a.swapaxes(0, 1) for a in (x, h, c))
    (frames, batch, _), (directions, _, hidden) = x.shape, r.shape
    b = np.zeros((directions, 8 * hidden)) if b is None else b
    p = np.zeros((directions, 3 * hidden)) if p is None else p
    h, c = (np.zeros((directions, batch, hidden)) if a is None else a for a in (h, c))
    y = np.zeros((frames, directions, batch, hidden))
    functions = list(gate_functions(attributes, directions))
    limit = attributes.get("clip", np.inf)

    for d, row in np.ndindex(directions, batch):
        gate, candidate, squash = functions[3 * d : 3 * d + 3]
        peep_i, peep_o, peep_f = np.split(p[d], 3)
        times = range(frames if lengths is None else int(lengths[row]))
        for t in reversed(times) if d or attributes.get("direction") == "reverse" else times:
            sums = w[d] @ x[t, row] + r[d] @ h[d, row] + b[d].reshape(2, -1).sum(0)
            i, o, f, g = np.split(sums, 4)
            i = gate(np.clip(i + peep_i * c[d, row], -limit, limit))
            f = gate(np.clip(f + peep_f * c[d, row], -limit, limit))
            f = 1 - i if attributes.get("input_forget") else f
            c[d, row] = f * c[d, row] + i * candidate(np.clip(g, -limit, limit))
            o = gate(np.clip(o + peep_o * c[d, row], -limit, limit))
            y[t, d, row] = h[d, row] = o * squash(c[d, row])
    results = (
        (y.transpose(2, 0, 1, 3), h.swapaxes(0, 1), c.swapaxes(0, 1)) if batch_first else (y, h, c)
    )
    return [
        a.astype(arrays[X].dtype) for a, kept in zip(results, case.outputs, strict=True) if kept
    ]


def lstm(random, lengths, features=5, hidden=20, dtype=np.float32, frames=None, **attributes):
    """A case with every input and output, and NaN in the padding."""
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    frames = max(lengths) if frames is None else frames

    def uniform(limit, *shape):
        return random.uniform(-limit, limit, shape).astype(dtype)

    x = uniform(1, frames, len(lengths), features)
    x[np.arange(frames)[:, None] >= np.array(lengths)] = np.nan
    h, c = uniform(1, 2, directions, len(lengths), hidden)
    if attributes.get("layout"):
        x, h, c = (a.swapaxes(0, 1) for a in (x, h, c))
    w = Constant(uniform((features + 1) ** -0.5, directions, 4 * hidden, features))
    r = Constant(uniform(hidden**-0.5, directions, 4 * hidden, hidden))
    b, p = uniform(0.5, directions, 8 * hidden), uniform(0.5, directions, 3 * hidden)
    inputs = [x, w, r, b, np.array(lengths, np.int32), h, c, p]
    return Case("LSTM", inputs, {"hidden_size": hidden, **attributes}, (True, True, True))


def random_lstm(random, dtype=np.float32):
    attributes = {"direction": str(random.choice(["forward", "reverse", "bidirectional"]))}
    for name, value in [("layout", 1), ("clip", 0.5), ("input_forget", 1)]:
        if random.random() < 0.3:
            attributes[name] = value
    frames, batch = random.integers(1, 9, 2)
    is_ragged = random.random() < 0.7
    lengths = random.integers(0, frames + 1, batch) if is_ragged else [frames] * batch
    features, hidden = random.choice([1, 3, 8, 16, 21, 40], 2).tolist()
    case = lstm(random, lengths, features, hidden, dtype, frames, **attributes)
    for index, given in enumerate(case.inputs):
        optional = index >= B and (index != LENGTHS or not is_ragged)
        left_out = optional and random.random() < 0.4
        case.inputs[index] = (
            None if left_out else any_form(random, array_of(given), constant=index != X)
        )
    case.outputs = [bool(bit & random.integers(1, 8)) for bit in (1, 2, 4)]
    case.outputs[random.integers(3)] = True
    return case


def assert_follows_reference(cases, *flags, tolerance=1e-6):
    assert_cases([(case, reference(case)) for case in cases], *flags, tolerance=tolerance)


@each_configuration
def test_random_sizes_lengths_attributes_and_optional_parts(flags):
    random = np.random.default_rng(1)
    assert_follows_reference([random_lstm(random) for _ in range(50)], *flags)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-13), (np.float16, 1e-3)])
def test_other_types(dtype, tolerance):
    random = np.random.default_rng(2)
    assert_follows_reference([random_lstm(random, dtype) for _ in range(25)], tolerance=tolerance)


@each_configuration
def test_layers_that_are_cut_into_chunks_and_shared_by_threads(flags):
    random = np.random.default_rng(3)
    cases = [
        lstm(random, [70, 3, 0, 55, 70], 30, 150, direction="bidirectional"),
        lstm(random, [9, 12], 600, 200, direction="reverse"),
        lstm(random, [2, 1, 3] * 70, 4, 17),
    ]
    assert_follows_reference(cases, *flags)


def test_each_activation_with_given_and_default_parameters():
    random = np.random.default_rng(4)
    parameters = {"activation_alpha": [0.25, 0.5], "activation_beta": [0.125, 0.75]}
    cases = [
        lstm(
            random, [4, 2], dtype=np.float64, direction="bidirectional", activations=names, **given
        )
        for name in FUNCTIONS
        for names in [["Sigmoid", name, "Tanh", name, "Softsign", name]]
        for given in ({}, parameters)
    ]
    cases.append(lstm(random, [4, 2], activations=["HardSigmoid", "Relu", "Tanh"]))
    assert_follows_reference(cases)


@pytest.mark.parametrize(
    "attributes",
    [
        {"direction": "bidirectional"},
        {"clip": 0.25},
        {"input_forget": 1},
        {"activations": ["HardSigmoid", "Elu", "Softsign"], "activation_alpha": [0.3, 0.7]},
    ],
    ids=str,
)
def test_attributes_mean_what_they_do_in_onnx_runtime(attributes):
    case = lstm(np.random.default_rng(5), [4, 6, 1], **attributes)
    case.inputs[X] = np.nan_to_num(case.inputs[X])
    assert_matches_peer(*build([case]))


def test_padding_is_exactly_zero_and_an_empty_row_keeps_its_state():
    random = np.random.default_rng(6)
    ragged = lstm(random, [2, 0, 5], frames=7, direction="bidirectional")
    empty = lstm(random, [0, 0], direction="bidirectional")
    (y, h, c), (nothing, same_h, same_c) = run_cases([ragged, empty])
    for row, length in enumerate([2, 0, 5]):
        assert y[:length, :, row].all()
        assert not y[length:, :, row].any()
    np.testing.assert_array_equal(h[:, 1], ragged.inputs[INITIAL_H][:, 1])
    np.testing.assert_array_equal(c[:, 1], ragged.inputs[INITIAL_C][:, 1])
    assert nothing.shape == (0, 2, 2, 20)
    np.testing.assert_array_equal([same_h, same_c], empty.inputs[INITIAL_H:PEEPHOLES])


def test_no_rows_and_no_features():
    random = np.random.default_rng(7)
    assert_follows_reference([lstm(random, [], frames=3), lstm(random, [3, 1], features=0)])


@each_tier
@pytest.mark.parametrize("direction", ["forward", "bidirectional"])
def test_a_row_has_the_same_bits_whatever_the_threads_and_its_batch(direction, flags):
    lengths = [20, 41, 7, 41, 33, 1, 12]
    batch = lstm(np.random.default_rng(8), lengths, 40, 150, direction=direction)
    cases = [batch]
    for row, length in enumerate(lengths):
        x, w, r, b, _, h, c, p = batch.inputs
        inputs = [x[:length, [row]], w, r, b, None, h[:, [row]], c[:, [row]], p]
        cases.append(Case("LSTM", inputs, batch.attributes, batch.outputs))
    runs = [run_cases(cases, *flags, "--threads", threads) for threads in (1, 2, 3, 4)]
    for together, *alone in runs:
        for index, whole in enumerate(runs[0][0]):
            np.testing.assert_array_equal(together[index], whole)
            for row, outputs in enumerate(alone):
                found = outputs[index]
                np.testing.assert_array_equal(found, whole[: len(found), ..., [row], :])


@pytest.mark.parametrize(
    ("index", "array", "message"),
    [
        (LENGTHS, np.int32([3, -1]), r"LSTM.*sequence_lens\[1\] is -1.*from 0 to 3"),
        (LENGTHS, np.int32([41, 1]), r"LSTM.*sequence_lens\[0\] is 41, but the input has 3 frames"),
        (LENGTHS, np.int32([3]), r"sequence_lens is \[1\], but must be \[2\]"),
        (X, np.zeros((3, 2, 6), np.float32), r"W is \[1,80,5\], but must be \[1,80,6\]"),
        (X, np.zeros((3, 2), np.float32), "need 3 axes"),
        (R, Constant(np.zeros((1, 81, 20), np.float32)), r"R is \[1,81,20\]"),
        (B, np.zeros((1, 80), np.float32), r"B is \[1,80\], but must be \[1,160\]"),
        (INITIAL_C, np.zeros((1, 3, 20), np.float32), r"initial_c is \[1,3,20\]"),
        (PEEPHOLES, np.zeros((1, 20), np.float32), r"P is \[1,20\]"),
    ],
)
def test_wrong_input_is_named(index, array, message):
    case = lstm(np.random.default_rng(9), [3, 2])
    case.inputs[index] = array
    with pytest.raises(WeftError, match=message):
        run_cases([case])


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"direction": "backward"}, 'direction is "backward"'),
        ({"layout": 2}, "layout is 2"),
        ({"clip": -1.0}, "clip is -1"),
        ({"hidden_size": 2**62}, "hidden_size is"),
        ({"activations": ["Tanh"]}, "has 1 names, but needs 3"),
        ({"activations": ["Tanh", "Swish", "Tanh"]}, r'activations\[1\] is "Swish"'),
    ],
)
def test_wrong_attributes_are_named(attributes, message):
    case = lstm(np.random.default_rng(10), [3, 2])
    case.attributes.update(attributes)
    with pytest.raises(WeftError, match=message):
        run_cases([case])
