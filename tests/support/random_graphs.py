"""Seeded random models: valid ones that tangle views, constants and control flow, and broken ones.

Every tensor that a graph offers to later nodes is a float32 square of one size, so that any
operator can read any of them.
"""

import random
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from support.graphs import graphs_in

OPSET = 18
MOST_DEPTH = 2


class Builder:
    """One graph. `squares` holds its own values and those of the graphs around it."""

    def __init__(self, rng: random.Random, size: int, squares: list[str], depth: int = 0) -> None:
        self.rng = rng
        self.size = size
        self.squares = list(squares)
        self.depth = depth
        self.counters: list[str] = []  # of the loops around it; each stays below `size`
        self.nodes: list[onnx.NodeProto] = []

    def name(self) -> str:
        return f"v{self.rng.getrandbits(48):x}"

    def emit_many(self, op: str, count: int, *inputs: str, **attributes: Any) -> list[str]:
        outputs = [self.name() for _ in range(count)]
        self.nodes.append(helper.make_node(op, inputs, outputs, **attributes))
        return outputs

    def emit(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.emit_many(op, 1, *inputs, **attributes)[0]

    def constant(self, elements: Any, dtype: type = np.int64) -> str:
        return self.emit("Constant", value=numpy_helper.from_array(np.array(elements, dtype)))

    def weights(self, *shape: int) -> str:
        """From few seeds, so that equal constants are common."""
        noise = np.random.default_rng(self.rng.randrange(3)).uniform(-1, 1, shape)
        return self.constant(noise / self.size**0.5, np.float32)

    def pick(self) -> str:
        return self.rng.choice(self.squares[-3:] if self.rng.random() < 0.5 else self.squares)

    def unary(self) -> list[str]:
        op = self.rng.choice(["Relu", "Neg", "Tanh", "Sigmoid", "Softmax", "Identity", "Dropout"])
        return [self.emit(op, self.pick())]

    def binary(self) -> list[str]:
        return [self.emit(self.rng.choice(["Add", "Sub", "Max"]), self.pick(), self.pick())]

    def gates(self) -> list[str]:
        """Elementwise nodes, some on a smaller shape. Offering an inner value cuts the chain."""
        axes = self.constant([self.rng.randrange(2)])
        line = self.emit("ReduceMax", self.pick(), axes, keepdims=0)
        gate = self.emit("Sigmoid", self.rng.choice([line, self.pick()]))
        rest = self.emit("Sub", self.constant(1, np.float32), gate)
        kept = self.emit("Mul", gate, self.pick())
        mixed = self.emit("Add", kept, self.emit("Mul", rest, self.emit("Tanh", self.pick())))
        return [kept, mixed][self.rng.randrange(2) :]

    def frame(self) -> list[str]:
        """A line that a loop around takes by its trip counter."""
        if not self.counters:
            return []
        counter = self.rng.choice(self.counters)
        line = self.emit("Gather", self.pick(), counter, axis=self.rng.randrange(-2, 2))
        return [self.emit("Sub", self.pick(), line)]

    def square_constant(self) -> list[str]:
        return [self.weights(self.size, self.size)]

    def layer(self) -> list[str]:
        """Its inner values may be offered too, which must stop a fusion."""
        matrix = self.rng.choice([self.weights(self.size, self.size), self.pick()])
        product = self.emit("MatMul", self.emit("Tanh", self.pick()), self.emit("Sin", matrix))
        biased = self.emit("Add", product, self.weights(self.size))
        return [product, biased, self.emit("Tanh", biased)][self.rng.randrange(3) :]

    def transpose(self) -> list[str]:
        return [self.emit("Transpose", self.pick(), perm=self.rng.choice([[0, 1], [1, 0]]))]

    def reverse(self) -> list[str]:
        lists = [-1], [-1000], [self.rng.randrange(2)], [-1]
        return [self.emit("Slice", self.pick(), *map(self.constant, lists))]

    def repeat_line(self) -> list[str]:
        start = self.rng.randrange(self.size)
        lists = [start], [start + 1], [self.rng.randrange(2)]
        line = self.emit("Slice", self.pick(), *map(self.constant, lists))
        return [self.emit("Expand", line, self.emit("Shape", self.pick()))]

    def reshape(self) -> list[str]:
        axes = self.constant([self.rng.randrange(3)])
        wide = self.emit("Unsqueeze", self.pick(), axes)
        if self.rng.random() < 0.5:
            return [self.emit("Squeeze", wide, axes)]
        return [self.emit("Reshape", wide, self.constant([self.size, -1]))]

    def join_and_split(self) -> list[str]:
        axis = self.rng.randrange(2)
        joined = self.emit("Concat", self.pick(), self.pick(), axis=axis)
        return self.emit_many("Split", 2, joined, axis=axis, num_outputs=2)

    def through_sequence(self) -> list[str]:
        axis = self.rng.randrange(2)
        lines = self.emit("SplitToSequence", self.pick(), axis=axis, keepdims=0)
        joined = self.emit("ConcatFromSequence", lines, axis=1 - axis, new_axis=1)
        pair = self.emit("SequenceConstruct", self.pick(), joined)
        longer = self.emit(
            "SequenceInsert", pair, self.pick(), self.constant(self.rng.randrange(3))
        )
        shorter = self.emit("SequenceErase", longer, self.constant(self.rng.randrange(3)))
        return [self.emit("SequenceAt", shorter, self.constant(self.rng.randrange(2)))]

    def through_optional(self) -> list[str]:
        return [self.emit("OptionalGetElement", self.emit("Optional", self.pick()))]

    def branch(self) -> list[str]:
        count = self.rng.randint(1, 2)
        condition = self.rng.choice(["flag", self.emit("Not", "flag"), self.constant(1, np.bool_)])
        yes, no = (self.inner([]).finish([], [], count) for _ in range(2))
        return self.emit_many("If", count, condition, then_branch=yes, else_branch=no)

    def loop(self) -> list[str]:
        """The body carries some squares, and gives one more as a scan output."""
        trip, going, *carried = (self.name() for _ in range(self.rng.randint(3, 4)))
        inner = self.inner(carried)
        inner.counters.append(trip)
        inputs = [declare(trip, TensorProto.INT64, []), declare(going, TensorProto.BOOL, [])]
        inputs += map(self.declare_square, carried)
        goes_on = declare(inner.emit("Identity", going), TensorProto.BOOL, [])
        same = carried[: self.rng.randrange(2)]
        passed = [self.declare_square(inner.emit("Identity", name)) for name in same]
        body = inner.finish(inputs, [goes_on, *passed], len(carried) + 1 - len(same))
        trips = self.rng.choice([0, 1, min(3, self.size)])
        limits = self.constant(trips), self.constant(1, np.bool_)
        initial = [self.pick() for _ in carried]
        *final, scan = self.emit_many("Loop", len(carried) + 1, *limits, *initial, body=body)
        return [*final, self.emit("ReduceSum", scan, self.constant([0]), keepdims=0)]

    def scan(self) -> list[str]:
        """Over three squares, along any axis and in either direction."""
        state, frame = self.name(), self.name()
        inputs = [self.declare_square(state), self.declare_square(frame)]
        body = self.inner([state, frame]).finish(inputs, [], 2)
        axes = [self.rng.randrange(-3, 3) for _ in range(2)]
        parts = [self.emit("Unsqueeze", self.pick(), self.constant(axes[:1])) for _ in range(3)]
        final, frames = self.emit_many(
            "Scan",
            2,
            self.pick(),
            self.emit("Concat", *parts, axis=axes[0]),
            body=body,
            num_scan_inputs=1,
            scan_input_axes=axes[:1],
            scan_output_axes=axes[1:],
            scan_input_directions=[self.rng.randrange(2)],
            scan_output_directions=[self.rng.randrange(2)],
        )
        return [final, self.emit("Gather", frames, self.constant(0), axis=axes[1])]

    def inner(self, inputs: list[str]) -> "Builder":
        builder = Builder(self.rng, self.size, self.squares + inputs, self.depth + 1)
        builder.counters = list(self.counters)
        return builder

    def declare_square(self, name: str) -> onnx.ValueInfoProto:
        return declare(name, TensorProto.FLOAT, [self.size, self.size])

    def finish(
        self, inputs: list[onnx.ValueInfoProto], outputs: list[onnx.ValueInfoProto], count: int
    ) -> onnx.GraphProto:
        """Adds random nodes, and `count` squares after the given outputs."""
        makers = [self.unary, self.binary, self.square_constant, self.layer, self.transpose]
        makers += [self.reverse, self.repeat_line, self.reshape, self.join_and_split]
        makers += [self.through_sequence, self.through_optional, self.gates, self.frame]
        makers += [self.branch, self.loop, self.scan] if self.depth < MOST_DEPTH else []
        for _ in range(self.rng.randint(0, 4) if self.depth > 0 else 12):
            self.squares += self.rng.choice(makers)()
        squares = [self.declare_square(self.emit("Identity", self.pick())) for _ in range(count)]
        return helper.make_graph(self.nodes, self.name(), inputs, outputs + squares)


def declare(name: str, element_type: int, shape: list[int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, element_type, shape)


def random_model(rng: random.Random) -> tuple[onnx.ModelProto, dict[str, np.ndarray]]:
    """A valid model and its inputs. The sizes lie on both sides of what counts as small."""
    size = rng.choice([2, 5, 33])
    builder = Builder(rng, size, ["x"])
    inputs = [builder.declare_square("x"), declare("flag", TensorProto.BOOL, [])]
    graph = builder.finish(inputs, [], 3)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", OPSET)])
    square = np.random.default_rng(size).normal(size=(size, size)).astype(np.float32)
    return model, {"x": square, "flag": np.array(rng.random() < 0.5)}


# ---- Breaking a model ----

ODD_NUMBERS = [0, 1, -1, 2, 3, 7, 9, 13, -13, 2**31, 2**63 - 1, -(2**63)]
ODD_TYPES = [np.float32, np.float64, np.float16, np.int64, np.int32, np.uint8, np.bool_]
SCHEMAS = {s.name: s for s in onnx.defs.get_all_schemas() if s.domain == ""}
OPERATORS = sorted(SCHEMAS)


def odd_tensor(rng: random.Random) -> onnx.TensorProto:
    shape = [rng.randrange(4) for _ in range(rng.randrange(4))]
    numbers = rng.choices(ODD_NUMBERS, k=int(np.prod(shape)))
    with np.errstate(over="ignore"):
        return numpy_helper.from_array(np.reshape(numbers, shape).astype(rng.choice(ODD_TYPES)))


def change_names(rng: random.Random, names: Any, choices: list[str]) -> None:
    """Drops, replaces or adds one."""
    start = rng.randint(0, len(names))
    kept = list(names)
    kept[start : start + rng.randrange(2)] = rng.choices(choices, k=rng.randrange(2))
    names[:] = kept


def change_attribute(rng: random.Random, node: onnx.NodeProto) -> None:
    name = rng.choice(sorted(SCHEMAS[node.op_type].attributes) or ["axis"])
    kept = [attribute for attribute in node.attribute if attribute.name != name]
    numbers = rng.choices(ODD_NUMBERS, k=rng.randint(1, 4))
    value = rng.choice([numbers[0], numbers[0], numbers, 0.5, "odd", odd_tensor(rng), None])
    del node.attribute[:]
    node.attribute.extend(kept if value is None else [*kept, helper.make_attribute(name, value)])


def mutate(rng: random.Random, model: onnx.ModelProto) -> None:
    """Makes one change after which the model still parses, but is seldom valid."""
    graph = rng.choice([graph for graph in graphs_in(model.graph) if graph.node])
    position = rng.randrange(len(graph.node))
    node = graph.node[position]
    earlier = ["", "x", "flag", *(name for other in graph.node[:position] for name in other.output)]
    ports = rng.choice([graph.input, graph.output])
    kind = rng.choice(["input", "input", "output", "attribute", "operator", "port", "opset"])
    if node.op_type == "Constant":
        node.attribute[0].t.CopyFrom(odd_tensor(rng))
    elif kind == "input":
        change_names(rng, node.input, earlier)
    elif kind == "output":
        change_names(rng, node.output, ["", f"extra{position}"])
    elif kind == "attribute":
        change_attribute(rng, node)
    elif kind == "operator":
        node.op_type = rng.choice([op for op in OPERATORS if op != "Constant"])
    elif kind == "opset":
        model.opset_import[0].version = rng.randint(7, 24)
    elif ports and rng.random() < 0.5:
        del ports[rng.randrange(len(ports))]
    else:
        ports.append(declare(rng.choice(earlier), rng.randrange(20), []))
