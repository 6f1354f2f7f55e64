"""An attribute of the wrong kind is an error, and never quietly its default."""

import pytest

from support.cli import WeftError, run_model
from support.graphs import floats, parse


def run_nodes(nodes, optimize):
    model = parse(f"(float[2, 2] x) => (float[2, 2] y) {{ {nodes} }}", w=floats(2, 2))
    return run_model(model, {"x": floats(2, 2)}, "--set", f"optimize={optimize}")


@pytest.mark.parametrize("optimize", ["true", "false"])
@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = LeakyRelu<alpha = 2>(x)", '"alpha" is an integer, but must be a float'),
        ("y = Softmax<axis = 0.0>(x)", '"axis" is a float, but must be an integer'),
        ("y = Flatten<axis = [0]>(x)", '"axis" is a list of integers, but must be an integer'),
        ("y = Transpose<perm = [0.0, 1.0]>(x)", '"perm" is a list of floats'),
        ("folded = Elu<alpha = 2>(w)  y = Add(x, folded)", '"alpha" is an integer'),
        ("fused = Gemm<alpha = 2>(x, w)  y = Relu(fused)", '"alpha" is an integer'),
        ("s = Shape(x)  y = ConstantOfShape<value = 1.0>(s)", "a float, but must be a tensor"),
    ],
)
def test_an_attribute_of_another_kind_is_refused(nodes, message, optimize):
    with pytest.raises(WeftError, match=message):
        run_nodes(nodes, optimize)
