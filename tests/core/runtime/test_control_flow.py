"""If and Loop."""

import numpy as np
import pytest

from support.cli import WeftError, run_model
from support.graphs import assert_matches_peer, floats, parse

COUNTING = """(int64 n, bool c, float[2] x) => (float[2] sum, float[?, 2] sums, int64[?] trips) {{
    sum, sums, trips = Loop({}, {}, x) <body = b (int64 i, bool go, float[2] s)
            => (bool more, float[2] next, float[2] seen, int64 trip) {{
        next = Add(s, x)
        seen = Identity(s)
        trip = Identity(i)
        more = Less(i, stop)
    }}>
}}"""


@pytest.mark.parametrize(
    ("count", "condition", "n", "c", "trips"),
    [
        ("n", "c", 3, True, 3),
        ("n", "c", 99, True, 41),
        ("n", "c", 0, True, 0),
        ("n", "c", -1, True, 0),
        ("n", "c", 3, False, 0),
        ('""', "c", 3, True, 41),
        ("n", '""', 99, False, 99),
    ],
)
def test_a_loop_makes_as_many_trips_as_the_standard_says(count, condition, n, c, trips):
    x = np.float32([1, -2])
    model = parse(COUNTING.format(count, condition), stop=40)
    total, sums, numbers = run_model(model, {"n": n, "c": c, "x": x})
    np.testing.assert_array_equal(total, x * (trips + 1))
    np.testing.assert_array_equal(sums, np.outer(np.arange(1, trips + 1), x))
    np.testing.assert_array_equal(numbers, np.arange(trips), strict=True)


def test_a_trips_number_and_condition_are_vectors_if_the_body_declares_so():
    model = parse(
        """(int64[1] n, bool[1] c, float[3, 4] x) => (float[] rows, int64[] pairs, bool[] flags) {
            rows, pairs, flags = Loop(n, c) <body = b (int64[1] i, bool[1] go)
                    => (bool[1] more, float[1, 4] row, int64[2] pair, bool[1] flag) {
                more = Identity(go)
                row = Gather(x, i)
                pair = Concat<axis = 0>(i, n)
                flag = Not(go)
            }>
        }"""
    )
    assert_matches_peer(model, {"n": [3], "c": [True], "x": floats(3, 4)})


def test_carried_values_may_swap_grow_and_be_views():
    model = parse(
        """(int64 n, float[2, 2] x) => (float[] p, float[] q, float[] r, float[] z) {
            y = Sin(x)
            p, q, r = Loop(n, yes, x, y, y)
                <body = b (int64 i, bool go, float[2, 2] a, float[2, 2] b, float[?, 2] all)
                        => (bool more, float[2, 2] a2, float[2, 2] b2, float[?, 2] all2) {
                    more = Identity(go)
                    a2 = Transpose(b)
                    b2 = Cos(a)
                    all2 = Concat<axis = 0>(all, b2, y)
                }>
            z = Neg(y)
        }""",
        yes=True,
    )
    for trips in (0, 1, 5):
        assert_matches_peer(model, {"n": trips, "x": floats(2, 2)})


def test_nested_bodies_read_values_and_weights_from_any_outer_graph():
    model = parse(
        """(int64 n, float[3] x) => (float[3] y) {
            top = Abs(x)
            y = Loop(n, yes, x) <body = outer (int64 i, bool go, float[3] s)
                    => (bool more, float[3] next) {
                more = Identity(go)
                middle = Sin(s)
                next = Loop(i, yes, s) <body = inner (int64 j, bool on, float[3] t)
                        => (bool again, float[3] u) {
                    again = Identity(on)
                    first = Equal(j, zero)
                    u = If(first) <
                        then_branch = a () => (float[3] p) { p = Sum(t, top, middle) },
                        else_branch = b () => (float[3] q) { q = Mul(t, deep) }>
                }>
            }>
        }""",
        yes=True,
        zero=0,
        deep=floats(3, seed=1),
    )
    assert_matches_peer(model, {"n": 4, "x": floats(3)})


@pytest.mark.parametrize(("condition", "shape"), [(True, (2, 3)), (False, (6,))])
def test_an_if_has_the_shape_of_the_branch_that_it_takes(condition, shape):
    model = parse(
        """(bool[1] c, float[2, 3] x) => (float[2, 3] y) {
            y = If(c) <then_branch = a () => (float[2, 3] p) { p = Identity(x) },
                       else_branch = b () => (float[6] q) { q = Reshape(x, flat) }>
        }""",
        flat=[-1],
    )
    (y,) = run_model(model, {"c": [condition], "x": floats(2, 3)})
    np.testing.assert_array_equal(y, floats(2, 3).reshape(shape), strict=True)


IF = """y = If({}) <then_branch = a () => (float[] p) {{ p = Neg(x) }},
                    else_branch = b () => ({}) {{ q = Neg(x)  r = Shape(x) }}>"""
LOOP = """z, y = Loop(n, "", x) <body = b ({}) => (bool go, {}) {{
              more = Concat<axis = 0>(s, x)  size = Shape(s) }}>"""
LOOP_INPUTS = "int64 i, bool go, float[] s"


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (IF.format("pair", "float[] q"), r"the condition has shape \[2\]"),
        (IF.format("n", "float[] q"), 'the condition "n" is int64, but must be bool'),
        (IF.format("yes", "int64[] r"), "is int64, but must be float32"),
        (IF.format("yes", "float[] q, int64[] r"), "its branches give 1 and 2 outputs"),
        (LOOP.format(LOOP_INPUTS, "float[] more, float[] s"), "trip 1: a scan output changes"),
        (LOOP.format(LOOP_INPUTS, "int64[] size, float[] s"), "the carried value .* is int64"),
        (LOOP.format("bool go, float[] s", "float[] more, float[] s"), "its body has 2 inputs"),
    ],
)
def test_wrong_control_flow_names_its_cause(nodes, message):
    model = parse(f"(bool yes, float[2] x) => (float[] y) {{ {nodes} }}", n=3, pair=[True, True])
    with pytest.raises(WeftError, match=message):
        run_model(model, {"yes": True, "x": floats(2)})
