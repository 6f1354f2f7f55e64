"""Samples against the exact distribution."""

from collections import Counter

import numpy as np
import pytest

import weft
from support import tiny_models as tiny
from support.toy_decoder import END, Toy, log_softmax, save_ensemble, save_graph

DRAWS = 4000
WORDS = 1500

FILTERS = [
    {},
    {"temperature": 0.3},
    {"temperature": 4.0},
    {"top_k": 1},
    {"top_k": 5, "temperature": 2.0},
    {"top_k": 100000},
    {"top_p": 0.0},
    {"top_p": 0.3},
    {"top_p": 0.97},
    {"top_k": 40, "top_p": 0.6, "temperature": 0.8},
    {"min_p": 0.2},
    {"min_p": 0.001, "top_p": 0.99, "temperature": 1.5},
]


def exact(logits, temperature=1.0, top_k=0, top_p=1.0, min_p=0.0):
    chances = np.exp(log_softmax(logits.astype(np.float64) / temperature))
    if 0 < top_k < len(chances):
        chances[chances < np.sort(chances)[-top_k]] = 0
        chances /= chances.sum()
    order = np.argsort(-chances)
    if top_p < 1:
        chances[order[1:][np.cumsum(chances[order])[:-1] >= top_p]] = 0
    chances[chances < min_p * chances.max()] = 0
    return chances / chances.sum()


def assert_drawn_from(counts, chances):
    """A chi-squared test at five standard deviations, with rare outcomes pooled by rank."""
    assert not counts[chances == 0].any()
    order = np.argsort(-chances)[: np.count_nonzero(chances)]
    expected = chances[order] * counts.sum()
    pools = np.unique((np.cumsum(expected) - expected) // 100, return_inverse=True)[1]
    found, expected = np.bincount(pools, counts[order]), np.bincount(pools, expected)
    freedom = len(found) - 1
    assert ((found - expected) ** 2 / expected).sum() <= freedom + 5 * np.sqrt(2 * freedom) + 1e-6


def constant_decoder(folder, logits):
    save_graph(folder / "encoder.onnx", "e (int64[S] ids) => (int64[S] x) { x = Identity(ids) }")
    save_graph(
        folder / "step.onnx",
        "step (int64[N] tokens) => (float[N, V] logits) {"
        "zeros = Sub(tokens, tokens) logits = Gather(table, zeros) }",
        table=logits[None],
    )
    (folder / "weft.ini").write_text(
        "[decoder constant]\nencoder = encoder.onnx\nmodel = step.onnx\nend_id = 0\n"
        "encoder_outputs = unused\nstep_inputs = tokens\nstep_outputs = logits\n"
        "max_new_tokens = 1\n"
    )
    return weft.Decoder(folder)


def random_logits():
    return (20 + 2 * np.random.default_rng(0).standard_normal(WORDS)).astype(np.float32)


def count_first_tokens(hypotheses):
    return np.bincount([each.tokens[0] for each in hypotheses], minlength=WORDS)


@pytest.mark.parametrize("filters", FILTERS, ids=str)
def test_one_token(tmp_path, filters):
    logits = random_logits()
    drawn = constant_decoder(tmp_path, logits).decode(
        [1], sample=True, seed=1, n_best=DRAWS, **filters
    )
    assert len(drawn) == DRAWS
    assert_drawn_from(count_first_tokens(drawn), exact(logits, **filters))
    scores = log_softmax(logits.astype(np.float64))[[each.tokens[0] for each in drawn]]
    np.testing.assert_allclose([each.score for each in drawn], scores, atol=1e-5)


@pytest.mark.models
@pytest.mark.parametrize("filters", FILTERS, ids=str)
def test_the_exact_distribution_is_that_of_transformers(filters):
    import torch
    import transformers

    config = transformers.GenerationConfig(do_sample=True, **{"top_k": 0, **filters})
    warpers = tiny.pytorch_model("gpt2")._get_logits_processor(config)
    scores = warpers(None, torch.tensor(random_logits()[None]).double())
    np.testing.assert_allclose(exact(random_logits(), **filters), scores.softmax(-1)[0], atol=1e-9)


def test_top_k_keeps_all_that_tie_with_its_last(tmp_path):
    logits = np.zeros(WORDS, np.float32)
    logits[100:300] = 1
    drawn = constant_decoder(tmp_path, logits).decode([1], top_k=2, seed=2, n_best=DRAWS)
    assert_drawn_from(count_first_tokens(drawn), logits.astype(np.float64) / 200)


def test_masks_and_penalties_come_before_the_filters(tmp_path):
    logits = random_logits()
    best = np.argsort(-logits)[:3]
    drawn = constant_decoder(tmp_path, logits).decode(
        [1], prefix=best[:1], suppress_ids=best[1:], repetition_penalty=1.05, top_p=0.5, seed=3,
        n_best=DRAWS,
    )  # fmt: skip
    logits[[END, best[0]]] /= 1.05
    logits[best[1:]] = -np.inf
    counts = np.bincount([each.tokens[1] for each in drawn], minlength=WORDS)
    assert_drawn_from(counts, exact(logits, top_p=0.5))


def test_whole_sequences_of_an_ensemble(tmp_path):
    toys, source = [Toy(1, words=4), Toy(2, layers=2, words=4)], [1, 2, 3]

    def sequences(tokens):
        if len(tokens) == 3 or END in tokens:
            return {tokens: 1.0}
        mixed = sum(toy.predict(source, [END, *tokens])[0] for toy in toys) / 2
        return {
            longer: chance * rest
            for token, chance in enumerate(exact(mixed, temperature=1.5))
            for longer, rest in sequences((*tokens, token)).items()
        }

    decoder = weft.Decoder(save_ensemble(tmp_path, *toys))
    drawn = decoder.decode(source, temperature=1.5, seed=4, n_best=DRAWS, max_new_tokens=3)
    counts, chances = Counter(tuple(each.tokens) for each in drawn), sequences(())
    assert set(counts) <= set(chances)
    assert_drawn_from(np.array([counts[each] for each in chances]), np.array([*chances.values()]))


def test_seeds_are_independent(tmp_path):
    logits = random_logits()
    decoder = constant_decoder(tmp_path, logits)
    drawn = [decoder.decode([1], top_k=8, seed=seed)[0] for seed in range(1000)]
    assert_drawn_from(count_first_tokens(drawn), exact(logits, top_k=8))


def test_only_a_seed_makes_samples_repeat(tmp_path):
    decoder = constant_decoder(tmp_path, random_logits())
    seeded, fresh = (
        [decoder.decode([1], sample=True, seed=seed, n_best=50) for _ in range(2)]
        for seed in (7, None)
    )
    assert seeded[0] == seeded[1]
    assert fresh[0] != fresh[1]


def test_a_temperature_of_zero_is_greedy(tmp_path):
    logits = random_logits()
    for temperature in (0, 1e-30, 1e-4):
        (best,) = constant_decoder(tmp_path, logits).decode([1], temperature=temperature)
        assert best.tokens == [logits.argmax()]


@pytest.mark.parametrize("family", ["gpt2", "t5"])
@pytest.mark.parametrize("filters", [{"top_k": 0, "temperature": 2}, {"top_k": 0, "top_p": 0.8}])
def test_a_sample_does_not_depend_on_its_batch(family, filters):
    decoder = weft.Decoder(tiny.folder(family), seed=5, n_best=2, max_new_tokens=10, **filters)
    texts = ["the weaver passes the weft", "a", "good morning", "a"]
    together = [[each.tokens for each in found] for found in decoder.decode(texts)]
    assert together == [[each.tokens for each in decoder.decode(text)] for text in texts]
    assert together[1][0] != together[1][1]
