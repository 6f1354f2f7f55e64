"""Models at and past the limits of docs/limits.md, with little memory and a small stack."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support.cli import PROGRAM
from support.graphs import floats, parse
from support.memory import confined

X = floats(3)


@pytest.fixture
def run(tmp_path):
    """Runs a model whose inputs are `x` and a true `flag`, and gives its output or its error."""

    def run(model):
        stored = model if isinstance(model, bytes) else model.SerializeToString()
        (tmp_path / "model.onnx").write_bytes(stored)
        flags = ["--threads", 1, "--output-dir", tmp_path]
        for name, array in {"x": X, "flag": np.array(True)}.items():
            np.save(tmp_path / name, array)
            flags += ["--input", f"{name}={tmp_path / name}.npy"]
        result = confined(PROGRAM, "run", tmp_path / "model.onnx", *flags)
        assert result.returncode in (0, 1), result.stderr
        return result.stderr if result.returncode else np.load(tmp_path / "output_0.npy")

    return run


def model_of(nodes, *functions, **weights):
    header = '<domain: "test", opset_import: ["": 18, "test": 1]>'
    defined = "".join(header + function for function in functions)
    return parse(f"(float[3] x, bool flag) => (float[] y) {{ {nodes} }} {defined}", **weights)


# ---- Nesting ----


def nest(holder, depth):
    """Fills a graph or a function with Ifs, and gives the innermost graph, which must make `y`."""
    for _ in range(depth):
        node = holder.node.add(op_type="If", input=["flag"], output=["y"])
        other = node.attribute.add(name="else_branch", type=onnx.AttributeProto.GRAPH).g
        other.output.add(name="x")
        holder = node.attribute.add(name="then_branch", type=onnx.AttributeProto.GRAPH).g
        holder.output.add(name="y")
    return holder


def nested_ifs(depth):
    """Only the innermost graph reads the initializer."""
    model = model_of("", w=floats(3, seed=1))
    nest(model.graph, depth).node.add(op_type="Add", input=["x", "w"], output=["y"])
    return model


def nested_loops(depth):
    model = model_of("", one=np.int64(1))
    graph, carried = model.graph, "x"
    for level in range(depth):
        node = graph.node.add(op_type="Loop", input=["one", "", carried], output=["y"])
        graph = node.attribute.add(name="body", type=onnx.AttributeProto.GRAPH).g
        carried = f"carried{level}"
        graph.input.extend(onnx.ValueInfoProto(name=name) for name in ("i", "go", carried))
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in ("go", "y"))
    graph.node.add(op_type="Neg", input=[carried], output=["y"])
    return model


def nested_calls(depth, ifs=0):
    """Each function has that many Ifs around its call of the next."""
    model = model_of("y = test.F0(x, flag)", *(f"F{i} (x, flag) => (y) {{}}" for i in range(depth)))
    for index, function in enumerate(model.functions, 1):
        call = helper.make_node(f"F{index}", ["x", "flag"], ["y"], domain="test")
        last = helper.make_node("Neg", ["x"], ["y"])
        nest(function, ifs).node.append(call if index < depth else last)
    return model


def test_graphs_and_calls_nest_64_deep(run):
    np.testing.assert_array_equal(run(nested_ifs(64)), X + floats(3, seed=1))
    for model in (nested_loops(64), nested_calls(64), nested_calls(8, ifs=7)):
        np.testing.assert_array_equal(run(model), -X)


def test_deeper_nesting_is_refused(run):
    for model in (nested_ifs(65), nested_calls(65), nested_calls(30, ifs=60)):
        assert "nested more than 64 deep" in run(model)
    assert "nested too deeply: the limit is 200 messages" in run(nested_ifs(1000))


# ---- Rank and size ----


def test_a_tensor_has_up_to_12_axes(run):
    def reshaped(rank):
        return model_of("y = Reshape(x, shape)", shape=np.int64([1] * (rank - 1) + [3]))

    assert run(reshaped(12)).ndim == 12
    refusal = "has rank 13, but the limit is 12"
    assert refusal in run(reshaped(13)).split("(Reshape)")[1]
    assert refusal in run(model_of("y = Add(x, w)", w=np.ones([1] * 13, "f"))).split('"w"')[1]


@pytest.mark.parametrize(
    ("kind", "dims", "message"),
    [
        ("FLOAT", [2**40], "takes 1099511627776 numbers, but its float_data has 0"),
        ("BOOL", [2**20, 2**20], "takes 1099511627776 numbers, but its int32_data has 0"),
        ("STRING", [2**40], "takes 1099511627776 strings, but its string_data has 0"),
        ("FLOAT", [2**40, 2**40], "too large"),
    ],
)
def test_a_declared_size_takes_no_memory(run, kind, dims, message):
    model = model_of("y = Add(x, w)")
    model.graph.initializer.add(name="w", data_type=getattr(onnx.TensorProto, kind), dims=dims)
    assert message in run(model)


# ---- Nodes ----


def with_empty_fields(tag, count):
    """A model whose graph has that many empty messages, at two bytes each."""
    length = bytes(2 * count >> shift & 0x7F | (shift < 28) << 7 for shift in range(0, 35, 7))
    model = model_of("")
    model.ClearField("graph")
    return model.SerializeToString() + b"\x3a" + length + bytes([tag << 3 | 2, 0]) * count


def test_too_many_nodes_or_messages_are_refused(run):
    nodes, value_infos = 1, 13
    assert "it names no operator" in run(with_empty_fields(nodes, 500_000))
    assert "come to more than 500000 nodes" in run(with_empty_fields(nodes, 500_001))
    assert "more than 10000000 protobuf messages" in run(with_empty_fields(value_infos, 10**7))


def doubling(depth, last, first="y = test.F0(x)", attribute=""):
    """Calls the function whose nodes are `last` 2 ^ depth times."""
    calls = "F{0} <k> (a) => (c) {{ b = test.F{1}{2}(a)  c = test.F{1}{2}(b) }}"
    functions = [calls.format(level, level + 1, attribute) for level in range(depth)]
    return model_of(first, *functions, f"F{depth} <k> (a) => (c) {{ {last} }}")


def test_functions_that_double_each_other_are_refused(run):
    np.testing.assert_array_equal(run(doubling(12, "c = Relu(a)")), np.maximum(X, 0))
    assert "come to more than 500000 nodes" in run(doubling(18, "c = Relu(a)"))
    assert "come to more than" in run(doubling(60, "c = Relu(a)"))


def test_what_calls_copy_is_limited(run):
    many = f"[{', '.join(['0'] * 50_000)}]"
    tensor = doubling(16, "k = Constant<value = bool[1] {0}>()  c = Relu(a)")
    tensor.functions[-1].node[0].attribute[0].t.CopyFrom(
        numpy_helper.from_array(np.ones(10**6, "?"))
    )
    for model in (
        tensor,
        doubling(16, f"c = Relu<unread = {many}>(a)"),
        doubling(16, "c = Relu<k: ints = @k>(a)", f"y = test.F0<k = {many}>(x)", "<k: ints = @k>"),
        doubling(16, "c = Relu(a)", f"{'z' * 100_000} = test.F0(x)  y = Relu({'z' * 100_000})"),
    ):
        assert "the calls of functions come to more than 2" in run(model)


# ---- Folding ----


def test_constants_that_double_are_left_to_the_run(run):
    links = " ".join(f"c{i + 1} = Concat<axis = 0>(c{i}, c{i})" for i in range(40))
    branches = "then_branch = t () => (x) {}, else_branch = e () => (c40) { " + links + " }"
    model = model_of(f"y = If(flag) <{branches}>", c0=np.float32([1]))
    np.testing.assert_array_equal(run(model), X)


def test_many_large_results_are_left_to_the_run(run):
    """Each is small enough to fold, and together they are 2 GB."""
    nodes, count = ["y0 = Identity(x)"], 2000
    for i in range(count):
        nodes += [
            f"c{i} = ConstantOfShape<value = float[1] {{{i}}}>(size)",
            f"s{i} = Gather(c{i}, index)  y{i + 1} = Max(y{i}, s{i})",
        ]
    text = f"index = Cast<to = 7>(flag) {' '.join(nodes)} y = Identity(y{count})"
    np.testing.assert_array_equal(run(model_of(text, size=np.int64([250_000]))), [count - 1] * 3)


def test_copies_of_a_long_string_are_left_to_the_run(run):
    nodes = "many = Expand(long, size)  count = Size(many)  y = Cast<to = 1>(count)"
    assert run(model_of(nodes, long=np.array(["a" * 10**6], object), size=np.int64([9000]))) == 9000


def test_a_result_that_does_not_fit_is_an_error(run):
    """Under `ulimit` the allocation fails. Past all memory none is tried."""
    for size in (2**28, 2**45):
        error = run(model_of("y = ConstantOfShape(size)", size=np.int64([size])))
        assert "(ConstantOfShape): out of memory" in error
