"""Each place where an operator allocates fails once, and the next try gives the usual result."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from support.cli import run_check
from support.onnx_cases import NODE_CASES, data_sets, write_case

# What Weft does not run, and what gives another result each time.
LEFT_OUT = {"Adagrad", "Adam", "Momentum", "ImageDecoder", "Bernoulli", "RandomUniformLike"}
EACH = 3  # cases of an operator, at most


def with_weights(case, model, folder):
    """All inputs but the first become constants, so that kernels pack them."""
    feeds, _ = next(data_sets(case))
    for port in model.graph.input[1:]:
        model.graph.initializer.append(numpy_helper.from_array(feeds.pop(port.name), port.name))
    del model.graph.input[1:]
    return write_case(folder / case.name, model, feeds, [])


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("starved")
    by_operator = {}
    for case in NODE_CASES:
        model = onnx.load(case / "model.onnx")
        operators = {node.op_type for node in model.graph.node}
        if "expanded" not in case.name and not operators & LEFT_OUT:
            by_operator.setdefault(frozenset(operators), []).append((case, model))
    chosen = []
    for alike in by_operator.values():
        for at in np.unique(np.linspace(0, len(alike) - 1, EACH).astype(int)):
            case, model = alike[at]
            chosen.append(case)
            ports = model.graph.input
            if len(ports) > 1 and all(port.type.HasField("tensor_type") for port in ports):
                chosen.append(with_weights(case, model, folder))
    assert len(chosen) > 500
    return chosen


def test_any_allocation_of_an_operator_may_fail(cases):
    run_check("tests/core/runtime/starve_cases", *cases)
