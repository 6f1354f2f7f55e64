"""Masks and penalties name tokens, whichever columns a shortlist has put them in."""

import numpy as np
import pytest

import weft
from support.toy_decoder import END, Toy, save_ensemble

LISTED = (7, 0, 3, 11, 5, 2)
SOURCE = [1, 4, 2]


@pytest.mark.parametrize("by_encoder", [True, False])
def test_rules_under_a_shortlist(tmp_path, by_encoder):
    toy = Toy(5, shortlist=LISTED)
    decoder = weft.Decoder(save_ensemble(tmp_path, toy if by_encoder else Toy(5)))
    found = decoder.decode(
        SOURCE,
        shortlist=None if by_encoder else [11, 7, 3, 5, 2, 7],
        beams=100,
        n_best=100,
        max_new_tokens=2,
        min_new_tokens=1,
        suppress_ids=[3, 4],
        bad_word_ids=[[7, 5]],
        repetition_penalty=2,
    )
    expected = {}
    for first in (7, 11, 5, 2):
        for second in {7, END, 11, 5, 2} - ({5} if first == 7 else set()):
            before = toy.predict(SOURCE, [END])[0][first]
            after = toy.predict(SOURCE, [END, first])[0][second]
            expected[first, second] = before + after * (2 if second in (END, first) else 1)
    assert [tuple(each.tokens) for each in found] == sorted(expected, key=expected.get)[::-1]
    scores = sorted(expected.values(), reverse=True)
    np.testing.assert_allclose([each.score for each in found], scores, rtol=1e-4)
