"""Many small cases as one model, so that a single `weft run` covers them all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support.backends import CUDA, CUDA_BACKENDS, run_on

# Every way in which cpu-blas can compute a float32 product.
CONFIGURATIONS = [
    pytest.param(("--set", f"cpu-blas.{setting}", "--threads", threads), id=f"{setting},{threads}")
    for setting in ("isa=auto", "isa=portable", "gemm=openblas")
    for threads in (1, 3)
]
TIERS = [
    pytest.param(("--set", f"cpu-blas.isa={isa}"), id=isa) for isa in ("avx512", "avx2", "portable")
]
each_configuration = pytest.mark.parametrize("flags", CONFIGURATIONS)
each_tier = pytest.mark.parametrize("flags", TIERS)
each_configuration_and_cuda = pytest.mark.parametrize("flags", CONFIGURATIONS + CUDA_BACKENDS)
each_tier_and_cuda = pytest.mark.parametrize("flags", TIERS + CUDA_BACKENDS)
each_half_type = pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])


@dataclass
class Constant:
    """An input that is an initializer."""

    array: np.ndarray


@dataclass
class View:
    """An input that reaches the node with other strides: transposed, and its last axis reversed."""

    array: np.ndarray
    order: Sequence[int]
    reverse: bool = False


Input = np.ndarray | Constant | View | None


def array_of(given: Input) -> Any:
    return given.array if isinstance(given, Constant | View) else given


@dataclass
class Case:
    """One node. `outputs` says which of them it has."""

    op: str
    inputs: Sequence[Input]
    attributes: dict[str, Any] = field(default_factory=dict)
    outputs: Sequence[bool] = (True,)
    domain: str = ""

    def __str__(self) -> str:
        inputs = [f"{type(x).__name__}{np.shape(array_of(x))}" for x in self.inputs]
        return f"{self.op}({', '.join(inputs)}) {self.attributes}"


def add_input(graph: onnx.GraphProto, feeds: dict[str, Any], name: str, given: Input) -> str:
    if given is None:
        return ""
    if isinstance(given, Constant):
        graph.initializer.append(numpy_helper.from_array(given.array, name))
    elif isinstance(given, View):
        stored = np.transpose(given.array, np.argsort(given.order))
        source = add_input(
            graph, feeds, f"{name}.stored", np.flip(stored, -1) if given.reverse else stored
        )
        if given.reverse:
            limits = [
                add_input(graph, feeds, f"{name}.limit{i}", Constant(np.array([value])))
                for i, value in enumerate((-1, -(2**62), -1, -1))
            ]
            graph.node.append(helper.make_node("Slice", [source, *limits], [f"{name}.flipped"]))
            source = f"{name}.flipped"
        graph.node.append(helper.make_node("Transpose", [source], [name], perm=list(given.order)))
    else:
        kind = helper.np_dtype_to_tensor_dtype(given.dtype)
        graph.input.append(helper.make_tensor_value_info(name, kind, given.shape))
        feeds[name] = given
    return name


def build(cases: Sequence[Case], opset: int = 20) -> tuple[onnx.ModelProto, dict[str, Any]]:
    graph = onnx.GraphProto(name="cases")
    feeds: dict[str, Any] = {}
    for n, case in enumerate(cases):
        inputs = [add_input(graph, feeds, f"in{n}.{i}", x) for i, x in enumerate(case.inputs)]
        outputs = [f"out{n}.{i}" if wanted else "" for i, wanted in enumerate(case.outputs)]
        graph.node.append(
            helper.make_node(case.op, inputs, outputs, domain=case.domain, **case.attributes)
        )
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs if name)
    domains = sorted({"weft", *(case.domain for case in cases if case.domain)})
    imports = [helper.make_opsetid("", opset), *(helper.make_opsetid(name, 1) for name in domains)]
    return helper.make_model(graph, opset_imports=imports, ir_version=9), feeds


def run_cases(cases: Sequence[Case], *flags: object, opset: int = 20) -> list[list[np.ndarray]]:
    """The outputs of each case."""
    if flags[:-2] == CUDA and flags[-2] == "--threads":
        flags = CUDA  # it has no use for threads
    results = iter(run_on(*build(cases, opset), *flags))
    return [[next(results) for wanted in case.outputs if wanted] for case in cases]


def assert_cases(
    checks: Sequence[tuple[Case, Sequence[np.ndarray]]],
    *flags: object,
    tolerance: float = 0,
    opset: int = 20,
) -> None:
    """Each case gives the arrays beside it, in shape and type too."""
    results = run_cases([case for case, _ in checks], *flags, opset=opset)
    for (case, expected), found in zip(checks, results, strict=True):
        for got, wanted in zip(found, expected, strict=True):
            np.testing.assert_allclose(
                got, wanted, rtol=tolerance, atol=tolerance, strict=True, err_msg=str(case)
            )


def assert_rounded_once(
    checks: Sequence[tuple[Case, Sequence[np.ndarray]]], *flags: object, opset: int = 20
) -> None:
    """Cases on 16-bit floats give their wider answers, but for float32's error and one rounding."""
    results = run_cases([case for case, _ in checks], *flags, opset=opset)
    for (case, expected), found in zip(checks, results, strict=True):
        for got, wanted in zip(found, expected, strict=True):
            assert (got.dtype, got.shape) == (array_of(case.inputs[0]).dtype, wanted.shape)
            rounding = float(ml_dtypes.finfo(got.dtype).eps) / 2
            np.testing.assert_allclose(
                got.astype(np.float64), wanted, rtol=rounding, atol=1e-5, err_msg=str(case)
            )


def small_integers(random: np.random.Generator, shape: Sequence[int], dtype: Any) -> np.ndarray:
    """Values whose products and sums are exact in every type."""
    return np.asarray(random.integers(-3, 4, shape)).astype(dtype)


def any_form(random: np.random.Generator, array: np.ndarray, *, constant: bool = True) -> Input:
    """The array as a plain input, a strided view or, if allowed, a constant."""
    form = random.integers(3 if constant else 2)
    if form == 1 and array.ndim > 0:
        return View(array, random.permutation(array.ndim).tolist(), random.random() < 0.3)
    return Constant(array) if form == 2 else array
