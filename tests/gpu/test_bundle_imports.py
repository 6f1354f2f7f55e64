"""What the GPU bundle runs imports nothing that the bundle leaves behind."""

import ast
import sys

import pytest
import stages

FOLDERS = [stages.TOP / "tests", stages.TOP / "bench"]
CARRIED = {"google", "ml_dtypes", "numpy", "onnx", "onnxruntime", "pytest", "weft"}
CUT_OUT = ("onnxruntime.quantization", "onnxruntime.transformers")


def imported_names(path):
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def find_module(name):
    stems = [folder / name.replace(".", "/") for folder in FOLDERS]
    paths = [path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py")]
    return next((path for path in paths if path.exists()), None)


def missing_imports(path, seen):
    seen.add(path)
    for name in imported_names(path):
        package, own = name.split(".")[0], find_module(name)
        if own is not None and own not in seen:
            yield from missing_imports(own, seen)
        is_there = package in CARRIED | sys.stdlib_module_names or find_module(package)
        if not is_there or name.startswith(CUT_OUT):
            yield package


@pytest.mark.parametrize("part", [stages.CONFORMANCE, *stages.OPERATORS, *stages.WORKLOADS])
def test_its_tests_need_no_other_package(part):
    path = stages.TOP / part
    for file in path.glob("test_*.py") if path.is_dir() else [path]:
        assert set(missing_imports(file, set())) == set(), file


def test_its_timing_needs_only_pytorch_too():
    assert set(missing_imports(stages.TOP / "bench/gpu.py", set())) == {"torch"}
