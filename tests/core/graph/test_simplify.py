"""Constant folding, dead code and common subexpressions."""

import numpy as np
import pytest

from support.cli import WeftError, run_model
from support.graphs import assert_matches_peer, floats, parse, placed_ops


def test_constants_are_folded_through_kernels_and_views():
    model = parse(
        """(float[3, 4] x) => (float[3, 4] y) {
            t = Transpose(w)
            s = Sin(t)
            c = Concat<axis = 0>(s, s, s)
            y = Sub(x, c)
        }""",
        w=floats(4, 1),
    )
    assert placed_ops(model) == ["Sub"]
    assert placed_ops(model, "--set", "optimize=false") == ["Transpose", "Sin", "Concat", "Sub"]
    assert_matches_peer(model, {"x": floats(3, 4)})


def test_a_large_constant_survives_one_of_its_readers_being_folded():
    model = parse(
        """(float[900] x) => (float[900] y, float[900] z, float[900] w) {
            a = Neg(w)
            b = Neg(w)
            c = Abs(a)
            y = Sum(x, c, b)
            z = Mul(x, w)
        }""",
        w=floats(900),
    )
    assert placed_ops(model) == ["Sum", "Mul"]
    assert_matches_peer(model, {"x": floats(900, seed=1)})


def test_a_constant_that_would_grow_huge_is_left_to_the_run():
    model = parse(
        "(float[1] x) => (float[2048, 1024] y) { c = ConstantOfShape(s)  y = Add(x, c) }",
        s=[2048, 1024],
    )
    assert placed_ops(model) == ["ConstantOfShape", "Add"]
    assert_matches_peer(model, {"x": floats(1)})


def test_a_constant_error_fails_only_the_runs_that_reach_it():
    model = parse(
        """(bool c, float[2] x) => (float[?] y) {
            y = If(c) <then_branch = a () => (float[?] p) { p = Reshape(w, s) },
                       else_branch = b () => (float[?] q) { q = Neg(x) }>
        }""",
        w=floats(4),
        s=[5],
    )
    x = floats(2)
    np.testing.assert_array_equal(run_model(model, {"c": False, "x": x})[0], -x)
    with pytest.raises(WeftError, match=r"cannot reshape \[4\] to \[5\]"):
        run_model(model, {"c": True, "x": x})


def test_an_input_with_a_default_is_not_folded():
    model = parse(
        "(float[2] x, float[2] w) => (float[2] y) { n = Neg(w)  y = Add(x, n) }", w=floats(2)
    )
    assert_matches_peer(model, {"x": floats(2, seed=1)})
    assert_matches_peer(model, {"x": floats(2, seed=1), "w": floats(2, seed=2)})


def test_dead_code_goes_even_if_nobody_could_run_it():
    model = parse("(float[2] x) => (float[2] y) { a = test.Unknown(x)  b = Neg(a)  y = Abs(x) }")
    assert placed_ops(model) == ["Abs"]
    np.testing.assert_array_equal(run_model(model, {"x": np.float32([-1, 2])})[0], [1, 2])


def test_equal_nodes_run_once_and_near_ones_do_not_merge():
    model = parse(
        """(float[2, 2] x) => (float[2, 2] y) {
            one = Constant<value_float = 1.0>()
            same = Constant<value_float = 1.0>()
            a = Sub(x, one)
            b = Sub(x, same)
            c = Sub(one, x)
            d = Softmax<axis = 0>(a)
            e = Softmax<axis = 0>(b)
            f = Softmax<axis = 1>(b)
            y = Sum(c, d, e, f)
        }"""
    )
    assert placed_ops(model) == ["Sub", "Sub", "Softmax", "Softmax", "Sum"]
    assert_matches_peer(model, {"x": floats(2, 2)})


@pytest.mark.parametrize("condition", [True, False])
def test_a_branch_reuses_outer_nodes_but_not_the_other_branch(condition):
    model = parse(
        """(bool c, float[2] x) => (float[2] y) {
            outer = Abs(x)
            r = If(c) <
                then_branch = a () => (float[2] p) { p1 = Abs(x)  p2 = Sin(x)  p = Add(p1, p2) },
                else_branch = b () => (float[2] q) { q1 = Sin(x)  q = Neg(q1) }>
            after = Sin(x)
            y = Sum(outer, r, after)
        }"""
    )
    ops = placed_ops(model)
    assert (ops.count("Abs"), ops.count("Sin")) == (1, 3)
    assert_matches_peer(model, {"c": condition, "x": floats(2)})


def test_an_if_with_a_constant_condition_becomes_its_branch():
    model = parse(
        """(float[2] x) => (float[2] y) {
            c = Greater(two, one)
            r = If(c) <
                then_branch = a () => (float[2] p) {
                    n = Not(c)
                    p = If(n) <then_branch = d () => (float[2] u) { u = Cos(x) },
                               else_branch = e () => (float[2] v) { v = Sin(x) }>
                },
                else_branch = b () => (float[2] q) { q = Neg(x) }>
            y = Abs(r)
        }""",
        one=1,
        two=2,
    )
    assert placed_ops(model) == ["Sin", "Abs"]
    assert_matches_peer(model, {"x": floats(2)})


def test_outputs_may_be_inputs_constants_and_each_other():
    model = parse(
        """(float[2] x) => (float[2] a, float[2] b, float[2] c, float[2] d) {
            a = Identity(x)
            b = Neg(x)
            c = Neg(x)
            d = Cast<to = 1>(w)
        }""",
        w=floats(2, seed=1),
    )
    assert placed_ops(model) == ["Neg"]
    assert_matches_peer(model, {"x": floats(2)})


def test_all_unsupported_operators_are_listed_and_no_others():
    model = parse(
        """(bool c, float[2] x) => (float[2] y) {
            a = test.First(x)
            b = Neg(a)
            d = Second(b)
            y = If(c) <then_branch = t () => (float[2] p) { p = test.Third(d) },
                       else_branch = e () => (float[2] q) { q = test.First(d) }>
        }"""
    )
    with pytest.raises(WeftError) as refusal:
        run_model(model, {"c": True, "x": floats(2)})
    assert "unsupported operators test::First, Second, test::Third\n" in str(refusal.value)


def test_a_long_chain_loads_and_runs():
    links = "\n".join(f"v{i + 1} = Add(v{i}, one)" for i in range(20000))
    model = parse(f"(int64 v0) => (int64 v20000) {{ {links} }}", one=1)
    assert run_model(model, {"v0": 5})[0] == 20005


@pytest.mark.parametrize("node", ["Cast(x)", "Cast<to = 7.0>(x)", "Cast<to = 0>(x)"])
def test_a_cast_that_names_no_type_is_not_taken_for_one_that_changes_nothing(node):
    model = parse(f"(float[2] x) => (int64[2] y) {{ y = {node} }}")
    with pytest.raises(WeftError, match='needs an integer attribute "to"'):
        run_model(model, {"x": floats(2)})
