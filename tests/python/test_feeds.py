"""What `run` takes and what it gives back."""

from collections import UserDict
from typing import Any

import numpy as np
import onnx
import pytest

import weft
from support.graphs import floats, parse
from support.package import (
    BFLOAT16,
    NUMPY_TYPES,
    SMALL_TYPES,
    assert_same,
    identity_model,
    session_of,
)

TWO_WAYS = "(float[n] a, float[n] b) => (float[n] sum, float[n] gap) {sum=Add(a,b) gap=Sub(a,b)}"
A, B = floats(3), floats(3, seed=1)


def echo(dtype: Any, feed: Any) -> Any:
    return weft.InferenceSession(identity_model(dtype)).run(None, {"x": feed})[0]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (None, [A + B, A - B]),
        ([], [A + B, A - B]),
        (["gap"], [A - B]),
        (("gap", "sum", "gap"), [A - B, A + B, A - B]),
    ],
)
def test_outputs_come_in_the_order_asked_for(names: Any, expected: list[np.ndarray]) -> None:
    found = session_of(TWO_WAYS).run(output_names=names, input_feed=UserDict(b=B, a=A))
    assert isinstance(found, list)
    assert_same(np.stack(found), np.stack(expected))


@pytest.mark.parametrize(
    ("names", "feeds", "error", "message"),
    [
        (None, {"a": A}, ValueError, '"b"'),
        (None, {"a": A, "b": None}, weft.InvalidArgument, '"b"'),
        (None, {"a": A, "b": B, "c": B}, weft.InvalidArgument, '"c".*"a", "b"'),
        (["total"], {"a": A, "b": B}, weft.InvalidArgument, '"total".*"sum", "gap"'),
        (None, {"a": A, "b": B.astype("f8")}, weft.InvalidArgument, '"b" is float64.*float32'),
        (None, {"a": A, "b": B[None]}, weft.InvalidArgument, r'"b" has shape \[1,3\]'),
        (None, {"a": A, "b": B.astype("m8[s]")}, weft.InvalidArgument, '"b".*timedelta'),
        (None, {"a": A, "b": np.zeros([1] * 13, "f4")}, weft.InvalidArgument, "13"),
        (None, {"a": A, "b": floats(2)}, weft.Error, "Add"),
        (None, {"a": A, "b\0": B}, ValueError, "null"),
        (None, {"a": A, 1: B}, TypeError, "is a str"),
        (None, [A, B], TypeError, "mapping"),
        ("sum", {"a": A, "b": B}, TypeError, r"\['sum'\]"),
    ],
)
def test_a_wrong_call_names_its_cause_and_leaves_the_session_usable(
    names: Any, feeds: Any, error: type[Exception], message: str
) -> None:
    session = session_of(TWO_WAYS)
    session.run(None, {"a": A, "b": B})
    with pytest.raises(error, match=message):
        session.run(names, feeds)
    assert_same(session.run(["sum"], {"a": B, "b": B})[0], B + B)


def test_an_initializer_is_overridden_for_one_run() -> None:
    session = session_of("(float[3] x, float[3] w) => (float[3] y) { y = Add(x, w) }", w=B)
    assert_same(session.run(None, {"x": A, "w": A})[0], A + A)
    assert_same(session.run(None, {"x": A})[0], A + B)


@pytest.mark.parametrize("dtype", NUMPY_TYPES + SMALL_TYPES, ids=str)
@pytest.mark.parametrize("shape", [(), (2, 3), (2, 0)], ids=str)
def test_every_type_passes_through(dtype: np.dtype, shape: tuple[int, ...]) -> None:
    array = np.resize([1, 2, 1, 1, 4], shape).astype(dtype)
    assert_same(echo(dtype, array), array)
    if array.size > 0:
        assert_same(echo(dtype, array.tolist()), array)


@pytest.mark.parametrize("dtype", SMALL_TYPES, ids=str)
def test_small_types_have_the_layout_of_ml_dtypes(dtype: np.dtype) -> None:
    signed = dtype.name.startswith("int")
    weight = np.array([-2, -1, 1] if signed else [1, 2, 2]).astype(dtype)
    model = parse("() => (float[3] w) {}", opset=25, w=weight)
    model.graph.output[0].type.tensor_type.elem_type = onnx.helper.np_dtype_to_tensor_dtype(dtype)
    (found,) = weft.InferenceSession(model.SerializeToString()).run(None, {})
    assert (found.dtype, found.tobytes()) == (dtype, weight.tobytes())


def unaligned(array: np.ndarray) -> np.ndarray:
    shifted = np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)
    assert not shifted.flags.aligned
    return shifted.reshape(array.shape)


LAYOUTS = {
    "transposed": lambda array: array.T,
    "stepped": lambda array: array[::-2, 1::2],
    "broadcast": lambda array: np.broadcast_to(array[0], (3, 6)),
    "offset": lambda array: array.ravel()[1:],
    "half-offset": lambda array: array.real.repeat(2)[1:-1].view(array.dtype),
    "unaligned": unaligned,
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "read-only": lambda array: np.frombuffer(array.tobytes(), array.dtype),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f4", "q", "c16"])
def test_any_layout_is_read_by_its_values(layout: str, dtype: str) -> None:
    array = LAYOUTS[layout](np.arange(24).reshape(4, 6).astype(dtype))
    assert_same(echo(dtype, array), np.array(array.tolist(), dtype))


def test_a_strided_array_of_a_small_type_is_read_by_its_values() -> None:
    array = floats(4, 6).astype(BFLOAT16).T
    assert_same(echo(BFLOAT16, array), array)


@pytest.mark.parametrize(
    ("dtype", "feed"),
    [
        ("f4", [[1, 2.5], [0.1, True]]),
        ("f4", [floats(2), floats(2)]),
        ("f4", np.float64(0.1)),
        ("f8", [10**30]),
        ("i4", (1, -2.0)),
        ("i4", []),
        ("i4", range(3)),
        ("i8", np.int8(3)),
        ("i8", [2**63 - 1, -(2**63)]),
        ("u8", [2**64 - 1, 1]),
        ("?", [0, 1]),
        ("?", True),
    ],
)
def test_plain_data_takes_the_declared_type(dtype: str, feed: Any) -> None:
    assert_same(echo(dtype, feed), np.array(feed, dtype))


@pytest.mark.parametrize(
    ("dtype", "feed"),
    [
        ("i4", [1.5]),
        ("i4", [float("nan")]),
        ("i4", [2**40]),
        ("i8", [10**30]),
        ("u1", [-1]),
        ("i1", [np.int64(300)]),
        ("?", [2]),
        ("f4", ["1.5"]),
        ("f4", [None]),
        ("f4", [1j]),
        ("f4", [[1], [2, 3]]),
        ("f4", {"a": 1}),
        ("O", ["text", 1]),
    ],
)
def test_plain_data_that_does_not_fit_is_refused(dtype: str, feed: Any) -> None:
    with pytest.raises(weft.InvalidArgument, match='input "x"'):
        echo(dtype, feed)


def test_strings_come_back_as_str() -> None:
    texts = [["", "naïve"], ["a\0b", "🧵"]]
    expected = np.array(texts, object)
    for feed in (texts, expected, np.array(texts), np.array(texts, "T"), np.char.encode(texts)):
        assert_same(echo(object, feed), expected)
    assert_same(echo(object, expected.T), expected.T)
    assert_same(echo(object, "one"), np.array("one", object))
    assert_same(echo(object, []), np.array([], object))
    (text,) = echo(object, echo(object, [b"\xff"]))
    assert text.encode(errors="surrogateescape") == b"\xff"


def test_sequences_are_lists() -> None:
    session = session_of(
        "(seq(float[?]) s, float[?] x) => (seq(float[?]) t) { t = SequenceInsert(s, x) }"
    )
    (found,) = session.run(None, {"s": [A[::2], [1, 2, 3, 4]], "x": B})
    assert isinstance(found, list)
    for item, expected in zip(found, [A[::2], np.float32([1, 2, 3, 4]), B], strict=True):
        assert_same(item, expected)
    assert len(session.run(None, {"s": [], "x": B})[0]) == 1
    for wrong in ([A.astype("f8")], A):
        with pytest.raises(weft.InvalidArgument, match='"s"'):
            session.run(None, {"s": wrong, "x": B})


def test_absent_optionals_are_none() -> None:
    session = session_of(
        """(optional(float[3]) x) => (optional(float[3]) y, bool there) {
            y = Identity(x)
            there = OptionalHasElement(x)
        }"""
    )
    assert session.run(None, {}) == session.run(None, {"x": None}) == [None, False]
    y, there = session.run(None, {"x": A.tolist()})
    assert there
    assert_same(y, A)
    assert not session.run_with_ort_values(["y"], {})[0].has_value()
