"""The node cases with other types, and with inputs and attributes that make no sense."""

import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support.cli import weft
from support.onnx_cases import NODE_CASES, data_sets, write_case

# Small, or too large for any memory: one in between could take minutes.
ODD_NUMBERS = [0, 0, 1, 1, -1, 2, 3, 7, -13, 2**45, 2**63 - 1, -(2**63)]
ODD_REALS = [0.0, -1.5, 0.5, 3.0, 1e30, np.nan, np.inf]
EACH = 4  # cases of an operator, at most


@pytest.fixture(scope="module")
def single_nodes():
    """The models of one node whose inputs and outputs are tensors, with those."""
    by_operator = {}
    for case in NODE_CASES:
        model = onnx.load(case / "model.onnx")
        ports = [*model.graph.input, *model.graph.output]
        if len(model.graph.node) == 1 and all(port.type.HasField("tensor_type") for port in ports):
            by_operator.setdefault(model.graph.node[0].op_type, []).append((model, case))
    rng = random.Random(0)
    chosen = [rng.sample(cases, min(EACH, len(cases))) for cases in by_operator.values()]
    return [(model, case, *next(data_sets(case))) for cases in chosen for model, case in cases]


def with_ports_for(model, feeds):
    """A copy whose inputs have the types of `feeds`, and which declares no shapes."""
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    for port in copy.graph.input:
        port.type.tensor_type.elem_type = helper.np_dtype_to_tensor_dtype(feeds[port.name].dtype)
        port.type.tensor_type.ClearField("shape")
    for port in copy.graph.output:
        port.ClearField("type")
    return copy


def schema_of(model):
    node = model.graph.node[0]
    (opset,) = (entry.version for entry in model.opset_import if entry.domain == node.domain)
    return onnx.defs.get_schema(node.op_type, opset, node.domain)


# ---- Other types ----

TYPES = ["double", "float16", "bfloat16", "int8", "uint8", "int16", "int32", "int64", "uint64"]

# What the standard allows and Weft refuses. docs/operators.md lists the same.
INTEGERS = {name for name in TYPES if "int" in name}
REFUSED = {"Col2Im": INTEGERS, "GridSample": INTEGERS, "PRelu": {"uint64"}}


def retyped(model, feeds):
    """With each other type that the standard allows in the place of input 0's float32."""
    if not feeds or next(iter(feeds.values())).dtype != np.float32:
        return
    schema, node = schema_of(model), model.graph.node[0]
    formal = [schema.inputs[min(i, len(schema.inputs) - 1)] for i in range(len(node.input))]
    pairs = zip(node.input, formal, strict=True)
    alike = {name for name, port in pairs if port.type_str == formal[0].type_str}
    for name in TYPES:
        if f"tensor({name})" in formal[0].types:
            dtype = helper.tensor_dtype_to_np_dtype(TensorProto.DataType.Value(name.upper()))
            with np.errstate(invalid="ignore", over="ignore"):
                yield (
                    name,
                    {key: x.astype(dtype) if key in alike else x for key, x in feeds.items()},
                )


def verdicts_of(cases):
    result = weft("verify", *cases)
    lines = result.stdout.splitlines()
    assert len(lines) == len(cases) + 1, f"after {lines[-1:]}: {result.stderr}"
    assert "ERROR: " not in result.stderr
    assert "runtime error" not in result.stderr
    return lines[:-1]


def never_given(count):
    """Outputs after which a run that ends says "expected complex64"."""
    return [np.zeros(1, np.complex64)] * count


def test_each_operator_takes_the_types_that_the_standard_allows(single_nodes, tmp_path):
    cases = []
    for model, case, feeds, outputs in single_nodes:
        op = model.graph.node[0].op_type
        for name, changed in retyped(model, feeds):
            if name not in REFUSED.get(op, ()):
                folder, copy = tmp_path / f"{case.name}-{name}", with_ports_for(model, changed)
                cases.append(write_case(folder, copy, changed, never_given(len(outputs))))
    assert len(cases) > 1500
    lines = verdicts_of(cases)
    refused = [line for line in lines if "expected complex64" not in line and "preview" not in line]
    assert not refused, "\n".join(refused)


# ---- Nonsense ----


def odd_array(rng, array):
    kind = rng.choice(["size", "size", "rank", "values", "values"])
    shape = list(array.shape)
    if kind == "rank" or not shape:
        at = rng.randint(0, len(shape))
        shape[at : at + rng.randrange(2)] = [1, 2][: rng.randrange(3)]
    elif kind == "size":
        shape[rng.randrange(len(shape))] = rng.choice([0, 0, 1, 2, 9])
    changed = np.resize(array, shape) if array.size else np.zeros(shape, array.dtype)
    if kind == "values" and changed.size and array.dtype.kind in "iuf":
        odd = rng.choice(ODD_REALS if array.dtype.kind == "f" else ODD_NUMBERS)
        with np.errstate(over="ignore"):
            number = np.array(odd).astype(array.dtype)
        changed.flat[rng.choice([slice(None), rng.randrange(changed.size)])] = number
    return changed if changed.dtype != object or array.size else array


def change_attribute(rng, model):
    node, known = model.graph.node[0], schema_of(model).attributes
    if not known:
        return
    name = rng.choice(sorted(known))
    old = [attribute for attribute in node.attribute if attribute.name == name]
    numbers = list(old[0].ints) if old and old[0].ints else [1] * rng.randint(1, 4)
    numbers[rng.randrange(len(numbers))] = rng.choice(ODD_NUMBERS)
    odd = {
        "INT": rng.choice(ODD_NUMBERS),
        "INTS": numbers,
        "FLOAT": rng.choice(ODD_REALS),
        "STRING": rng.choice(["", "odd", "SAME_UPPER", "max", "cubic", "...,..."]),
        "TENSOR": numpy_helper.from_array(np.float32(rng.choices(ODD_REALS, k=3))),
    }.get(known[name].type.name)
    for attribute in old:
        node.attribute.remove(attribute)
    if odd is not None and rng.random() < 0.9:
        node.attribute.append(helper.make_attribute(name, odd))


@pytest.mark.parametrize("seed", range(4))
def test_nonsense_gives_an_error_or_a_result(single_nodes, seed, tmp_path):
    rng = random.Random(seed)
    cases = []
    for model, case, given, outputs in single_nodes:
        for attempt in range(2):
            feeds, copy = dict(given), with_ports_for(model, given)
            for _ in range(rng.randint(1, 2)):
                if feeds and rng.random() < 0.65:
                    name = rng.choice(sorted(feeds))
                    feeds[name] = odd_array(rng, feeds[name])
                else:
                    change_attribute(rng, copy)
            folder = tmp_path / f"{case.name}-{attempt}"
            cases.append(write_case(folder, copy, feeds, never_given(len(outputs))))
    finished = sum("expected complex64" in line for line in verdicts_of(cases))
    assert 0.2 < finished / len(cases) < 0.8, "the changes are too harsh or too mild"
