"""Search over step models that return logits, against a plain one in numpy."""

import itertools

import numpy as np
import pytest

from support.decoding import Hypothesis, assert_close, assert_same_hypotheses, decode
from support.toy_decoder import END, Toy, save_ensemble, save_graph

SOURCES = [[3], [1, 4, 2], [2, 2, 1, 3, 4, 1, 3], [4, 3], [1, 1, 1, 2]]
MIXED = [Toy(1), Toy(2, layers=3, row_axis=1), Toy(3, layers=2)]
SHORTLIST = (7, 0, 3, 11, 5, 2)


def continuations(toys, weights, source, hypothesis, start=END):
    predictions = [toy.predict(source, [start, *hypothesis.tokens]) for toy in toys]
    scores, attention = (np.average(part, 0, weights) for part in zip(*predictions, strict=True))
    return [
        Hypothesis(
            hypothesis.score + score,
            [*hypothesis.tokens, token],
            [*hypothesis.attention, attention],
        )
        for token, score in enumerate(scores)
        if score > -np.inf
    ]


def best_first(hypotheses):
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)


def beam_search(toys, weights, source, beams, penalty=0.0, steps=8, start=END):
    live, ended = [Hypothesis(0.0, [], [])], []
    for length in range(1, steps + 1):
        ranked = best_first(
            itertools.chain(*(continuations(toys, weights, source, each, start) for each in live))
        )
        ended = best_first(
            ended
            + [
                each._replace(score=each.score / length**penalty)
                for each in ranked[:beams]
                if each.tokens[-1] == END or length == steps
            ]
        )[:beams]
        live = [each for each in ranked if each.tokens[-1] != END][:beams]
        if len(ended) == beams and live[0].score / length**penalty <= ended[-1].score:
            break
    return ended


@pytest.mark.parametrize(
    ("toys", "weights"),
    [
        ([Toy(1)], [1]),
        ([Toy(4, layers=2, row_axis=1, words=700)], [1]),
        (MIXED, [1, 1, 1]),
        (MIXED, [5, 0.5, 2]),
        (MIXED, [0, 1, 3]),
        ([Toy(5, shortlist=SHORTLIST), Toy(6, layers=2, shortlist=SHORTLIST)], [1, 2]),
    ],
    ids=["one", "wide", "equal", "weighted", "zero-weight", "shortlist"],
)
@pytest.mark.parametrize(
    ("beams", "n_best", "penalty"), [(5, 5, 0), (5, 2, 0), (3, 1, 1), (4, 4, 0.6), (20, 7, -0.5)]
)
def test_search_matches_numpy(tmp_path, toys, weights, beams, n_best, penalty):
    results = decode(
        save_ensemble(tmp_path, *toys),
        SOURCES,
        *("--attention", "--beams", beams, "--n-best", n_best, f"--length-penalty={penalty}"),
        *("--set", f"ensemble_weights={','.join(map(str, weights))}"),
    )
    for source, found in zip(SOURCES, results, strict=True):
        assert_same_hypotheses(found, beam_search(toys, weights, source, beams, penalty)[:n_best])


@pytest.mark.parametrize("penalty", [0, 2])
def test_one_beam_is_greedy(tmp_path, penalty):
    folder = save_ensemble(tmp_path, *MIXED)
    results = decode(folder, SOURCES, "--beams", 1, "--length-penalty", penalty)
    for source, (found,) in zip(SOURCES, results, strict=True):
        tokens = []
        while len(tokens) < 8 and END not in tokens:
            scores = sum(toy.predict(source, [END, *tokens])[0] for toy in MIXED)
            tokens.append(int(scores.argmax()))
        assert found["tokens"] == tokens


def test_a_beam_as_wide_as_the_search_space_finds_every_sequence(tmp_path):
    toy = Toy(7, words=5)
    everything, live = [], [Hypothesis(0.0, [], [])]
    for _ in range(3):
        longer = [each for old in live for each in continuations([toy], [1], SOURCES[1], old)]
        everything += [each for each in longer if each.tokens[-1] == END]
        live = [each for each in longer if each.tokens[-1] != END]
    flags = ("--attention", "--beams", 100, "--n-best", 100, "--max-new-tokens", 3)
    (found,) = decode(save_ensemble(tmp_path, toy), [SOURCES[1]], *flags)
    assert_same_hypotheses(found, best_first(everything + live))


def test_start_id_and_source_end_id(tmp_path):
    flags = ("--attention", "--set", "start_id=9", "--set", "source_end_id=5")
    (found,) = decode(save_ensemble(tmp_path, MIXED[1]), [[1, 2]], *flags)
    assert_same_hypotheses(found, beam_search(MIXED[1:2], [1], [1, 2, 5], 5, start=9)[:1])


def test_inputs_that_the_search_makes_reach_the_step_in_their_declared_form(tmp_path):
    """The step returns its inputs as attention, and only ever allows tokens 1 and 2."""
    save_graph(
        tmp_path / "encoder.onnx",
        "encoder (int64[S] ids, int64 length, bool[1, S] mask) => (bool[1, S] unused) {"
        "unused = Identity(mask) }",
    )
    save_graph(
        tmp_path / "step.onnx",
        """step (int32[1, N] tokens, float[N, 1] scores, int64 timestep, float[1] optional,
                 int64[S, N] source, float[N, S] mask, int32[N, 1] length)
            => (float[N, 3] logits, float[N, ?] attention) {
            a = Cast<to = 1>(tokens)
            a_rows = Transpose(a)
            b = Cast<to = 1>(source)
            b_rows = Transpose(b)
            c = Cast<to = 1>(length)
            zeros = Mul(c, optional)
            d = Cast<to = 1>(timestep)
            d_rows = Add(d, zeros)
            attention = Concat<axis = 1>(a_rows, scores, d_rows, b_rows, mask, c)
            logits = Add(zeros, allowed)
        }""",
        optional=np.zeros(1, np.float32),
        allowed=np.array([-np.inf, np.log(0.25), np.log(0.75)], np.float32),
    )
    (tmp_path / "weft.ini").write_text(
        "[decoder echo]\nencoder = encoder.onnx\nmodel = step.onnx\nend_id = 0\n"
        "encoder_inputs = source, length, mask\nencoder_outputs = unused\n"
        "step_inputs = tokens@1, scores, timestep, source@1, mask, length\n"
        "step_outputs = logits, attention\nmax_new_tokens = 2\nn_best = 5\n"
    )
    (found,) = decode(tmp_path, [[7, 8, 9]], "--attention")
    assert sorted(each["tokens"] for each in found) == [[1, 1], [1, 2], [2, 1], [2, 2]]
    rest = [7, 8, 9, 1, 1, 1, 3]
    for each in found:
        first = each["tokens"][0]
        score = np.log([0.25, 0.75][first - 1])
        assert_close(each["attention"], [[0, 0, 0, *rest], [first, score, 1, *rest]])
