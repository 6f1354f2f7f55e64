"""An optional tensor lies where its tensor does."""

import numpy as np
import pytest

from support import stand_in
from support.graphs import floats
from support.package import assert_same, session_of

MAYBE = """(float[n] x, bool flag) => (optional(float[n]) y) {
    y = If(flag) <
        then_branch = a () => (optional(float[n]) some) { neg = Neg(x) some = Optional(neg) },
        else_branch = b () => (optional(float[n]) none) { none = Optional<type = float[n]>() }>
}"""

CARRIED = """(float[n] x, optional(float[n]) start, int64 trips) => (optional(float[n]) y) {
    y = Loop(trips, , start) <body = body (int64 i, bool go, optional(float[n]) at)
            => (bool on, optional(float[n]) next) {
        on = Identity(go)
        has = OptionalHasElement(at)
        sum = If(has) <
            then_branch = a () => (float[n] s) { held = OptionalGetElement(at) s = Add(held, x) },
            else_branch = b () => (float[n] t) { t = Identity(x) }>
        next = Optional(sum)
    }>
}"""
X = np.round(8 * floats(5))


def test_a_branch_may_give_one_that_is_absent():
    session = session_of(MAYBE, ["cuda"])
    assert_same(session.run(None, {"x": X, "flag": np.array(True)})[0], -X)
    assert session.run(None, {"x": X, "flag": np.array(False)}) == [None]


@pytest.mark.parametrize(
    ("start", "trips", "expected"), [(None, 3, 3 * X), (-X, 3, 2 * X), (-X, 0, -X), (None, 0, None)]
)
def test_a_loop_carries_one(start, trips, expected):
    [y] = session_of(CARRIED, ["cuda"]).run(
        None, {"x": X, "start": start, "trips": np.array(trips)}
    )
    np.testing.assert_array_equal(y, expected)


@pytest.mark.stand_in
def test_a_carried_one_never_visits_the_host():
    session = session_of(CARRIED, ["cuda"])
    with stand_in.counting() as run:
        session.run(None, {"x": X, "start": X, "trips": np.array(10)})
    assert (run.bytes_to_device, run.bytes_to_host) == (2 * X.nbytes, X.nbytes)
