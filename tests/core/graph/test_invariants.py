"""What does not change from trip to trip is done once, and only if a trip needs it."""

import numpy as np
import pytest

from support.cli import WeftError, run_model
from support.graphs import assert_matches_peer, calls_by_operator, floats, parse, placed_ops


def looping(nodes, **weights):
    """`nodes` make `next` from `s`, the counter `i`, and the outer `x` and `flag`."""
    return parse(
        f"""(int64 n, bool flag, float[3, 3] x) => (float[3, 3] y, float[?, 3, 3] all) {{
            y, all = Loop(n, yes, x) <body = b (int64 i, bool go, float[3, 3] s)
                    => (bool more, float[3, 3] next, float[3, 3] seen) {{
                more = Identity(go)
                {nodes}
                seen = Identity(next)
            }}>
        }}""",
        yes=True,
        **weights,
    )


def feeds(n, flag=True):
    return {"n": np.array(n), "flag": np.array(flag), "x": floats(3, 3)}


def checked_calls(model, given):
    assert_matches_peer(model, given)
    assert_matches_peer(model, given, "--providers", "fake-device,cpu-blas")
    return calls_by_operator(model, **given)


def test_invariant_work_runs_once_and_is_not_overwritten():
    model = looping("a = Softmax(x)  b = MatMul(a, x)  c = Tanh(b)  next = Sub(c, s)")
    calls = checked_calls(model, feeds(5))
    assert calls == {"Loop": 1, "Softmax": 1, "MatMul": 1, "Tanh": 1, "Sub": 5}


def test_an_output_of_the_body_may_be_invariant():
    assert checked_calls(looping("next = Softmax(x)"), feeds(4))["Softmax"] == 1


FAILING = "a = Reshape(x, odd)  next = Add(a, s)"
IN_BRANCH = """next = If(flag) <then_branch = t () => (float[] p) {{ {} }},
                                else_branch = e () => (float[] q) {{ q = Neg(s) }}>"""


def test_a_loop_of_no_trips_does_none_of_it():
    model = looping(FAILING, odd=[7])
    y, scanned = run_model(model, feeds(0))
    np.testing.assert_array_equal(y, floats(3, 3))
    assert scanned.shape == (0, 3, 3)
    with pytest.raises(WeftError, match=r"trip 0: .*cannot reshape \[3,3\] to \[7\]"):
        run_model(model, feeds(1))


def test_a_branch_that_is_not_taken_does_none_of_it():
    model = looping(IN_BRANCH.format(FAILING.replace("next", "p")), odd=[7])
    np.testing.assert_array_equal(run_model(model, feeds(3, flag=False))[0], -floats(3, 3))


def test_a_branch_that_is_first_taken_late_does_it_once():
    nodes = IN_BRANCH.format("m = MatMul(a, x)  p = Add(m, s)").replace("flag", "late")
    model = looping(f"a = Softmax(x)  late = Greater(i, one)  {nodes}", one=1)
    calls = checked_calls(model, feeds(6))
    assert (calls["Softmax"], calls["MatMul"], calls["Add"]) == (1, 1, 4)


def test_work_in_an_inner_loop_is_repeated_only_by_the_loops_that_change_it():
    model = looping(
        """next = Loop(n, yes, s) <body = inner (int64 j, bool on, float[3, 3] t)
                => (bool again, float[3, 3] u) {
            again = Identity(on)
            never = Softmax(x)
            outer = MatMul(never, s)
            u = Max(outer, t)
        }>"""
    )
    calls = checked_calls(model, feeds(3))
    assert (calls["Softmax"], calls["MatMul"], calls["Max"]) == (1, 3, 9)


def test_an_invariant_sequence_is_not_changed_by_what_a_trip_appends():
    model = looping(
        """first = SequenceConstruct(x)
        longer = SequenceInsert(first, s)
        pair = ConcatFromSequence<axis = 0, new_axis = 1>(longer)
        next = ReduceSum<keepdims = 0>(pair, axes)""",
        axes=[0],
    )
    assert checked_calls(model, feeds(4))["SequenceConstruct"] == 1


CARRYING = """(int64 n, float[2, 3] x) => (float[2, 3] y, float[3, 3] v) {{
    v, y = Loop(n, yes, w, x) <body = b (int64 i, bool go, float[3, 3] u, float[2, 3] s)
            => (bool more, float[3, 3] u2, float[2, 3] next) {{
        more = Identity(go)
        t = Transpose(u)
        next = MatMul(s, t)
        {}
    }}>
}}"""
INNER = """u2 = Loop(i, yes, u) <body = c (int64 j, bool on, float[3, 3] r)
    => (bool again, float[3, 3] r2) {{ again = Identity(on)  r2 = {}(r) }}>"""


@pytest.mark.parametrize(
    ("returned", "is_constant"),
    [
        ("u2 = Identity(u)", True),
        ("u2 = Identity(w)", True),
        (INNER.format("Identity"), True),
        ("u2 = Identity(t)", False),
        ("u2 = Identity(other)", False),
        (INNER.format("Neg"), False),
    ],
)
def test_a_weight_that_is_only_carried_along_is_a_constant(returned, is_constant):
    model = parse(CARRYING.format(returned), yes=True, w=floats(3, 3), other=floats(3, 3, seed=1))
    assert ("Transpose" not in placed_ops(model)) == is_constant
    for trips in (0, 3):
        assert_matches_peer(model, {"n": trips, "x": floats(2, 3)})


@pytest.mark.parametrize(("index", "op"), [("i", "Frame"), ("back", "Gather")])
def test_a_gather_by_the_trip_counter_is_a_view(index, op):
    model = looping(f"back = Neg(i)  line = Gather<axis = -1>(x, {index})  next = Add(s, line)")
    assert checked_calls(model, feeds(3))[op] == 3


def test_a_frame_past_the_end_is_an_error():
    model = looping("line = Gather(x, i)  next = Add(s, line)")
    with pytest.raises(WeftError, match=r"trip 3: .*index 3 is out of range for axis 0 of \[3,3\]"):
        run_model(model, feeds(4))


PRESENCE = """(int64 n, float[2] x) => (bool[?] had) {{
    first = {}
    last, had = Loop(n, yes, first) <body = b (int64 i, bool go, optional(float[2]) old)
            => (bool more, optional(float[2]) new, bool has) {{
        more = Identity(go)
        has = OptionalHasElement(old)
        new = {}
    }}>
}}"""
FULL = "Optional(x)"
EMPTY = "Optional<type = float[2]>()"


@pytest.mark.parametrize("first", [FULL, EMPTY])
@pytest.mark.parametrize("later", [FULL, EMPTY])
def test_a_carried_optional_is_known_to_be_there_only_if_it_always_is(first, later):
    model = parse(PRESENCE.format(first, later), yes=True)
    [had] = run_model(model, {"n": 3, "x": floats(2)})
    assert had.tolist() == [first == FULL, later == FULL, later == FULL]
    assert ("OptionalHasElement" in placed_ops(model)) == (EMPTY in (first, later))
