"""Sequences and optional values inside a model."""

import numpy as np
import pytest

from support.cli import WeftError, run_model
from support.graphs import assert_matches_peer, floats, parse

NUMBERS = {"zero": 0, "one": 1, "two": 2, "last": -1, "yes": True}


def model_of(nodes, outputs="y", **weights):
    declared = ", ".join(f"float[] {name}" for name in outputs.split())
    return parse(f"(float[4, 5] x) => ({declared}) {{ {nodes} }}", **NUMBERS, **weights)


def test_sequences_that_begin_alike_do_not_see_each_others_items():
    model = model_of(
        """n = Neg(x)  s = Sin(x)  c = Cos(x)
           base = SequenceConstruct(x, n)
           first = SequenceInsert(base, s)
           second = SequenceInsert(base, c)
           shorter = SequenceErase(first)
           third = SequenceInsert(shorter, x)
           front = SequenceInsert(second, s, zero)
           middle = SequenceErase(front, two)
           a = ConcatFromSequence<axis = 0>(first)
           b = ConcatFromSequence<axis = 1>(second)
           d = ConcatFromSequence<axis = -1, new_axis = 1>(third)
           e = ConcatFromSequence<axis = 1, new_axis = 1>(middle)
           item = SequenceAt(base, last)
           f = Abs(item)
           g = ConcatFromSequence<axis = 0>(base)""",
        "a b d e f g",
    )
    assert_matches_peer(model, {"x": floats(4, 5)})


@pytest.mark.parametrize("providers", ["cpu-blas", "fake-device,cpu-blas"])
def test_a_loop_appends_to_a_sequence(providers):
    model = model_of(
        """empty = SequenceEmpty()
           rows = SplitToSequence<keepdims = 0>(x)
           count = SequenceLength(rows)
           made = Loop(count, yes, empty) <body = b (int64 i, bool go, seq(float[]) s)
                   => (bool more, seq(float[]) longer) {
               more = Identity(go)
               row = SequenceAt(rows, i)
               flipped = Neg(row)
               longer = SequenceInsert(s, flipped)
           }>
           y = ConcatFromSequence<axis = 0, new_axis = 1>(made)"""
    )
    assert_matches_peer(model, {"x": floats(4, 5)}, "--providers", providers)


def test_a_sequence_may_grow_long():
    model = model_of(
        """empty = SequenceEmpty()
           made = Loop(many, "", empty) <body = b (int64 i, bool go, seq(float[]) s)
                   => (bool go, seq(float[]) longer) {
               number = Cast<to = 1>(i)
               longer = SequenceInsert(s, number)
           }>
           y = ConcatFromSequence<axis = 0, new_axis = 1>(made)""",
        many=100000,
    )
    np.testing.assert_array_equal(run_model(model, {"x": floats(4, 5)})[0], np.arange(100000))


@pytest.mark.parametrize("split", ["two", "sizes"])
def test_a_split_on_an_inner_axis_joins_up_again(split):
    nodes = f"""s = SplitToSequence<axis = 1>(x, {split})
                y = ConcatFromSequence<axis = 1>(s)  z = SequenceAt(s, last)"""
    assert_matches_peer(model_of(nodes, "y z", sizes=[1, 0, 4]), {"x": floats(4, 5)})


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("s = SequenceConstruct(x)  y = SequenceAt(s, one)", "position 1 is out of range"),
        ("s = SequenceEmpty()  t = SequenceErase(s)  y = SequenceAt(t, zero)", "a sequence of 0"),
        ("s = SequenceEmpty()  y = ConcatFromSequence<axis = 0>(s)", "the sequence is empty"),
        ("s = SequenceConstruct(x, one)  y = SequenceAt(s, zero)", "the sequence holds float32"),
        ("s = SequenceConstruct(x)  y = Neg(s)", '"s" is not a tensor'),
        ("s = SequenceConstruct(x)  y = Transpose(s)", '"s" is not a tensor'),
        ("y = SequenceAt(x, zero)", '"x" is not a sequence'),
        ("y = SequenceConstruct(x)", 'output "y" is a sequence, but is declared as a tensor'),
        ("s = SplitToSequence(x, zero)  y = SequenceAt(s, zero)", "do not add up"),
        ("o = Optional<type = float[]>()  y = OptionalGetElement(o)", "input is absent"),
        (
            "t = Transpose(x)  s = SequenceConstruct(x, t)  y = ConcatFromSequence<axis = 0>(s)",
            r"item 1 has shape \[5,4\], but item 0 has \[4,5\]",
        ),
    ],
)
def test_a_wrong_use_names_its_cause(nodes, message):
    with pytest.raises(WeftError, match=message):
        run_model(model_of(nodes), {"x": floats(4, 5)})
