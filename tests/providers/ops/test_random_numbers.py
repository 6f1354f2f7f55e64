"""The operators that draw numbers, by their statistics. Each bound is six standard errors."""

import numpy as np
import pytest

import weft
from support.nodes import single_node

COUNT = 40000


def session_and_feeds(op, inputs, outputs=1, **given):
    model, feeds = single_node(op, inputs, 22, outputs, **given)
    return weft.InferenceSession(model.SerializeToString()), feeds


def draw(op, *inputs, outputs=1, **given):
    session, feeds = session_and_feeds(op, inputs, outputs, **given)
    return session.run(None, feeds)


def assert_mean(samples, mean, deviation):
    assert abs(samples.mean(dtype=float) - mean) < 6 * deviation / samples.size**0.5


@pytest.mark.parametrize(("number", "dtype"), [(1, "float32"), (10, "float16"), (11, "float64")])
def test_uniform_numbers_fill_their_range(number, dtype):
    (x,) = draw("RandomUniform", shape=[COUNT], dtype=number, seed=1.0)
    assert x.dtype == dtype
    assert 0 < x.min() < 0.01
    assert 0.99 < x.max() < 1
    (x,) = draw("RandomUniformLike", x, low=-3.0, high=1.0, seed=1.0)
    assert_mean(x, -1, 4 / 12**0.5)
    assert_mean((x[1:] + 1) * (x[:-1] + 1), 0, 16 / 12)


def test_normal_numbers_have_their_moments():
    (x,) = draw("RandomNormal", shape=[2, COUNT], mean=3.0, scale=2.0, seed=2.0)
    assert_mean(x, 3, 2)
    assert_mean((x - 3) ** 2, 4, 32**0.5)
    assert_mean((x - 3) ** 4, 48, 16 * 96**0.5)


def test_a_seed_repeats_a_session_but_not_a_run():
    def two_runs(**given):
        session, _ = session_and_feeds("RandomNormal", [], shape=[8], **given)
        return [session.run(None, {})[0].tolist() for _ in range(2)]

    first, second = two_runs(seed=5.0)
    assert first != second
    assert two_runs(seed=5.0) == [first, second] != two_runs(seed=6.0)
    assert two_runs() != two_runs()


def test_bernoulli_and_multinomial_follow_their_probabilities():
    chances = np.float32([0.1, 0, 0.6, 0.3])
    (heads,) = draw("Bernoulli", np.tile(chances, (COUNT, 1)), seed=3.0)
    with np.errstate(divide="ignore"):
        (classes,) = draw("Multinomial", np.log(chances[None]) + 5, sample_size=COUNT, seed=3.0)
    assert (classes.dtype, classes.shape) == (np.int32, (1, COUNT))
    for index, chance in enumerate(chances):
        assert_mean(heads[:, index], chance, (chance * (1 - chance)) ** 0.5 + 1e-9)
        assert_mean(classes == index, chance, (chance * (1 - chance)) ** 0.5 + 1e-9)


def test_dropout_drops_only_in_training():
    x, ratio = np.ones(COUNT, np.float32), np.float32(0.75)
    y, mask = draw("Dropout", x, ratio, np.True_, outputs=2, seed=4)
    assert_mean(mask, 0.25, 0.1875**0.5)
    np.testing.assert_array_equal(y, 4 * mask)
    y, mask = draw("Dropout", x, ratio, np.False_, outputs=2)
    assert mask.all()
    np.testing.assert_array_equal(y, x)
