"""The token callback, and forced prefixes."""

import numpy as np
import pytest

import weft
from support import tiny_models as tiny
from support.toy_decoder import END, Toy, save_ensemble

TEXTS = ["the weaver passes the weft", "a", "", "naïve café, 3 €"]


@pytest.mark.parametrize("family", ["gpt2", "bart"])
def test_the_stream_adds_up_to_the_best_hypothesis(family):
    decoder = weft.Decoder(tiny.folder(family), max_new_tokens=15)
    for settings in [
        {},
        {"beams": 4, "n_best": 2},
        {"beams": 3, "length_penalty": -1, "end_id": list(range(2, 300, 9))},
        {"beams": 2, "prefix": " the €"},
        {"temperature": 3, "top_k": 0, "seed": 1, "n_best": 3},
    ]:
        told = []
        results = decoder.decode(TEXTS, on_token=told.append, **settings)
        for position, hypotheses in enumerate(results):
            own = [token for token in told if token.input == position]
            tokens, text = (hypotheses[0].tokens, hypotheses[0].text) if hypotheses else ([], "")
            assert [token.id for token in own if token.id is not None] == tokens
            assert "".join(token.text for token in own) == text
            assert not hypotheses or text.startswith(settings.get("prefix", ""))


@pytest.mark.parametrize("beams", [1, 2])
def test_tokens_come_while_the_search_runs(beams):
    """In a batch, they therefore come from the inputs in turn."""
    told = []
    decoder = weft.Decoder(tiny.folder("gpt2"), beams=beams, min_new_tokens=30, max_new_tokens=30)
    decoder.decode(["a", "the"], on_token=lambda token: told.append(token.input))
    assert np.count_nonzero(np.diff(told)) > 2


def test_the_callback_cancels():
    decoder = weft.Decoder(tiny.folder("gpt2"), min_new_tokens=8, max_new_tokens=8)
    told = []
    with pytest.raises(weft.Cancelled):
        decoder.decode("a", on_token=lambda token: told.append(token.id) or len(told) == 3)
    assert told == decoder.decode("a")[0].tokens[:3]


def test_a_prefix_is_forced_and_not_scored(tmp_path):
    toy, source, prefix = Toy(2, layers=2), [1, 4, 2], [7, 3]
    decoder = weft.Decoder(save_ensemble(tmp_path, toy))
    for found in decoder.decode(source, prefix=prefix, n_best=3, max_new_tokens=3, attention=True):
        assert found.tokens[:2] == prefix
        steps = [toy.predict(source, [END, *found.tokens[:i]]) for i in range(2, len(found.tokens))]
        score = sum(step[0][token] for step, token in zip(steps, found.tokens[2:], strict=True))
        np.testing.assert_allclose(found.score, score, rtol=1e-4)
        attention = [np.zeros(3), np.zeros(3), *(step[1] for step in steps)]
        np.testing.assert_allclose(found.attention, attention, rtol=1e-4, atol=1e-6)


def test_a_forced_first_token_comes_before_a_prefix():
    decoder = weft.Decoder(tiny.folder("bart"), forced_first_id=tiny.START, max_new_tokens=4)
    (found,) = decoder.decode("a", prefix=[40])
    assert found.tokens[:2] == [tiny.START, 40]
    assert decoder.decode("a", prefix=[tiny.START, 40]) == [found]
