"""A run that asks for more memory than it may have."""

import numpy as np
import pytest

from support.cli import WeftError, run_model
from support.graphs import parse

LIMIT = ("--set", "max_run_bytes=1000000")
REFUSAL = r"out of memory: \d+ bytes were needed besides \d+ in use, but a run may have"

# Each makes `size` elements on each of `trips` trips, and keeps or drops them.
TRIPS = """(int64[1] size, int64 trips) => (int64 count) {{
    none = SequenceEmpty()
    all = Loop(trips, , none) <body = body (int64 i, bool go, seq(float[]) kept)
            => (bool go, seq(float[]) more) {{
        real = Cast<to = 1>(i)
        zeros = ConstantOfShape(size)
        made = Add(zeros, real)
        more = {}
    }}>
    count = SequenceLength(all)
}}"""
KEEPING = parse(TRIPS.format("SequenceInsert(kept, made)"))
DROPPING = parse(TRIPS.format("SequenceConstruct(made)"))


@pytest.mark.parametrize(
    "text",
    [
        "(int64[1] size) => (float[] y) { y = ConstantOfShape(size) }",
        "(int64[1] size) => (float[] y) { all = ConstantOfShape(size)  y = ReduceMax(all) }",
        "(int64[1] size) => (float[] y) <float one = {1}> { y = Expand(one, size) }",
    ],
    ids=["result", "inner", "view"],
)
def test_one_tensor_may_not_pass_the_limit(text):
    run_model(parse(text), {"size": np.int64([249000])}, *LIMIT)
    with pytest.raises(WeftError, match=rf"{REFUSAL} 1000000 \(max_run_bytes\)"):
        run_model(parse(text), {"size": np.int64([251000])}, *LIMIT)
    with pytest.raises(WeftError, match=REFUSAL):
        run_model(parse(text), {"size": np.int64([2**45])})


@pytest.mark.parametrize(("size", "trips"), [(10000, 100), (1, 50000)])
def test_what_is_held_at_once_counts(size, trips):
    feeds = {"size": np.int64([size]), "trips": np.int64(trips)}
    assert run_model(DROPPING, feeds, *LIMIT) == [1]
    assert run_model(KEEPING, feeds) == [trips]
    with pytest.raises(WeftError, match=REFUSAL):
        run_model(KEEPING, feeds, *LIMIT)


def test_the_bytes_of_strings_count():
    model = parse(
        """(string[1] text, int64 trips) => (string[1] y) {
            y = Loop(trips, , text) <body = body (int64 i, bool go, string[1] half)
                    => (bool go, string[1] whole) { whole = StringConcat(half, half) }>
        }""",
        opset=20,
    )
    text = np.array(["a"], object)
    assert run_model(model, {"text": text, "trips": np.int64(3)}, *LIMIT)[0][0] == "a" * 8
    with pytest.raises(WeftError, match=REFUSAL):
        run_model(model, {"text": text, "trips": np.int64(21)}, *LIMIT)
