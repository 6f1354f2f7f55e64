"""`weft inspect` as text, JSON and dot."""

import json
import re
from pathlib import Path

import numpy as np
import onnx

from support.cli import weft
from support.graphs import parse

BRANCHES = """(bool c, float[n, ?] x) => (float[n, ?] y) {
    a = Neg(x)
    y = If(c) <then_branch = yes () => (float[n, ?] u) { t = Abs(a) u = Neg(t) },
               else_branch = no () => (float[n, ?] v) { t = Exp(x) v = test.Warp(t) }>
}"""


def inspect(*flags):
    result = weft("inspect", "model.onnx", *flags)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_signature_and_operators_of_a_model_that_nobody_runs():
    onnx.save(parse(BRANCHES), "model.onnx")
    text = inspect()
    assert "Inputs\n  c  bool []\n  x  float32 [n,?]\n" in text
    assert "      2  Neg\n      1  test::Warp\n" in text

    report = json.loads(inspect("--json"))
    assert report["inputs"][1] == {
        "name": "x",
        "type": "float32",
        "shape": ["n", None],
        "has_default": False,
        "is_sequence": False,
        "is_optional": False,
    }
    counts = {row["op"]: row["count"] for row in report["operators"]}
    assert counts == {"Abs": 1, "Exp": 1, "If": 1, "Neg": 2, "Warp": 1}
    warp = next(node for node in report["nodes"] if node["op"] == "Warp")
    assert (report["nodes"][warp["parent"]]["op"], warp["branch"]) == ("If", "else_branch")
    assert re.search(r"else_branch: test::Warp .* on NO PROVIDER", inspect("--placement"))


def test_placement_says_who_runs_what_and_why_others_do_not():
    text = """(float[n, 2] x) => (float[n, 2] y, float[n, 2] z) {
        a = MatMul(x, w)
        y = Add(a, b)
        z = Relu(x)
    }"""
    onnx.save(parse(text, w=np.eye(2, dtype="f4"), b=np.ones(2, "f4")), "model.onnx")
    placement = inspect("--placement", "--providers", "relu,cpu-blas")
    assert re.search(r"on cpu-blas, fused from MatMul\+Add\n +declined by relu: \w", placement)
    assert 'Relu "" on relu\n' in placement


def test_dot_edges_follow_scopes():
    onnx.save(parse(BRANCHES), "model.onnx")
    dot = inspect("--dot")
    labels = dict(re.findall(r'^  (\w\d+) \[.*label="([\w:]+)', dot, re.MULTILINE))
    edges = [(labels[a], labels[b]) for a, b in re.findall(r"(\w+) -> (\w+) \[tooltip", dot)]
    assert sorted(edges) == sorted(
        [
            ("x", "Neg"),
            ("c", "If"),
            ("Neg", "Abs"),
            ("Abs", "Neg"),
            ("x", "Exp"),
            ("Exp", "test::Warp"),
            ("If", "y"),
        ]
    )
    assert dot.count("subgraph cluster") == 2
    assert dot.count("{") == dot.count("}")


def test_odd_names_stay_text():
    name = b'a"]; b\\N&lt;\n\x1b[0m\xff\xed\xa0\x80' + "é".encode()
    model = onnx.load("model.onnx")
    placeholder = "#" * len(name)
    model.graph.node[0].name = model.graph.node[0].output[0] = placeholder
    model.graph.output[0].name = placeholder
    Path("model.onnx").write_bytes(model.SerializeToString().replace(placeholder.encode(), name))

    assert json.loads(inspect("--json"))["outputs"][0]["name"] == name.decode(errors="replace")
    assert r'a"]; b\N&lt;\x0a\x1b[0m\xff\xed\xa0\x80é' in inspect("--placement")
    assert 'label="a\\"]; b\\\\N&amp;lt;\ufffd\ufffd[0m\ufffd\ufffd\ufffd\ufffdé\\n' in inspect(
        "--dot"
    )
