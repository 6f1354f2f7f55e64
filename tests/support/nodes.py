"""Checks many single nodes in one model, so that a test costs one run of `weft`."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from support.backends import run_on
from support.cli import WeftError

BFLOAT16 = helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)
FLOATS = [np.dtype(name) for name in ("float32", "float64", "float16")]
SIGNED = [np.dtype(name) for name in ("int64", "int32", "int16", "int8")]
UNSIGNED = [np.dtype(name) for name in ("uint64", "uint32", "uint16", "uint8")]
NUMBERS = FLOATS + SIGNED + UNSIGNED
REALS = [*NUMBERS, np.dtype(bool)]
ONE_OF_EACH_SIZE = [
    np.dtype(name) for name in ("bool", "float16", "float32", "int64", "complex128")
]

OTHER_OPSETS = {"com.microsoft": 1, "ai.onnx.ml": 5}

Inputs = Sequence[Any]  # arrays, or None for an input that is left out


def ints(*values: int) -> np.ndarray:
    return np.array(values, dtype=np.int64)


def declare(name: str, array: np.ndarray) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), None)


def make_model(graph: onnx.GraphProto, opset: int) -> onnx.ModelProto:
    domains = {"": opset} | {
        node.domain: OTHER_OPSETS[node.domain] for node in graph.node if node.domain
    }
    imports = [helper.make_opsetid(*entry) for entry in domains.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=10)


def single_node(
    op: str, inputs: Inputs, opset: int, outputs: int, **attributes: Any
) -> tuple[onnx.ModelProto, dict[str, np.ndarray]]:
    names = ["" if array is None else f"in{i}" for i, array in enumerate(inputs)]
    feeds = {name: np.asarray(array) for name, array in zip(names, inputs, strict=True) if name}
    results = [f"out{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, results, name="tested", **attributes)],
        "single",
        [declare(name, array) for name, array in feeds.items()],
        [helper.make_empty_tensor_value_info(name) for name in results],
    )
    return make_model(graph, opset), feeds


def assert_refused(
    message: str,
    op: str,
    inputs: Inputs,
    opset: int = 20,
    outputs: int = 1,
    flags: Sequence[object] = (),
    **attributes: Any,
) -> None:
    """The node must fail cleanly, with an error that names its operator and holds `message`."""
    with pytest.raises(WeftError) as caught:
        run_on(*single_node(op, inputs, opset, outputs, **attributes), *flags)
    assert op in str(caught.value)
    assert message in str(caught.value)


class Nodes:
    """
    Nodes with their expected outputs. Each input reaches its node by a route picked at random:
    directly, as a view with some other strides, or as a temporary that the node may overwrite.
    """

    def __init__(self, seed: str, opset: int = 20) -> None:
        self.random = np.random.default_rng(zlib.crc32(seed.encode()))
        self.opset = opset
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.feeds: dict[str, np.ndarray] = {}
        self.expected: dict[str, tuple[np.ndarray, float, float, str]] = {}

    def pick(self, choices: Sequence[Any]) -> Any:
        return choices[int(self.random.integers(len(choices)))]

    def shape(self, lowest_rank: int = 0, highest_rank: int = 4, empty: bool = True) -> list[int]:
        rank = self.random.integers(lowest_rank, highest_rank + 1)
        dims = [self.pick([1, 1, 2, 3, 4, 5, 8]) for _ in range(rank)]
        if dims and self.random.random() < 0.3:
            dims[self.random.integers(rank)] = self.pick([17, 33, 70, 300])
        if dims and empty and self.random.random() < 0.1:
            dims[self.random.integers(rank)] = 0
        return dims

    def axis(self, rank: int) -> int:
        return int(self.random.integers(-rank if self.opset >= 11 else 0, rank))

    def broadcastable(self, shape: Sequence[int]) -> list[int]:
        if self.random.random() < 0.4:
            return list(shape)
        tail = shape[int(self.random.integers(len(shape) + 1)) :]
        return [self.pick([size, size, 1]) for size in tail]

    def integers(
        self, shape: Sequence[int], dtype: Any, low: int = -9, high: int = 9
    ) -> np.ndarray:
        """Small whole numbers, on which floating-point sums are exact and ties are common."""
        if dtype == np.dtype(bool):
            return np.asarray(self.random.random(shape) < 0.5)
        low = max(low, 0) if np.dtype(dtype).kind == "u" else low
        values = np.asarray(self.random.integers(low, high + 1, shape)).astype(dtype)
        return np.asarray(values * (1 + 2j)) if values.dtype.kind == "c" else values

    def values(self, shape: Sequence[int], dtype: Any) -> np.ndarray:
        """Numbers from all over the type, with its special cases among them."""
        dtype = np.dtype(dtype)
        special: list[float]
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            plain = np.asarray(self.random.integers(limits.min, limits.max, shape, dtype, True))
            special = [limits.min, limits.max, 0, 1, 2, 7, *([-1, -3] if limits.min else [])]
            share = 0.5
        elif dtype.kind == "f":
            plain = np.asarray(self.random.normal(0, 3, shape)).astype(dtype)
            special = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, np.inf, -np.inf, np.nan]
            share = 0.1
        else:
            return self.integers(shape, dtype)
        chosen = self.random.choice(np.array(special, dtype), shape)
        return np.where(self.random.random(shape) < share, chosen, plain)

    def add(
        self,
        op: str,
        inputs: Inputs,
        expected: Any,
        rtol: float = 0,
        atol: float = 0,
        **attributes: Any,
    ) -> None:
        """`expected` is an array, or a list with None for each output that is left out."""
        arrays = [None if array is None else np.asarray(array) for array in inputs]
        label = (
            f"{op} {attributes} of {[None if a is None else (a.dtype, a.shape) for a in arrays]}"
        )
        names = ["" if array is None else self._route(array) for array in arrays]
        outputs = []
        for array in expected if isinstance(expected, list) else [expected]:
            outputs.append("" if array is None else f"out{len(self.expected)}")
            if array is not None:
                self.expected[outputs[-1]] = (np.asarray(array), rtol, atol, label)
        self.nodes.append(helper.make_node(op, names, outputs, **attributes))

    def add_like_onnxruntime(
        self,
        op: str,
        inputs: Inputs,
        rtol: float = 0,
        atol: float = 0,
        outputs: int = 1,
        **attributes: Any,
    ) -> None:
        model, feeds = single_node(op, inputs, self.opset, outputs, **attributes)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        self.add(op, inputs, session.run(None, feeds), rtol, atol, **attributes)

    def add_like_reference(
        self,
        op: str,
        inputs: Inputs,
        rtol: float = 0,
        atol: float = 0,
        outputs: int = 1,
        **attributes: Any,
    ) -> None:
        model, feeds = single_node(op, inputs, self.opset, outputs, **attributes)
        copies = {name: array.copy() for name, array in feeds.items()}
        expected: Any = ReferenceEvaluator(model).run(None, copies)
        self.add(op, inputs, list(expected), rtol, atol, **attributes)

    def normal(self, *shape: int, dtype: Any = np.float32) -> np.ndarray:
        return np.asarray(self.random.normal(size=shape)).astype(dtype)

    def sizes(self, count: int, lowest: int, highest: int) -> list[int]:
        return [int(size) for size in self.random.integers(lowest, highest + 1, count)]

    def check_with_and_without_passes(self, *flags: object) -> None:
        for optimize in ("true", "false"):
            self.check("--set", f"optimize={optimize}", *flags)

    def run(self, *flags: object) -> list[np.ndarray]:
        graph = helper.make_graph(
            self.nodes,
            "nodes",
            [declare(name, array) for name, array in self.feeds.items()],
            [declare(name, case[0]) for name, case in self.expected.items()],
            self.constants,
        )
        return run_on(make_model(graph, self.opset), self.feeds, *flags)

    def check(self, *flags: object) -> list[np.ndarray]:
        results = self.run(*flags)
        assert results
        for got, (wanted, rtol, atol, label) in zip(results, self.expected.values(), strict=True):
            assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), label
            if got.dtype.kind in "iubcO":
                np.testing.assert_array_equal(got, wanted, label)
            else:
                with np.errstate(invalid="ignore"):
                    pair = got.astype(np.float64), wanted.astype(np.float64)
                np.testing.assert_allclose(*pair, rtol, atol, err_msg=label)
        return results

    def _feed(self, array: np.ndarray) -> str:
        name = f"in{len(self.feeds)}"
        self.feeds[name] = array
        return name

    def _apply(self, op: str, source: str, *lists: Sequence[int], **attributes: Any) -> str:
        result = f"inner{len(self.nodes)}"
        names = [f"{result}_{i}" for i in range(len(lists))]
        for name, values in zip(names, lists, strict=True):
            self.constants.append(numpy_helper.from_array(ints(*values), name))
        self.nodes.append(helper.make_node(op, [source, *names], [result], **attributes))
        return result

    def _route(self, array: np.ndarray) -> str:
        route = self.pick(["direct", "direct", "temporary", "transposed", "sliced"])
        if array.ndim == 0 or array.size == 0 or route == "direct":
            return self._feed(array)
        if 0 in array.strides and self.opset >= 8:
            corner = tuple(slice(None) if stride else slice(1) for stride in array.strides)
            return self._apply("Expand", self._feed(array[corner]), array.shape)
        if route == "temporary":
            return self._apply("Tile", self._feed(array), [1] * array.ndim)
        if route == "transposed" or self.opset < 10:
            order = self.random.permutation(array.ndim)
            source = self._feed(array.transpose(order))
            return self._apply("Transpose", source, perm=np.argsort(order).tolist())
        axis = int(self.random.integers(array.ndim))
        step = self.pick([2, -1, -2])
        spread = np.repeat(array if step > 0 else np.flip(array, axis), abs(step), axis)
        start, end = (0, 2**62) if step > 0 else (-1, -(2**62))
        return self._apply("Slice", self._feed(spread), [start], [end], [axis], [step])
