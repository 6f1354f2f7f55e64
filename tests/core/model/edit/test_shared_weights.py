"""Loading keeps equal weights once, with no edit."""

import numpy as np
import pytest

from support.editing import save
from support.graphs import floats, parse
from support.memory import peak_bytes

SIDE = 1536
COPIES = 6

READERS = {
    "packed": "{out} = MatMul(x, {weight})",
    "plain": "{out} = Mul(x, {weight})",
}


def in_a_row(reader, weights):
    nodes = " ".join(reader.format(out=f"t{i}", weight=f"w{i}") for i in range(len(weights)))
    total = ", ".join(f"t{i}" for i in range(len(weights)))
    return parse(
        f"(float[{SIDE}] x, bool c) => (float[] y) {{ {nodes} y = Sum({total}) }}",
        **{f"w{i}": weight for i, weight in enumerate(weights)},
    )


def in_two_branches(reader, weights):
    """As a merged decoder would be, if each branch had kept its own copies."""
    model = parse(
        """(float x, bool c) => (float[] y) {
        y = If(c) <then_branch = t () => () {}, else_branch = e () => () {}>
    }"""
    )
    for branch, half in zip(
        model.graph.node[0].attribute, np.split(np.array(weights), 2), strict=True
    ):
        inner = in_a_row(reader, half).graph
        branch.g.node.extend(inner.node)
        branch.g.initializer.extend(inner.initializer)
        branch.g.output.extend(inner.output)
    model.graph.input[0].CopyFrom(inner.input[0])
    return model


@pytest.mark.parametrize("build", [in_a_row, in_two_branches])
@pytest.mark.parametrize("reader", READERS)
def test_copies_of_a_weight_take_no_memory(reader, build, tmp_path):
    weight = floats(SIDE, SIDE)
    np.save(tmp_path / "x.npy", floats(SIDE))
    np.save(tmp_path / "c.npy", True)
    inputs = [f"--input={name}={tmp_path}/{name}.npy" for name in "xc"]

    def peak(weights):
        path = save(build(READERS[reader], weights), tmp_path / "m.onnx")
        return peak_bytes("run", path, *inputs, "--output-dir", tmp_path)

    distinct = peak([weight + np.float32(i) for i in range(COPIES)])
    equal = peak([weight] * COPIES)
    assert distinct - equal > (COPIES - 2) * weight.nbytes
    (tmp_path / "m.onnx").unlink()
