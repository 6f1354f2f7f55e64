"""A row's result depends neither on the thread count nor on the rows that share its batch."""

import numpy as np
import pytest

from support.backends import CUDA
from support.nodes import Nodes, ints


def large_nodes():
    """Each is big enough to be split between threads, at places that are no row's start."""
    nodes = Nodes("large")
    x = nodes.random.normal(size=(7, 61, 331)).astype(np.float32)
    exact = x.astype(np.float64)
    rows = nodes.integers([900], np.int64, 0, 60)
    columns = nodes.integers([7, 61, 40], np.int64, 0, 330)
    best = np.argsort(-x, 2, kind="stable")[..., :4]

    def close(values):
        return values.astype(np.float32), 1e-5, 1e-5

    nodes.add("Add", [x, x[:, :1]], x + x[:, :1])
    pairs = x.reshape(-1)[1:].reshape(-1, 2)
    nodes.add("Mul", [pairs, pairs[0]], pairs * pairs[0])
    nodes.add("Tanh", [x], *close(np.tanh(exact)))
    nodes.add("Where", [x > 0, x, x[0, 0, 0]], np.where(x > 0, x, x[0, 0, 0]))
    nodes.add("CastLike", [x, np.float16(0)], x.astype(np.float16))
    nodes.add("Transpose", [x], x.transpose(2, 0, 1), perm=[2, 0, 1])
    nodes.add("Concat", [x, x[..., :3]], np.concatenate([x, x[..., :3]], 2), axis=2)
    nodes.add("Gather", [x[0], rows], x[0][rows])
    nodes.add("GatherElements", [x, columns], np.take_along_axis(x, columns, 2), axis=2)
    nodes.add("TopK", [x, ints(4)], [np.take_along_axis(x, best, 2), best])
    nodes.add("CumSum", [x, ints(1)], *close(exact.cumsum(1)))
    for axes in ((0,), (1,), (2,), (0, 2)):
        nodes.add("ReduceMean", [x, ints(*axes)], *close(exact.mean(axes)), keepdims=0)
    return nodes


@pytest.mark.parametrize("threads", [2, 3])
def test_thread_count_changes_no_bit(threads):
    nodes = large_nodes()
    for one, many in zip(nodes.run("--threads", 1), nodes.check("--threads", threads), strict=True):
        assert one.tobytes() == many.tobytes()


def test_the_order_in_which_a_device_runs_its_blocks_changes_no_bit():
    nodes = large_nodes()
    for first, second in zip(nodes.run(*CUDA), nodes.check(*CUDA), strict=True):
        assert first.tobytes() == second.tobytes()


def test_batch_mates_change_no_bit():
    nodes = Nodes("batch mates")
    batch = nodes.random.uniform(0.1, 2, (300, 3, 37)).astype(np.float32)
    exponents = np.array([3, 0.5, 1.3], np.float32).reshape(1, 3, 1)
    for rows in (slice(None), slice(0, 1), slice(1, 2), slice(2, 3)):
        x = batch[:, rows]
        for op in ("ReduceSum", "ReduceL2", "ReduceLogSumExp"):
            nodes.add(op, [x, ints(0)], x)
            nodes.add(op, [x, ints(2)], x)
            nodes.add(op, [x, ints(0, 2)], x)
            nodes.add(op, [x[..., 0], ints(0)], x)
        nodes.add("Pow", [x, exponents[:, rows]], x)
        nodes.add("Pow", [x[..., 0], exponents[:, rows, 0]], x)
        nodes.add("Sigmoid", [x], x)

    results = nodes.run()
    count = len(results) // 4
    for i, together in enumerate(results[:count]):
        assert together.tobytes() == np.concatenate(results[count + i :: count], 1).tobytes(), i
