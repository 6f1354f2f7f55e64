"""What the CUDA operators promise besides their results: few launches, no waits, clean faults."""

import numpy as np
import pytest
from onnx import TensorProto, helper

import weft
from support import stand_in
from support.backends import CUDA, run_on
from support.cli import WeftError
from support.nodes import BFLOAT16, Nodes, declare, ints, make_model, single_node


def session_of(model, providers=("cuda",)):
    return weft.InferenceSession(model.SerializeToString(), providers=list(providers))


def second_run_counts(model, feeds):
    session = session_of(model)
    session.run(None, feeds)
    with stand_in.counting() as counts:
        session.run(None, feeds)
    return counts


def chain_of(dtype):
    """It reads inputs twice, and results long after they were made. Each step rounds to `dtype`."""
    nodes = Nodes("chain")
    shapes = {"x": [4, 5, 70], "row": [70], "column": [5, 1], "one": []}
    feeds = {name: nodes.random.normal(size=shape).astype(dtype) for name, shape in shapes.items()}
    steps = [
        ("Mul", np.multiply, ["x", "row"], "a"),
        ("Abs", np.abs, ["column"], "b"),
        ("Sub", np.subtract, ["one", "a"], "c"),
        ("Sqrt", np.sqrt, ["b"], "d"),
        ("Div", np.divide, ["c", "d"], "e"),
        ("Mul", np.multiply, ["e", "e"], "f"),
        ("Max", np.maximum, ["a", "f"], "g"),
        ("Add", np.add, ["g", "x"], "out"),
    ]
    values = dict(feeds)
    for _, function, inputs, output in steps:
        values[output] = function(*(values[name] for name in inputs))
    graph = helper.make_graph(
        [helper.make_node(op, inputs, [output]) for op, _, inputs, output in steps],
        "chain",
        [declare(name, array) for name, array in feeds.items()],
        [declare("out", values["out"])],
    )
    return make_model(graph, 20), feeds, values["out"]


each_float = pytest.mark.parametrize("dtype", ["float32", "float64", "float16", BFLOAT16], ids=str)


@each_float
def test_a_chain_rounds_as_its_nodes_would(dtype):
    model, feeds, wanted = chain_of(dtype)
    assert run_on(model, feeds, *CUDA)[0].tobytes() == wanted.tobytes()


@pytest.mark.stand_in
@each_float
def test_a_chain_is_one_launch(dtype):
    model, feeds, _ = chain_of(dtype)
    assert second_run_counts(model, feeds).launches == 1


X = np.arange(12, dtype=np.float32).reshape(3, 4)


@pytest.mark.stand_in
@pytest.mark.parametrize(
    ("op", "inputs", "sizes_read"),
    [
        ("Gather", [X, ints(2, 0)], 0),
        ("ScatterND", [X, ints(1), X[0]], 0),
        ("ReverseSequence", [X, ints(1, 2, 3, 0)], 0),
        ("TopK", [X, ints(2)], 0),
        ("CumSum", [X, ints(1)], 0),
        ("NonZero", [X], 1),
        ("Unique", [X], 1),
    ],
)
def test_only_a_late_size_crosses_to_the_host(op, inputs, sizes_read):
    counts = second_run_counts(*single_node(op, inputs, 20, 1))
    assert counts.copies_to_host == sizes_read + 1


@pytest.mark.parametrize("index", [3, -4, 2**40, -(2**63)])
@pytest.mark.parametrize(("op", "updates"), [("GatherND", []), ("ScatterND", [X[:2]])])
def test_a_bad_index_fails_its_run_and_no_other(op, updates, index):
    model, feeds = single_node(op, [X, ints(0, 1)[:, None], *updates], 20, 1)
    session = session_of(model)
    message = rf'"tested" \({op}\).* index {index} \(element 1 of .* axis 0 of size 3'
    with pytest.raises(weft.InvalidArgument, match=message):
        session.run(None, {**feeds, "in1": ints(0, index)[:, None]})
    np.testing.assert_array_equal(session.run(None, feeds)[0], X if updates else X[:2])


WORDS = np.array(["warp", "weft"], object)
E5M2 = helper.tensor_dtype_to_np_dtype(TensorProto.FLOAT8E5M2)


@pytest.mark.parametrize(
    ("reason", "op", "inputs", "wanted"),
    [
        ("strings stay on the host", "Gather", [WORDS, ints(1)], WORDS[1:]),
        ("of standard width", "CastLike", [X[:2].astype(E5M2), X], X[:2]),
    ],
)
def test_what_the_device_declines_goes_to_the_next_provider(reason, op, inputs, wanted):
    model, feeds = single_node(op, inputs, 20, 1)
    with pytest.raises(WeftError, match=reason):
        run_on(model, feeds, *CUDA)
    found = session_of(model, ["cuda", "cpu-blas"]).run(None, feeds)[0]
    np.testing.assert_array_equal(found, wanted)
