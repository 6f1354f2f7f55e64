"""The node cases that ship in the onnx package, and the page that says which operators run."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from support.backends import CUDA
from support.cli import SOURCE_DIR, run_model, weft
from support.graphs import graphs_in

CASES = sorted((Path(onnx.__file__).parent / "backend/test/data/node").glob("test_*"))
PAGE = (SOURCE_DIR / "docs/operators.md").read_text(encoding="utf-8")

# Cases that are refused although Weft has their operators, by a part of the reason given.
REFUSED = {
    "training": [
        "test_batchnorm_epsilon_training_mode",
        "test_batchnorm_example_training_mode",
        "test_training_dropout",
        "test_training_dropout_default",
        "test_training_dropout_zero_ratio",
    ],
    "mask": [
        "test_dropout_default_mask",
        "test_dropout_default_mask_ratio",
        "test_training_dropout_default_mask",
        "test_training_dropout_mask",
        "test_training_dropout_zero_ratio_mask",
    ],
    "the oldest supported is 7": ["test_not_2d", "test_not_3d", "test_not_4d"],
}

# Their expected results wrap around, where the standard says that they saturate.
MISTAKEN = {f"test_qlinearmatmul_{rank}D_int8_float{bits}" for rank in (2, 3) for bits in (16, 32)}


def documented(heading: str) -> set[str]:
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return set(" ".join(cells).replace("`", "").split())


def is_claimed(case: Path, operators: set[str]) -> bool:
    graphs = graphs_in(onnx.load(case / "model.onnx").graph)
    return all(node.op_type in operators for graph in graphs for node in graph.node)


def verify(*flags: str) -> dict[str, tuple[str, str]]:
    """For each case: pass, fail or unsupported, and the reason."""
    result = weft("verify", *flags, *CASES)
    assert result.returncode == 1, result.stderr
    lines = re.findall(r"^(pass|fail|unsupported) .*?/node/(\w+)(.*)$", result.stdout, re.MULTILINE)
    assert [name for _, name, _ in lines] == [case.name for case in CASES], result.stderr
    return {name: (verdict, reason) for verdict, name, reason in lines}


@pytest.fixture(scope="module")
def verdicts() -> dict[str, tuple[str, str]]:
    return verify()


def test_no_case_gives_a_wrong_answer(verdicts):
    failures = {name: why for name, (verdict, why) in verdicts.items() if verdict == "fail"}
    assert failures.keys() == MISTAKEN, failures


@pytest.mark.parametrize("name", sorted(MISTAKEN))
def test_mistaken_cases_differ_only_where_the_result_saturates(name):
    folder = CASES[0].with_name(name)
    model = onnx.load(folder / "model.onnx")
    *inputs, stored = (
        onnx.numpy_helper.to_array(onnx.load_tensor(path))
        for path in sorted(folder.glob("test_data_set_0/*.pb"))
    )
    a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero = (np.float64(x) for x in inputs)
    exact = np.rint((a - a_zero) @ (b - b_zero) * a_scale * b_scale / y_scale) + y_zero
    (got,) = run_model(
        model, {port.name: x for port, x in zip(model.graph.input, inputs, strict=True)}
    )
    np.testing.assert_array_equal(got, np.where(exact < -128, -128, stored))


def test_exactly_the_cases_with_documented_operators_pass(verdicts):
    operators = documented("The core") | documented("cpu-blas")
    claimed = {case.name for case in CASES if is_claimed(case, operators)}
    excused = MISTAKEN.union(*REFUSED.values())
    assert {
        name for name, (verdict, _) in verdicts.items() if verdict == "pass"
    } == claimed - excused


def test_listed_cases_are_refused_for_the_listed_reason(verdicts):
    for reason, names in REFUSED.items():
        for name in names:
            assert reason in verdicts[name][1].replace(name, ""), name


def test_the_page_gives_the_number_of_cases_that_pass(verdicts):
    """The page's figure is also the floor: the number cannot shrink unnoticed."""
    passed = sum(verdict == "pass" for verdict, _ in verdicts.values())
    assert f"Of the {len(CASES):,} node cases in `onnx` 1.21, {passed:,} pass" in PAGE


def test_cuda_passes_what_cpu_blas_does_but_for_the_types_that_it_lacks(verdicts):
    on_cuda = verify(*CUDA)
    assert {name: why for name, (verdict, why) in on_cuda.items() if verdict == "fail"} == {}
    operators = documented("The core") | documented("cuda")
    for case in CASES:
        verdict, why = on_cuda[case.name]
        if verdict != verdicts[case.name][0] and is_claimed(case, operators):
            assert "string" in case.name or re.search(r"(FLOAT[48]|INT[24])", case.name), why
    passed = sum(verdict == "pass" for verdict, _ in on_cuda.values())
    assert f"With `--providers cuda`, {passed:,} pass" in PAGE


@pytest.mark.parametrize("name", ["cpu-blas", "cuda"])
def test_the_page_lists_the_operators_that_a_provider_registers(name):
    listing = json.loads(weft("providers", "--json").stdout)
    (provider,) = (entry for entry in listing["providers"] if entry["name"] == name)
    assert documented(name) == {op for op in provider["operators"] if "::" not in op}
