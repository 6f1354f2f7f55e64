"""The core's Attention and Rotary nodes against numpy in float64."""

import numpy as np
import pytest

from support.backends import each_backend
from support.cases import (
    Case,
    any_form,
    assert_cases,
    assert_rounded_once,
    each_configuration_and_cuda,
    each_half_type,
    each_tier,
    each_tier_and_cuda,
    run_cases,
)
from support.cli import WeftError
from support.graphs import floats

INPUTS = (
    *("queries", "keys", "values", "bias", "mask", "late_bias"),
    *("factor", "other_factor", "divisor", "key_shape", "value_shape"),
    *("unfolded_shape", "folded_shape", "key_rows", "value_rows"),
)


def stack(given, name):
    array, rows = given[f"{name}s"], given.get(f"{name}_rows", [])
    array = array[rows] if len(rows) else array
    return array.reshape(given.get(f"{name}_shape", array.shape)).astype(np.float64)


def expected(given):
    keys = stack(given, "key")
    scores = given["queries"] @ (keys if given.get("transposed_keys") else keys.swapaxes(-1, -2))
    for name in ("scale", "factor", "other_factor"):
        scores = scores * given.get(name, 1)
    scores = (scores / given.get("divisor", 1)).reshape(given.get("unfolded_shape", scores.shape))
    scores = scores + given.get("bias", 0)
    scores = scores.reshape(given.get("folded_shape", scores.shape))
    if "mask" in given:
        scores = np.where(given["mask"] == given.get("fill_where", 0), given["fill"], scores)
    scores = scores + given.get("late_bias", 0)
    with np.errstate(invalid="ignore"):
        weights = np.exp(scores - scores.max(-1, keepdims=True, initial=-np.inf))
        weights /= weights.sum(-1, keepdims=True)
    result = (np.nan_to_num(weights) if given.get("zero_nan") else weights) @ stack(given, "value")
    return result.transpose(given.get("perm", range(result.ndim))).astype(np.float32)


def case_of(given, random=None):
    inputs = [np.asarray(given[name]) if name in given else None for name in INPUTS]
    if random is not None:
        inputs[:6] = [x if x is None else any_form(random, x) for x in inputs[:6]]
    attributes = {name: value for name, value in given.items() if name not in INPUTS}
    return Case("Attention", inputs, attributes, domain="weft")


def check(examples, *flags, random=None):
    checks = [(case_of(given, random), [expected(given)]) for given in examples]
    assert_cases(checks, *flags, tolerance=1e-5)


def plain(batch, queries, keys, depth, width, **more):
    return {
        "queries": floats(*batch, queries, depth),
        "keys": floats(*batch, keys, depth, seed=1),
        "values": floats(*batch, keys, width, seed=2),
        "scale": (depth + 1) ** -0.5,
        **more,
    }


def random_example(random):
    """Any axis that can broadcast may be 1, or missing, in any operand."""

    def thinned(shape, keep=0):
        free = [size if random.random() < 0.7 else 1 for size in shape[: len(shape) - keep]]
        return (*free[random.integers(len(free) + 1) // 2 :], *shape[len(shape) - keep :])

    def normal(shape):
        return np.asarray(random.normal(size=shape), np.float32)

    batch = tuple(random.integers(1, 4, random.integers(4)))
    queries, keys, depth = (int(random.choice([1, 2, 5, 7, 8, 13, 16, 40])) for _ in range(3))
    scores = (*batch, queries, keys)
    given = {
        "queries": normal(thinned((*batch, queries, depth), 2)),
        "keys": normal(thinned((*batch, keys, depth), 2)),
        "values": normal(thinned((*batch, keys, random.choice([1, 3, 16, 32, 80])), 2)),
        "scale": depth**-0.5,
    }
    extras = [
        {"bias": normal(thinned(scores))},
        {"late_bias": normal(thinned(scores))},
        {"mask": normal(thinned(scores)) > 0, "fill": -3.0, "fill_where": int(random.integers(2))},
        {"keys": given["keys"].swapaxes(-1, -2), "transposed_keys": 1},
        {"factor": np.float32([0.5]), "other_factor": np.float32(-3), "divisor": np.float32(2)},
    ]
    for extra in extras:
        given.update(extra if random.random() < 0.5 else {})
    if random.random() < 0.5:
        given["perm"] = random.permutation(expected(given).ndim).tolist()
    return given


@each_configuration_and_cuda
def test_random_shapes_and_strides(flags):
    random = np.random.default_rng(0)
    check([random_example(random) for _ in range(120)], *flags, random=random)


@each_configuration_and_cuda
def test_sequences_longer_than_a_block(flags):
    causal = np.tril(np.ones((450, 450), bool))
    check(
        [
            plain((2,), 450, 450, 24, 40, mask=causal, fill=-np.inf),
            plain((3,), 30, 7000, 8, 16),
            plain((2, 3), 1, 3000, 64, 64),
            plain((1,), 200, 3, 600, 5),
            plain((2,), 2, 600, 70, 130, bias=floats(2, 600), perm=[1, 0, 2]),
            {**plain((2,), 1, 600, 9, 5), "keys": floats(2, 9, 600), "transposed_keys": 1},
        ],
        *flags,
    )


@each_backend
def test_a_bias_stretches_one_query_or_one_key(flags):
    one_query = plain((2,), 1, 5, 4, 3, bias=floats(6, 5))
    one_key = plain((2,), 3, 5, 4, 3, bias=floats(5))
    check([one_query, {**one_key, "keys": floats(2, 1, 4)}], *flags)


@pytest.mark.parametrize("zero_nan", [0, 1])
@each_backend
def test_fully_masked_queries(zero_nan, flags):
    bias = np.zeros((4, 9), np.float32)
    bias[1] = -np.inf
    bias[2, 3] = np.nan
    bias[3, :5] = -np.inf
    check([plain((2,), 4, 9, 8, 16, bias=bias, zero_nan=zero_nan)], *flags)


@each_backend
@pytest.mark.parametrize("zero_nan", [0, 1])
@pytest.mark.parametrize("queries", [6, 20])
def test_long_stretches_of_masked_keys(queries, zero_nan, flags):
    bias = np.zeros((queries, 700), np.float32)
    bias[0, :690] = bias[1, 5:] = bias[2] = -np.inf
    bias[3, 400], bias[4, 650] = np.nan, np.inf
    bias[5] = np.linspace(-300, 0, 700)
    check([plain((), queries, 700, 8, 16, bias=bias, zero_nan=zero_nan)], *flags)


@each_backend
@pytest.mark.parametrize(
    ("unfolded", "bias", "folded"),
    [
        ([2, 3, 4, 5], (2, 1, 4, 5), [6, 4, 5]),
        ([2, 60], (2, 1), [6, 4, 5]),
        ([2, 3, 4, 5], (2, 1, 1, 5), [6, 2, 2, 5]),
        ([6, 1, 4, 5], (3, 1, 5), [6, 12, 5]),
    ],
)
def test_a_bias_between_two_shapes_of_the_scores(unfolded, bias, folded, flags):
    given = plain((6,), 4, 5, 7, 3, bias=floats(*bias), factor=np.float32(2))
    given.update(values=floats(5, 3), unfolded_shape=unfolded, folded_shape=folded)
    check([given] * 4, *flags, random=np.random.default_rng(3))


@each_backend
@each_half_type
def test_half_types_are_weighed_in_float32(dtype, flags):
    random = np.random.default_rng(4)
    examples = [random_example(random) for _ in range(15)]
    examples.append(plain((2,), 1, 300, 64, 64))
    examples.append({**plain((2,), 3, 6, 4, 5), "keys": floats(4, 12), "key_shape": [2, 6, 4]})
    checks = []
    for given in examples:
        names = [name for name in given if getattr(given[name], "dtype", None) == np.float32]
        narrow = {name: np.asarray(given[name]).astype(dtype) for name in names}
        wide = {name: array.astype(np.float64) for name, array in narrow.items()}
        checks.append((case_of(given | narrow, random), [expected(given | wide)]))
    arrays = [floats(3, size, seed=seed).astype(dtype) for seed, size in enumerate([8, 8, 8, 4, 4])]
    rotated = rotate(*(array.astype(np.float64) for array in arrays))
    assert_rounded_once([*checks, (Case("Rotary", arrays, domain="weft"), [rotated])], *flags)


@each_backend
def test_empty_axes(flags):
    sizes = [
        (0, 3, 4, 5),
        (2, 0, 4, 16),
        (2, 3, 0, 5),
        (2, 3, 4, 0),
        (200, 0, 4, 5),
        (200, 3, 0, 5),
    ]
    check([*(plain((2,), *size) for size in sizes), plain((0, 2), 1, 2, 3, 4)], *flags)


def chosen(rows, queries=1):
    rows = np.array(rows, np.int64)
    count = len(rows) or 3
    given = plain((3, 2), 1, 37, 16, 16, key_rows=rows, value_rows=rows)
    return {**given, "queries": floats(count, 2, queries, 16), "bias": floats(count, 1, 1, 37)}


@each_tier_and_cuda
def test_rows_and_shapes_of_keys_and_values(flags):
    folded = {"queries": floats(8, 1, 16), "bias": floats(37), "value_shape": [8, 37, 16]}
    check(
        [
            chosen([]),
            chosen([2, 0, 2, 2, 1, 0]),
            chosen([1] * 250 + [0] * 7),
            chosen([0, 1, 0], queries=70),
            {**chosen([2, 2, 0, 2]), "value_rows": np.array([1, 0, 0, 1])},
            {**chosen([2, 0, 2, 1]), **folded, "key_shape": [8, 37, 16]},
            {**chosen([2, 0, 2, 1]), **folded, "key_shape": [8, 16, 37], "transposed_keys": 1},
            *[{**plain((2,), 3, 6, 4, 5), "keys": floats(4, 12), "key_shape": [2, 6, 4]}] * 4,
        ],
        *flags,
        random=np.random.default_rng(1),
    )


@each_tier
def test_a_query_has_the_same_bits_in_any_company(flags):
    whole = plain((1, 2), 400, 301, 44, 32, bias=floats(301))
    queries = whole["queries"]
    counts = [1, 2, 5, 7, 13, 24, 25, 100]
    as_beams = {**whole, "queries": queries[:, :, :9].swapaxes(0, 2)}
    cases = [whole, as_beams, *({**whole, "queries": queries[:, :, :count]} for count in counts)]
    runs = [run_cases([*map(case_of, cases)], *flags, "--threads", count) for count in (1, 3)]
    (reference,) = runs[0][0]
    for (everything,), (beams,), *parts in runs:
        for found in [everything, beams.swapaxes(0, 2), *(part for (part,) in parts)]:
            np.testing.assert_array_equal(found, reference[:, :, : found.shape[2]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"queries": floats(4)}, "at least two axes"),
        ({"keys": floats(2, 5, 3)}, r"keys \[2,5,3\].*as long as a query"),
        ({"keys": floats(3, 5, 4)}, "leading axes"),
        ({"values": floats(3, 5, 6)}, "leading axes"),
        ({"values": floats(2, 4, 6)}, "a value for each key"),
        ({"bias": floats(3, 4)}, r"\[3,4\].*scores, \[2,3,5\]"),
        ({"factor": floats(2)}, "a scale"),
        ({"key_shape": [2, 5, 5]}, r"cannot reshape \[2,5,4\] to \[2,5,5\]"),
        ({"key_shape": [-1, -1, 4]}, "cannot reshape"),
        ({"key_shape": [0, 5, 4], "allowzero": 1}, "cannot reshape"),
        ({"bias": floats(5), "unfolded_shape": [7, -1]}, r"cannot reshape \[2,3,5\]"),
        ({"bias": floats(5), "folded_shape": [-1]}, "two axes or more"),
        ({"key_shape": [-2, -5, 4]}, "cannot reshape"),
        ({"key_rows": [0, 2]}, "no row 2"),
        ({"value_rows": [-1, 0]}, "no row -1"),
        ({"perm": [0, 1]}, "perm has 2 axes"),
        ({"perm": [0, 1, 1]}, "each of its 3 axes once"),
        ({"mask": floats(5)}, "must be bool"),
    ],
)
@each_backend
def test_what_does_not_fit_is_named(change, message, flags):
    with pytest.raises(WeftError, match=message):
        run_cases([case_of({**plain((2,), 3, 5, 4, 6), **change})], *flags)


def rotate(x, cosines, sines, front, back):
    return x * cosines + np.concatenate([-back, front], -1) * sines


def rotation(random, shapes):
    arrays = [floats(*shape, seed=seed) for seed, shape in enumerate(shapes)]
    case = Case("Rotary", [any_form(random, array) for array in arrays], domain="weft")
    return case, [rotate(*arrays)]


@each_tier_and_cuda
def test_rotary_broadcasts_and_cuts_anywhere(flags):
    random = np.random.default_rng(2)
    shapes = [
        [(2, 3, 5, 16), (2, 1, 5, 16), (2, 1, 5, 16), (2, 3, 5, 8), (2, 3, 5, 8)],
        [(4, 201), (201,), (4, 1), (4, 70), (4, 131)],
        [(3, 7), (2, 1, 7), (), (3, 0), (3, 7)],
        [(3, 1), (9,), (9,), (3, 0), (3, 1)],
        [(3, 1), (9,), (9,), (3, 1), (3, 0)],
        [(5,), (5,), (5,), (2,), (3,)],
        [(0, 4), (4,), (4,), (0, 2), (0, 2)],
    ]
    assert_cases([rotation(random, each) for each in shapes * 3], *flags, tolerance=1e-6)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([(2, 4), (4,), (4,), (2, 2), (3, 2)], "cannot join"),
        ([(2, 4), (4,), (4,), (), ()], "cannot join"),
        ([(2, 4), (5,), (4,), (2, 2), (2, 2)], r"cannot broadcast \[2,4\] with \[5\]"),
    ],
)
@each_backend
def test_rotary_names_shapes_that_do_not_fit(shapes, message, flags):
    with pytest.raises(WeftError, match=message):
        run_cases([Case("Rotary", [floats(*shape) for shape in shapes], domain="weft")], *flags)
