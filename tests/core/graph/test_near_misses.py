"""Each fusion's pattern with random changes, and with inner values as outputs."""

import random

import numpy as np
import onnx
import pytest
import test_attention_fusion as attention
import test_fusion as plain
import test_quantized_fusion as quantized
from onnx import helper, numpy_helper

import weft
from support.graphs import floats, peer_outputs

KINDRED = [
    ["Add", "Sub", "Mul", "Div", "Max"],
    ["Erf", "Tanh", "Sigmoid", "Relu", "Neg", "Abs"],
    ["Sqrt", "Reciprocal"],
    ["ReduceMean", "ReduceSum", "ReduceMax"],
    ["Softmax", "LogSoftmax"],
]
ATTRIBUTES = {
    "Softmax": {"axis": [0, 1, 2, 3, -2]},
    "ReduceMean": {"axes": [[1], [-2], [2], [1, 2]], "keepdims": [0]},
    "Concat": {"axis": [0, 1, 2, -2]},
    "Transpose": {"perm": [[0, 1, 2, 3], [1, 0, 3, 2], [0, 2, 1, 3], [0, 3, 2, 1]]},
    "Gemm": {"alpha": [0.5], "beta": [2.0], "transB": [0, 1]},
    "DequantizeLinear": {"axis": [0, 1, -1]},
    "Gather": {"axis": [0, 1]},
}


def change_operator(rng, model, node):
    for family in KINDRED:
        if node.op_type in family:
            node.op_type = rng.choice(family)


def change_order(rng, model, node):
    node.input[:] = rng.sample(list(node.input), len(node.input))


def change_input(rng, model, node):
    earlier = list(model.graph.node)[: list(model.graph.node).index(node)]
    names = [model.graph.input[0].name, *(other.output[0] for other in earlier)]
    node.input[rng.randrange(len(node.input))] = rng.choice(names)


def change_attribute(rng, model, node):
    if node.op_type in ATTRIBUTES:
        name, values = rng.choice(sorted(ATTRIBUTES[node.op_type].items()))
        kept = [attribute for attribute in node.attribute if attribute.name != name]
        del node.attribute[:]
        node.attribute.extend([*kept, helper.make_attribute(name, rng.choice(values))])


def change_constant(rng, model, node):
    """To other numbers, or to a shape that broadcasts in another way."""
    for tensor in model.graph.initializer:
        if tensor.name in node.input and tensor.data_type == onnx.TensorProto.FLOAT:
            x = numpy_helper.to_array(tensor)
            forms = [x * np.float32(0.9), -x, x[..., None], x[None], x.reshape((1,) * 4 + x.shape)]
            tensor.CopyFrom(numpy_helper.from_array(rng.choice(forms), tensor.name))


def return_inner_value(rng, model, node):
    if all(port.name != node.output[0] for port in model.graph.output):
        model.graph.output.add(name=node.output[0])


CHANGES = [
    change_operator,
    change_order,
    change_input,
    change_attribute,
    change_constant,
    return_inner_value,
]


def patterns_of(family):
    """Models with their feeds. Most sizes are alike, so that a changed model often still runs."""
    if family == "attention":
        cubes = dict.fromkeys("qkvbm", (3, 3, 3, 3))
        feeds = {nodes: attention.feeds_for(nodes, **cubes) for nodes in attention.FORMS.values()}
        return [(attention.model_of(nodes, given), given) for nodes, given in feeds.items()]
    if family == "quantized":
        bodies = [body for body, _ in quantized.GRAPHS.values()]
        return [(quantized.model_of(body), quantized.FEEDS) for body in bodies]
    bodies = [plain.HALVES + plain.ROTATE, *(nodes for nodes, _ in plain.PATTERNS)]
    return [(plain.model_of(nodes), {"x": floats(2, 6, 6)}) for nodes in bodies]


def is_close(got, wanted, share):
    """Within a share of the largest number."""
    got, wanted = np.float64(got), np.float64(wanted)
    largest = np.abs(wanted[np.isfinite(wanted) & (np.abs(wanted) < 1e30)]).max(initial=0)
    return got.shape == wanted.shape and np.allclose(got, wanted, share, share * largest, True)


def steady_outputs(family, model, feeds):
    """None if the changes have made the model invalid, or so that rounding decides its results."""
    nudged = {
        name: x * (1 + 1e-6 * floats(*x.shape, seed=9)) if x.dtype == np.float32 else x
        for name, x in feeds.items()
    }
    try:
        expected, nearby = peer_outputs(model, feeds), peer_outputs(model, nudged)
        exact = quantized.independent_outputs(model) if family == "quantized" else expected
    except Exception:
        return None
    is_steady = all(is_close(*pair, 1e-5) for pair in zip(nearby, expected, strict=True))
    return exact if is_steady else None


@pytest.mark.parametrize("family", ["plain", "attention", "quantized"])
def test_changed_patterns_match_the_peer_with_the_passes_on_and_off(family):
    rng, patterns, checked = random.Random(family), patterns_of(family), 0
    for _ in range(500):
        original, feeds = rng.choice(patterns)
        model = onnx.ModelProto.FromString(original.SerializeToString())
        for change in rng.choices(CHANGES, k=rng.randint(1, 2)):
            change(rng, model, rng.choice(list(model.graph.node)))
        expected = steady_outputs(family, model, feeds)
        for optimize in ("true", "false") if expected is not None else ():
            options = weft.SessionOptions()
            options.add_session_config_entry("optimize", optimize)
            found = weft.InferenceSession(model.SerializeToString(), options).run(None, feeds)
            for got, wanted in zip(found, expected, strict=True):
                assert is_close(got, wanted, 2e-4), list(
                    map(onnx.printer.to_text, model.graph.node)
                )
        checked += expected is not None
    assert checked > 250
