"""The operators on strings, against Python's own and against ONNX Runtime."""

import re

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper

from support.cli import run_model
from support.graphs import parse
from support.nodes import Nodes, assert_refused

PIECES = ["", "a", "ab", " ", "  ", "\t", "-", "--", "Ü", "яЯ", "語", "7"]


def texts(*items):
    return np.array(items, object)


def random_texts(nodes, shape):
    count = int(np.prod(shape))
    items = ["".join(nodes.pick(PIECES) for _ in range(nodes.pick(range(7)))) for _ in range(count)]
    return texts(*items).reshape(shape)


def test_concatenation_broadcasts():
    nodes = Nodes("concat")
    for _ in range(20):
        shape = nodes.shape(1, 2)
        a, b = random_texts(nodes, shape), random_texts(nodes, nodes.broadcastable(shape))
        nodes.add("StringConcat", [a, b], a + b)
    nodes.check()


def test_new_strings_last_through_a_loop_and_through_folding():
    model = parse(
        """(string[2] x) => (string[2] y) {
            piece = StringConcat(dash, dash)
            y = Loop(trips, "", x) <body = each (int64 i, bool go, string[2] old)
                                               => (bool on, string[2] new) {
                on = Identity(go)  number = Cast<to = 8>(i)
                tail = StringConcat(piece, number)  new = StringConcat(old, tail) }>
        }""",
        20,
        trips=np.int64(3),
        dash=texts("-"),
    )
    (y,) = run_model(model, {"x": texts("a", "")})
    assert y.tolist() == ["a--0--1--2", "--0--1--2"]


@pytest.mark.parametrize("delimiter", ["", "-", "--", " ", "Ü"])
def test_split_is_as_in_python(delimiter):
    nodes = Nodes(delimiter)
    for most in (None, 0, 1, 3):
        x = random_texts(nodes, [5, 4])
        parts = [text.split(delimiter or None, -1 if most is None else most) for text in x.flat]
        parts = [pieces if text else [] for pieces, text in zip(parts, x.flat, strict=True)]
        counts = np.array([len(pieces) for pieces in parts])
        padded = texts(*(pieces + [""] * (counts.max() - len(pieces)) for pieces in parts))
        expected = [padded.reshape(5, 4, -1), counts.reshape(5, 4)]
        nodes.add("StringSplit", [x], expected, delimiter=delimiter, maxsplit=most)
    nodes.check()


def test_the_normalizer_changes_case_beyond_ascii():
    nodes = Nodes("normalizer")
    x, stop = texts("Über", "ȺND", "мир", "", "The"), {"stopwords": ["THE", "über"]}
    nodes.add("StringNormalizer", [x], texts("ⱥnd", "мир", ""), case_change_action="LOWER", **stop)
    upper = texts(*(text.upper() for text in x))[None]
    given = {"case_change_action": "UPPER", "is_case_sensitive": 1}
    nodes.add("StringNormalizer", [x[None]], upper, **given, **stop)
    nodes.add("StringNormalizer", [x[:1]], texts(""), **stop)
    nodes.check()


@pytest.mark.parametrize("pattern", [r"a|ab", r".", r"[^a]*", r"(?i)ü.*", r"\s*\d?", "", "a$"])
def test_a_match_spans_the_whole_string(pattern):
    nodes = Nodes(pattern)
    x = texts(*PIECES, "a\n", *random_texts(nodes, [60]))
    expected = np.array([re.fullmatch(pattern, text) is not None for text in x])
    nodes.add("RegexFullMatch", [x], expected, pattern=pattern)
    nodes.check()


def test_numbers_come_back_from_their_text():
    for dtype, number in (("float32", 1), ("float64", 11), ("int64", 7), ("uint64", 13)):
        x = Nodes(dtype).values([200], dtype)
        model = parse(
            f"(x) => (text, y) {{ text = Cast<to = 8>(x)  y = Cast<to = {number}>(text) }}"
        )
        model.graph.input[0].type.tensor_type.elem_type = number
        text, y = run_model(model, {"x": x})
        np.testing.assert_array_equal(y, x, strict=True)
        np.testing.assert_array_equal(text.astype(str).astype(dtype), x)


def test_text_in_the_forms_that_the_standard_names():
    nodes = Nodes("forms")
    x = texts("1e-5", " +3.50 ", "-INF", "inf", "NaN")
    nodes.add("Cast", [x], np.float32([1e-5, 3.5, -np.inf, np.inf, np.nan]), to=TensorProto.FLOAT)
    nodes.add(
        "Cast", [texts("100.5", "-7", "1E3")], np.int32([100, -7, 1000]), to=TensorProto.INT32
    )
    x = np.float32([0.1, 100000, -np.inf, np.nan])
    nodes.add("Cast", [x], texts("0.1", "100000", "-INF", "NaN"), to=TensorProto.STRING)
    nodes.check()


def test_labels_of_each_kind():
    nodes = Nodes("labels")
    kinds = {"strings": texts("a", "", "語"), "int64s": np.int64([5, -1, 0])}
    kinds["floats"] = np.float32([0.5, np.nan, 0])
    for key_kind, keys in kinds.items():
        for value_kind, values in kinds.items():
            given = {
                f"keys_{key_kind}": keys[1:].tolist(),
                f"values_{value_kind}": values[:2].tolist(),
            }
            x = nodes.random.choice(keys, (4, 3))
            nodes.add_like_onnxruntime("LabelEncoder", [x], domain="ai.onnx.ml", **given)
    lists = {
        "keys": np.int16([1, 2, 1]),
        "values": np.float64([7, 8, 9]),
        "default": np.float64([3]),
    }
    given = {f"{name}_tensor": numpy_helper.from_array(items) for name, items in lists.items()}
    nodes.add(
        "LabelEncoder", [np.int16([1, 2, 4])], np.float64([9, 8, 3]), domain="ai.onnx.ml", **given
    )
    nodes.check()


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
def test_ngrams_match_onnxruntime(mode):
    nodes = Nodes(mode)
    pool = np.array([0, 2, 3, 0, 1, 1, 1, 2, 0, 1, 0, 2, 2, 2, 2])
    for _ in range(20):
        x = nodes.integers(nodes.pick([[25], [3, 12], [2, 1]]), np.int64, 0, 4)
        shortest, longest = sorted(nodes.sizes(2, 1, 3))
        given = {"mode": mode, "min_gram_length": shortest, "max_gram_length": longest}
        given |= {"max_skip_count": nodes.pick([0, 1, 4]), "ngram_counts": [0, 3, 9]}
        given |= {"ngram_indexes": list(range(8)), "weights": (np.arange(1, 9) / 4).tolist()}
        nodes.add_like_onnxruntime("TfIdfVectorizer", [x], pool_int64s=pool.tolist(), **given)
        words = [x.astype(str).astype(object)]
        nodes.add_like_onnxruntime(
            "TfIdfVectorizer", words, pool_strings=pool.astype(str).tolist(), **given
        )
    nodes.check()


def test_what_cannot_be_read_is_refused():
    assert_refused('element 1 is "1,5"', "Cast", [texts("1", "1,5")], to=TensorProto.FLOAT)
    assert_refused('element 0 is ""', "Cast", [texts("")], to=TensorProto.INT64)
    assert_refused("missing closing parenthesis", "RegexFullMatch", [texts("a")], pattern="(a")
    assert_refused("must be [count] or [1,count]", "StringNormalizer", [texts(["a"], ["b"])])
    given = {"domain": "ai.onnx.ml", "keys_int64s": [1], "values_int64s": [2]}
    assert_refused(
        "the input is string, but the keys are int64", "LabelEncoder", [texts("a")], **given
    )
