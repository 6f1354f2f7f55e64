"""Ensemble beam search with the contract of pytorch/translate gives what PyTorch gives."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

from support.cli import SOURCE_DIR, run_model, weft
from support.decoding import Hypothesis, assert_close, assert_same_hypotheses, decode

END = 2
VARIANTS = ["full", "full-through", "shortlist", "shortlist-through"]
SIZES = [(4000, 256), (999, 67), (16000, 128), (2000, 96)]

# A variant, and the words and width of a fresh export, or None for the stored one.
CASES = [
    *(pytest.param((name, None), id=name) for name in VARIANTS),
    *(
        pytest.param((name, size), id=f"{name}-{size[1]}", marks=pytest.mark.models)
        for name, size in zip(VARIANTS, SIZES, strict=True)
    ),
]


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory) -> Path:
    name, size = request.param
    if size is None:
        return SOURCE_DIR / "tests/fixtures/ensemble" / name
    from support.translate_export import write_case

    folder = tmp_path_factory.mktemp(name)
    write_case(folder, *size, "shortlist" in name, "through" in name)
    return folder


def from_pytorch(case: Path, group: str) -> list[np.ndarray]:
    with np.load(case / "pytorch.npz") as arrays:
        count = sum(name.startswith(f"{group}/") for name in arrays)
        return [arrays[f"{group}/{position}"] for position in range(count)]


def assert_model_gives(path: Path, inputs: list[np.ndarray], expected: list[np.ndarray]) -> None:
    names = [value.name for value in onnx.load(path).graph.input]
    outputs = run_model(path, dict(zip(names, inputs, strict=True)))
    for actual, wanted in zip(outputs, expected, strict=True):
        assert actual.dtype == wanted.dtype
        if wanted.dtype == np.int64:
            assert actual.tolist() == wanted.tolist()
        else:
            assert_close(actual, wanted)


def source_inputs(ids: np.ndarray) -> list[np.ndarray]:
    return [ids.reshape(-1, 1), np.array([len(ids)], np.int32)]


def back_track(search: list[np.ndarray], steps: int, penalty: float) -> list[Hypothesis]:
    """Every path that first meets the end token at its last step, or reaches the limit."""
    tokens, scores, parents, attention = (array[:steps] for array in search)
    ended = []
    for last, row in np.ndindex(tokens.shape):
        path = [(last, row)]
        while path[0][0] > 0:
            path.insert(0, (path[0][0] - 1, parents[path[0]]))
        words = [int(tokens[place]) for place in path]
        if END not in words[:-1] and (words[-1] == END or last == steps - 1):
            score = scores[last, row] / len(path) ** penalty
            ended.append(Hypothesis(score, words, [attention[place] for place in path]))
    return sorted(ended, key=lambda hypothesis: -hypothesis.score)


def assert_searches_match(case: Path, steps: int, penalty: float, *flags: str) -> None:
    flags += ("--attention", "--n-best", "5", f"--length-penalty={penalty}")
    sources = from_pytorch(case, "sources")
    results = decode(case, sources, "--max-new-tokens", steps, *flags)
    assert len(results) == len(sources)
    for number, found in enumerate(results):
        expected = back_track(from_pytorch(case, f"search{number}"), steps, penalty)
        assert_same_hypotheses(found, expected[:5])


@pytest.mark.usefixtures("provider")
def test_encoder_matches(case):
    inputs = source_inputs(from_pytorch(case, "sources")[0])
    assert_model_gives(case / "encoder.onnx", inputs, from_pytorch(case, "encoder"))


@pytest.mark.parametrize("timestep", range(3))
@pytest.mark.usefixtures("provider")
def test_step_matches(case, timestep):
    inputs = from_pytorch(case, f"inputs{timestep}")
    assert_model_gives(case / "step.onnx", inputs, from_pytorch(case, f"outputs{timestep}"))


@pytest.mark.parametrize(("steps", "penalty"), [(12, 0), (12, 1), (6, 0.25), (1, 1)])
@pytest.mark.usefixtures("provider")
def test_search_matches(case, steps, penalty):
    assert_searches_match(case, steps, penalty)


def test_search_from_a_bundle_matches(case, tmp_path):
    shutil.copy(case / "pytorch.npz", tmp_path)
    assert weft("edit", "bundle", case, "-o", tmp_path / "ensemble.weft").returncode == 0
    (tmp_path / "weft.ini").write_text("[decoder deployed]\nmodel = ensemble.weft\n")
    assert_searches_match(tmp_path, 12, 1)


@pytest.mark.usefixtures("provider")
def test_search_exported_as_one_loop_matches(case):
    path = case / "search.onnx"
    assert [node.op_type for node in onnx.load(path).graph.node].count("Loop") == 1
    for number, (ids, steps) in enumerate(
        zip(from_pytorch(case, "sources"), [12, 12, 1, 5], strict=True)
    ):
        expected = [array[:steps] for array in from_pytorch(case, f"search{number}")]
        assert_model_gives(path, [*source_inputs(ids), np.array(steps)], expected)


def test_step_that_declares_the_first_steps_shapes(case, tmp_path):
    for name in ("encoder.onnx", "pytorch.npz", "weft.ini"):
        shutil.copy(case / name, tmp_path)
    model = onnx.load(case / "step.onnx")
    for values, group in [(model.graph.input, "inputs0"), (model.graph.output, "outputs0")]:
        for value, array in zip(values, from_pytorch(case, group), strict=True):
            element = value.type.tensor_type.elem_type
            value.type.CopyFrom(onnx.helper.make_tensor_type_proto(element, array.shape))
    onnx.save(onnx.shape_inference.infer_shapes(model), tmp_path / "step.onnx")

    refused = weft("decode", tmp_path, "4 5 6")
    assert refused.returncode == 1
    assert "has shape [3,1," in refused.stderr
    assert_searches_match(tmp_path, 12, 1, "--set", "check_shapes=false")


def test_other_beams_than_exported_are_refused(case):
    result = weft("decode", case, "--beams", 3, "4 5 6")
    assert (result.returncode, result.stdout) == (1, "")
    assert "beams is 3, but the model was exported to select 5" in result.stderr
