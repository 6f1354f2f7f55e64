"""The producer and consumer maps of `weft inspect --json`."""

import json

from support.cli import weft
from support.editing import save
from support.graphs import parse

BRANCHING = """(float[rows, 2] X) => (float[rows, 2] RESULT)
    <int32[1] INDEX = {0}, int64[1] ROWS = {1}, int64[1] AXIS = {0},
     float ONE = {1}, float TWO = {2}>
{
    SHAPE = Shape(X)
    SIZE = Gather(SHAPE, INDEX)
    SAME = Equal(SIZE, ROWS)
    CONDITION = Squeeze(SAME, AXIS)
    RESULT = If(CONDITION) <
        then_branch = t () => (float[rows, 2] OUT) { SUM = Add(X, ONE) OUT = Add(SUM, SUM) },
        else_branch = e () => (float[rows, 2] OUT) { TWICE = Mul(X, TWO) OUT = Sub(TWICE, ONE) }>
}"""


def maps(*arguments):
    result = weft("inspect", *arguments, "--json")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    return report["producers"], report["consumers"]


def places(nodes):
    return [(node["position"], node["op"], node["parent"], node["branch"]) for node in nodes]


def test_the_maps_reach_into_both_branches(tmp_path):
    producers, consumers = maps(save(parse(BRANCHING), tmp_path / "m.onnx"))
    assert (len(consumers), len(producers)) == (12, 8)
    assert places(producers["OUT"]) == [
        (6, "Add", 4, "then_branch"),
        (8, "Sub", 4, "else_branch"),
    ]
    assert [node["op"] for node in consumers["X"]] == ["Shape", "Add", "Mul"]
    assert places(consumers["SUM"]) == [(6, "Add", 4, "then_branch")]


def test_the_maps_are_of_the_stored_graph_with_its_constant_nodes(tmp_path):
    text = (
        '(float[2] x) => (float[2] y) { top = Constant<value = float {1}>() y = Clip(x, "", top) }'
    )
    save(parse(text), tmp_path / "m.onnx")
    (tmp_path / "weft.ini").write_text("[session m]\nmodel = m.onnx\n")
    producers, consumers = maps("--config", tmp_path / "weft.ini", "--session=m", "--placement")
    assert {name: nodes[0]["op"] for name, nodes in producers.items()} == {
        "top": "Constant",
        "y": "Clip",
    }
    assert list(consumers) == ["top", "x"]
