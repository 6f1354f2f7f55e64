"""weft.Select against its definition, in float64."""

import functools

import numpy as np
import pytest
from onnx import TensorProto, helper

import weft

PENALIZE_LOGITS, GIVE_TOTAL, SUBTRACT_TOTAL = 1, 2, 4
each_provider = pytest.mark.parametrize("provider", ["cpu-blas", "cuda"])
INTEGERS = {"sizes", "groups", "hypotheses", "edits"}


@functools.cache
def session_for(provider, members, isa="auto", threads=2):
    names = ["sizes", "groups", "hypotheses", "factors", "edits", "weights"]
    names += [f"logits{member}" for member in range(members)]
    results = ["scores", "picks", "log_sums", "totals"]
    graph = helper.make_graph(
        [helper.make_node("Select", names, results, domain="weft")],
        "select",
        [
            helper.make_tensor_value_info(
                name, TensorProto.INT64 if name in INTEGERS else TensorProto.FLOAT, None
            )
            for name in names
        ],
        [helper.make_empty_tensor_value_info(name) for name in results],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("weft", 1)], ir_version=8)
    options = weft.SessionOptions()
    options.intra_op_num_threads = threads
    return weft.InferenceSession(
        model.SerializeToString(),
        options,
        providers=[(provider, {"isa": isa} if provider == "cpu-blas" else {})],
    )


def draw_question(chance, members, columns, k):
    rows, count = 5, 7
    hypotheses, edits = [], []
    for _ in range(count):
        for _ in range(chance.choice([0, 3, 40])):
            first = int(chance.integers(columns))
            span = chance.choice([0, 1, 1, 1, 2, columns // 9])
            edits.append([first, min(first + span, columns), chance.integers(2)])
        split = chance.choice([0, chance.integers(columns), max(columns - 4, 0)])
        hypotheses.append([chance.integers(rows), len(edits), split, chance.integers(8)])
    factors = chance.uniform([-3, 0.3, 0.5], [0, 2, 2], (count, 3))
    feeds = {
        "sizes": [count, 4, k],
        "groups": [1, 1, 5, count, -9],
        "hypotheses": [*hypotheses, [-9] * 4],
        "factors": factors,
        "edits": [*edits, [-9] * 3],
        "weights": chance.uniform(0.1, 1, members),
    }
    for member in range(members):
        logits = chance.normal(chance.uniform(-5, 5), 3, (rows, columns))
        logits[:, 1:][chance.random((rows, columns - 1)) < 0.1 / members] = -np.inf
        feeds[f"logits{member}"] = logits
    return {name: np.array(x, "i8" if name in INTEGERS else "f4") for name, x in feeds.items()}


def score_hypothesis(feeds, index):
    row, edit_end, split, flags = feeds["hypotheses"][index]
    score, penalty, temperature = feeds["factors"][index].astype("f8")
    weights = feeds["weights"].astype("f8")
    logits = np.array([feeds[f"logits{member}"][row] for member in range(len(weights))], "f8")
    log_sums = np.logaddexp.reduce(logits, axis=1)
    shift = weights @ log_sums
    values = weights @ logits - shift

    penalized, masked = np.zeros((2, len(values)), bool)
    edit_start = feeds["hypotheses"][index - 1, 1] if index > 0 else 0
    for first, end, penalizes in feeds["edits"][edit_start:edit_end]:
        (penalized if penalizes else masked)[first:end] = True
    origin = -shift if flags & PENALIZE_LOGITS else 0
    distance = values[penalized] - origin
    values[penalized] = origin + np.where(distance < 0, distance * penalty, distance / penalty)
    values[masked] = -np.inf
    if split > 0 and np.logaddexp.reduce(values[split:]) > values[:split].max():
        values[:split] = -np.inf
    total = np.logaddexp.reduce(values / temperature) if flags & ~PENALIZE_LOGITS else 0
    subtracted = total if flags & SUBTRACT_TOTAL and np.isfinite(total) else 0
    return score + values - subtracted, log_sums, total


def assert_answers(session, feeds, k):
    scores, picks, log_sums, totals = session.run(None, feeds)
    answers = [score_hypothesis(feeds, index) for index in range(7)]
    exact, exact_sums, exact_totals = map(np.array, zip(*answers, strict=True))
    close = functools.partial(np.testing.assert_allclose, rtol=1e-5, atol=1e-5)
    close(log_sums, exact_sums)
    close(totals, exact_totals)
    for group, (first, end) in enumerate([(0, 1), (1, 1), (1, 5), (5, 7)]):
        best = np.sort([*exact[first:end].ravel(), *[-np.inf] * k])[::-1][:k]
        close(scores[group], best)
        found = picks[group][best > -np.inf]
        close(exact[found[:, 0], found[:, 1]], best[best > -np.inf])
        assert len(set(map(tuple, found))) == len(found)
        assert (picks[group][best == -np.inf] == -1).all()


@pytest.mark.parametrize(
    ("provider", "isa"), [("cpu-blas", "auto"), ("cpu-blas", "portable"), ("cuda", None)]
)
@pytest.mark.parametrize("members", [1, 3, 33])
@pytest.mark.parametrize(("columns", "k"), [(1, 2), (7, 40), (256, 1), (257, 10), (5000, 300)])
def test_random_questions(provider, isa, members, columns, k):
    chance = np.random.default_rng(columns + members)
    for _ in range(8 if members < 10 else 1):
        feeds = draw_question(chance, members, columns, k)
        assert_answers(session_for(provider, members, isa), feeds, k)


@each_provider
def test_a_vocabulary_of_real_size(provider):
    feeds = draw_question(np.random.default_rng(2), 1, 50257, 10)
    assert_answers(session_for(provider, 1), feeds, 10)


def test_threads_do_not_change_a_bit():
    feeds = draw_question(np.random.default_rng(1), 2, 20000, 10)
    one, two = (session_for("cpu-blas", 2, threads=threads).run(None, feeds) for threads in (1, 2))
    for first, second in zip(one, two, strict=True):
        np.testing.assert_array_equal(first, second)


def plain_question(logits, k):
    count = len(logits)
    return {
        "sizes": np.array([count, 1, k]),
        "groups": np.array([count]),
        "hypotheses": np.array([[row, 0, 0, 0] for row in reversed(range(count))]),
        "factors": np.array([[0, 1, 1]] * count, "f4"),
        "edits": np.zeros((0, 3), "i8"),
        "weights": np.ones(1, "f4"),
        "logits0": np.array(logits, "f4"),
    }


@each_provider
def test_ties_go_to_the_first_hypothesis_and_then_column(provider):
    picks = session_for(provider, 1).run(["picks"], plain_question([[0, 1, 1], [1, 0, 1]], 3))[0]
    assert picks.tolist() == [[[0, 0], [0, 2], [1, 1]]]


@pytest.mark.parametrize("column", [0, 300, 599])
@each_provider
def test_rows_that_are_no_distribution_give_no_candidates(provider, column):
    logits = np.zeros((4, 600))
    logits[2:] = -np.inf
    logits[:3, column] = np.nan, np.inf, np.nan
    _, picks, log_sums, _ = session_for(provider, 1).run(None, plain_question(logits, 2))
    np.testing.assert_array_equal(log_sums.ravel(), [-np.inf, np.nan, np.nan, np.nan])
    assert (picks == -1).all()


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [
        ("sizes", 0, 8, "sizes must be"),
        ("sizes", 1, 6, "sizes must be"),
        ("sizes", 2, 0, "sizes must be"),
        ("groups", 2, 0, r"groups\[2\]"),
        ("groups", 3, 8, r"groups\[3\]"),
        ("hypotheses", (1, 0), 5, r"hypotheses\[1\]"),
        ("hypotheses", (6, 1), 10**6, r"hypotheses\[6\]"),
        ("hypotheses", (0, 2), 50, r"hypotheses\[0\]"),
        ("factors", (2, 1), 0, r"factors\[2\]"),
        ("factors", (2, 2), np.nan, r"factors\[2\]"),
        ("edits", (0, 0), -1, r"edits\[0\]"),
        ("edits", (0, 1), 51, r"edits\[0\]"),
        ("weights", 1, 0, r"weights\[1\]"),
        ("weights", None, np.ones(3, "f4"), "3 weights for 2 members"),
        ("logits1", None, np.ones((50, 5), "f4"), "do not match"),
    ],
)
@each_provider
def test_tables_that_make_no_sense(provider, name, place, value, message):
    feeds = draw_question(np.random.default_rng(0), 2, 50, 3)
    if place is None:
        feeds[name] = value
    else:
        feeds[name][place] = value
    with pytest.raises(weft.InvalidArgument, match=message):
        session_for(provider, 2).run(None, feeds)
