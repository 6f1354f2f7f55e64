"""The work of loading grows as the number of nodes does. Valgrind counts the instructions."""

import itertools
import re
import subprocess

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from support.cli import BUILD_DIR, PROGRAM
from support.graphs import graphs_in, parse
from support.memory import confined

# The nodes of link number N, which lead from `a` to `b`. Names that end in N are its own.
LINKS = {
    "elementwise": "b = Sin(a)",
    "identities": "b = Identity(a)",
    "reshapes": "b = Reshape(a, shape)",
    "transposes": "b = Transpose(a)",
    "casts": "hN = Cast<to = 10>(a)  sN = Softmax(hN)  b = Cast<to = 1>(sN)",
    "constants": "cN = Constant<value_float = N.0>()  b = Add(a, cN)",
    "products": "pN = MatMul(a, w)  qN = Add(pN, one)  b = Relu(qN)",
    "fan-out": "sN = LeakyRelu<alpha = N.0>(x)  b = MatMul(a, sN)",
    "shapes": "sN = Shape(a)  b = Expand(a, sN)",
    "branches": """b = If(flag) <then_branch = t () => (float[] tN) { tN = Sin(a) },
                                else_branch = e () => (float[] eN) { eN = Cos(x) }>""",
    "loops": """b = Loop(trips, , a) <body = l (int64 iN, bool gN, float[] cN)
                    => (bool gN, float[] dN) { eN = Cos(x)  dN = Add(cN, eN) }>""",
    "rules": "b = ReduceLogSum(a)",
}
INPUTS = "float[2, 2] x, int64[2] shape, bool flag, int64 trips"
WEIGHTS = "<float[2, 2] w = {1, 2, 3, 4}, float[2] one = {1, 1}>"


def chain(link, count, first="x"):
    """From `first` to y."""
    names = [first, *(f"v{index}" for index in range(1, count)), "y"]
    form = re.sub(r"\b([ab])\b|(N)\b", r"{\1\2}", link.replace("{", "{{").replace("}", "}}"))
    return "\n".join(form.format(a=names[n], b=names[n + 1], N=n) for n in range(count))


def model(nodes, outputs="float[] y"):
    return parse(f"({INPUTS}) => ({outputs}) {WEIGHTS} {{ {nodes} }}")


def in_a_loop(count):
    nodes = chain("sN = LeakyRelu<alpha = N.0>(x)  b = Add(a, sN)", count, "c")
    body = f"l (int64 i, bool go, float[] c) => (bool go, float[] y) {{ {nodes} }}"
    return model(f"z = Loop(trips, , x) <body = {body}>", "float[] z")


def side_by_side(count, joined):
    names = [f"v{index}" for index in range(count)]
    nodes = "\n".join(f"{name} = LeakyRelu<alpha = {name[1:]}.0>(x)" for name in names)
    if joined:
        return model(f"{nodes} y = Concat<axis = 0>({', '.join(names)})")
    return model(nodes, ", ".join(f"float[] {name}" for name in names))


def far_apart(count):
    """Each pair of nodes that fuses has half of the graph between its two."""
    firsts = "\n".join(f"f{index} = LeakyRelu<alpha = {index}.0>(x)" for index in range(count))
    return model(firsts + chain("sN = Sin(fN)  b = MatMul(a, sN)", count))


def lookups(count):
    """In a table so large that a product with the same weights is looked for."""
    made = model(chain("iN = ArgMax(a)  b = Gather(table, iN)", count))
    made.graph.initializer.append(numpy_helper.from_array(np.ones((512, 512), "f"), "table"))
    return made


def calls(count):
    function = '<domain: "test", opset_import: ["": 18]> F (p) => (q) { q = Softmax(p) }'
    return parse(f"({INPUTS}) => (float[] y) {{ {chain('b = test.F(a)', count)} }} {function}")


GRAPHS = {name: lambda count, link=link: model(chain(link, count)) for name, link in LINKS.items()}
GRAPHS |= {
    "folded": lambda count: model(chain("b = Add(a, one)", count, "w")),
    "in a loop": in_a_loop,
    "far apart": far_apart,
    "lookups": lookups,
    "calls": calls,
    "fan-in": lambda count: side_by_side(count, joined=True),
    "outputs": lambda count: side_by_side(count, joined=False),
}
SIZES = (150, 300, 600)


def with_nodes(name, count):
    small, larger = (
        sum(len(each.node) for each in graphs_in(GRAPHS[name](n).graph)) for n in (2, 3)
    )
    scale = 5 if name == "far apart" else 1  # passing over a node costs few instructions
    return GRAPHS[name](scale * count // (larger - small))


@pytest.fixture(scope="module")
def instructions(tmp_path_factory):
    """Of opening each graph at each size. The first session also loads the provider."""
    folder = tmp_path_factory.mktemp("linear")
    cases = [("elementwise", 1), *itertools.product(GRAPHS, SIZES)]
    for index, (name, size) in enumerate(cases):
        (folder / str(index)).mkdir()
        onnx.save(with_nodes(name, size), folder / str(index) / "model.onnx")
        (folder / str(index) / "test_data_set_0").mkdir()
    command = [BUILD_DIR / "libtool", "--mode=execute", "valgrind", "-q", "--tool=callgrind"]
    command += ["--callgrind-out-file=counts", "--dump-after=weft_session_open"]
    command += ["--toggle-collect=weft_session_open", PROGRAM, "verify"]
    command += map(str, range(len(cases)))
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert result.stdout.count("it has 0 output files") == len(cases), result.stdout + result.stderr
    counts = [(folder / f"counts.{index + 1}").read_text() for index in range(len(cases))]
    totals = [int(re.search(r"^totals: (\d+)", text, re.MULTILINE)[1]) for text in counts]
    return dict(zip(cases, totals, strict=True))


@pytest.mark.parametrize("name", GRAPHS)
def test_twice_the_nodes_take_twice_the_instructions(name, instructions):
    """Differences leave out the fixed cost. Work that grows as the square would give 4."""
    first, second, third = (instructions[name, size] for size in SIZES)
    assert 1.9 < (third - second) / (second - first) < 2.1


def test_200000_nodes_run_on_a_small_stack(tmp_path):
    onnx.save(model(chain("b = Transpose(a)", 200_001)), tmp_path / "model.onnx")
    flags = ["--threads", 1, "--output-dir", tmp_path]
    x = np.float32([[1, 2], [3, 4]])
    for name, array in {"x": x, "shape": [2, 2], "flag": True, "trips": 1}.items():
        np.save(tmp_path / name, array)
        flags += ["--input", f"{name}={tmp_path / name}.npy"]
    result = confined(PROGRAM, "run", tmp_path / "model.onnx", *flags)
    assert result.returncode == 0, result.stderr
    np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy"), x.T)
