"""Elementwise nodes that run as one, with the bits that they give apart."""

import numpy as np
import onnx
import pytest
from onnx import helper

from support.cases import add_input, any_form
from support.cli import WeftError, run_model
from support.graphs import assert_matches_peer, floats, parse, placed_nodes


def chains_in(model, *flags):
    nodes = placed_nodes(model, *flags)
    return [
        [node["op"] for node in nodes if node["parent"] == position]
        for position, whole in enumerate(nodes)
        if whole["op"] == "Chain"
    ]


def model_of(nodes, outputs="float[] y", kind="float", **weights):
    return parse(f"({kind}[2, 3] x, {kind}[3] b) => ({outputs}) {{ {nodes} }}", **weights)


GATE = "z = Sigmoid(x)  n = Neg(z)  p = Mul(z, x)  q = Mul(n, b)  y = Add(p, q)"


@pytest.mark.parametrize(
    ("nodes", "outputs", "chains"),
    [
        (GATE, "float[] y", [["Sigmoid", "Neg", "Mul", "Mul", "Add"]]),
        (GATE, "float[] y, float[] z", [["Neg", "Mul", "Mul", "Add"]]),
        (GATE, "float[] y, float[] q", [["Neg", "Mul"], ["Mul", "Add"]]),
        ("a = Exp(x)  s = Softmax(a)  y = Mul(s, a)", "float[] y", []),
        ("a = Exp(x)  t = Transpose(a)  y = Neg(t)", "float[] y", []),
        ("a = Exp(x)  y = Sum(a, b, x)", "float[] y", []),
        ("a = Exp(x)  y = Sum(a, b)", "float[] y", [["Exp", "Sum"]]),
        ("a = Exp(x)  y = Pow(a, two)", "float[] y", []),
    ],
)
def test_a_chain_holds_every_reader_of_its_inner_values(nodes, outputs, chains):
    model = model_of(nodes, outputs, two=2)
    assert chains_in(model) == chains
    assert_matches_peer(model, {"x": floats(2, 3), "b": floats(3)})


def test_a_long_chain_is_cut():
    nodes = " ".join(f"v{i + 1} = Add(v{i}, c{i})" for i in range(20))
    constants = {f"c{i}": floats(3, seed=i) for i in range(20)}
    model = model_of(f"v0 = Neg(x) {nodes}", "float[] v20", **constants)
    assert [len(chain) for chain in chains_in(model)] == [5, 16]
    assert_matches_peer(model, {"x": floats(2, 3), "b": floats(3)})


def test_a_chain_takes_no_node_from_another_provider():
    model = model_of("a = Exp(x)  n = Neg(a)  r = Relu(n)  s = Sin(r)  y = Add(s, b)")
    assert chains_in(model, "--providers", "relu,cpu-blas") == [["Exp", "Neg"], ["Sin", "Add"]]


def test_narrow_types_are_still_rounded_after_each_node():
    assert chains_in(model_of(GATE, "float16[] y", "float16")) == []


def test_a_link_keeps_its_errors():
    with pytest.raises(WeftError, match=r"shapes \[2,3\] and \[2\] do not broadcast"):
        run_model(
            model_of("a = Exp(x)  y = Add(a, c)", c=floats(2)), {"x": floats(2, 3), "b": floats(3)}
        )
    with pytest.raises(WeftError, match='attribute "alpha" is an integer'):
        run_model(model_of("a = Elu<alpha = 2>(x)  y = Neg(a)"), {})


def test_a_model_cannot_hold_a_chain():
    model = model_of("y = weft.Chain(x, b)")
    model.opset_import.append(helper.make_opsetid("weft", 1))
    with pytest.raises(WeftError, match="only the core makes chains"):
        run_model(model, {"x": floats(2, 3), "b": floats(3)})


# ---- Random chains ----

UNARY = """Abs Ceil Celu Cos Elu Erf Exp Floor Gelu HardSigmoid HardSwish LeakyRelu Log Mish Neg
Reciprocal Relu Round Selu Sigmoid Sign Sin Softplus Softsign Sqrt Swish Tanh ThresholdedRelu"""
BINARY = "Add Sub Mul Add Sub Mul Div Max Min Pow PRelu Sum"
SHAPES = [(), (1,), (7,), (4, 256), (3, 1, 70), (2, 3, 700), (900, 2), (5, 0, 3), (6, 50, 130)]
SHAPES += [(4, 150, 5), (40, 3, 3), (3, 70, 20)]


def add_chain(random, graph, feeds, name):
    """Its inputs are plain, strided or constant, and each broadcasts along some of the axes."""
    shape = SHAPES[random.integers(len(SHAPES))]
    dtype = random.choice([np.float32, np.float32, np.float64])
    values = []

    def new_input():
        sizes = [size if random.random() < 0.7 else 1 for size in shape]
        array = np.asarray(random.normal(size=sizes[random.integers(3) // 2 :]), dtype)
        form = any_form(random, array, constant=bool(values))
        values.append(add_input(graph, feeds, f"{name}.{len(values)}", form))
        return values[-1]

    last = new_input()
    for _ in range(random.integers(2, 9)):
        op = str(random.choice((UNARY if random.random() < 0.4 else BINARY).split()))
        inputs = [last]
        if op in BINARY.split():
            inputs.insert(random.integers(2), random.choice([*values[-3:], new_input()]))
        attributes = {"alpha": 0.3} if op in ("Elu", "HardSigmoid", "LeakyRelu") else {}
        last = f"{name}.{len(values)}"
        values.append(last)
        graph.node.append(helper.make_node(op, inputs, [last], **attributes))
    graph.output.append(onnx.ValueInfoProto(name=last))


@pytest.mark.parametrize(("isa", "threads"), [("auto", 1), ("auto", 3), ("portable", 2)])
def test_random_chains_give_the_bits_of_their_nodes(isa, threads):
    random = np.random.default_rng(threads)
    graph, feeds = onnx.GraphProto(name="chains"), {}
    for number in range(120):
        add_chain(random, graph, feeds, f"c{number}")
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 24)])
    assert len(chains_in(model)) >= 110

    flags = "--set", f"cpu-blas.isa={isa}", "--threads", threads
    fused = run_model(model, feeds, *flags)
    apart = run_model(model, feeds, *flags, "--set", "optimize=false")
    for output, got, wanted in zip(graph.output, fused, apart, strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True, err_msg=output.name)
