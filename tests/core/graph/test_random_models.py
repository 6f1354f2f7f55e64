"""Seeded random models: valid ones match ONNX Runtime, and broken ones never crash Weft."""

import random

import numpy as np
import pytest

from support.cli import weft
from support.graphs import peer_outputs
from support.onnx_cases import write_case
from support.random_graphs import mutate, random_model

SETTINGS = pytest.mark.parametrize(
    ("providers", "optimize"),
    [("cpu-blas", "true"), ("cpu-blas", "false"), ("fake-device,cpu-blas", "true")],
)


@pytest.fixture(scope="module")
def valid_cases(tmp_path_factory):
    root = tmp_path_factory.mktemp("valid")
    cases = []
    for seed in range(100):
        model, feeds = random_model(random.Random(seed))
        cases.append(write_case(root / str(seed), model, feeds, peer_outputs(model, feeds)))
    return cases


@pytest.fixture(scope="module")
def broken_cases(tmp_path_factory):
    """Each expects outputs of a type that none has, so a run that ends says "expected int16"."""
    root = tmp_path_factory.mktemp("broken")
    cases = []
    for seed in range(400):
        rng = random.Random(seed)
        model, feeds = random_model(rng)
        for _ in range(rng.randint(1, 3)):
            mutate(rng, model)
        outputs = [np.zeros(1, np.int16)] * len(model.graph.output)
        cases.append(write_case(root / str(seed), model, feeds, outputs))
    return cases


def verify(cases, providers, optimize):
    flags = "--providers", providers, "--set", f"optimize={optimize}", "--rtol", 1e-5
    return weft("verify", *flags, "--atol", 1e-4, *cases)


@SETTINGS
def test_valid_models_match_the_peer(valid_cases, providers, optimize):
    result = verify(valid_cases, providers, optimize)
    others = [line for line in result.stdout.splitlines() if not line.startswith("pass ")]
    assert others == [f"{len(valid_cases)} passed, 0 failed, 0 unsupported"], result.stderr
    assert result.returncode == 0, result.stderr


@SETTINGS
def test_broken_models_give_an_error_or_a_result(broken_cases, providers, optimize):
    result = verify(broken_cases, providers, optimize)
    lines = result.stdout.splitlines()
    assert len(lines) == len(broken_cases) + 1, f"after {lines[-1:]}: {result.stderr}"
    assert result.returncode == 1
    assert "Sanitizer" not in result.stderr

    finished = sum("expected int16" in line for line in lines)
    assert 0.1 < finished / len(broken_cases) < 0.9, "the changes are too harsh or too mild"
