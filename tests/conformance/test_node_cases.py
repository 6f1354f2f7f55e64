"""The cases that ship in the onnx package, through `weft verify` and through the Python package."""

import re

import numpy as np
import onnx
import pytest

import weft as package
from support import operator_page
from support.backends import CUDA
from support.cli import run_model, weft
from support.graphs import graphs_in
from support.onnx_cases import CASES, NODE_CASES, data_sets

PAGE = operator_page.PATH.read_text(encoding="utf-8")

TRAINING = "it is for training"
IMAGES = "images are not decoded"
DRAWN = "it expects the numbers that numpy's generator draws"
WRAPPED = "it expects results that wrap around, where the standard says that they saturate"
FRACTIONAL = "it aligns corners to a fractional size, unlike the standard and ONNX Runtime"
NOISE = "it expects the rounding errors of a float32 transform, 2e-7, in the place of zeros"

# Every case that does not pass, and why.
EXCEPTIONS = {
    **dict.fromkeys(["adagrad", "adagrad_multiple", "adam", "adam_multiple"], TRAINING),
    **dict.fromkeys(["momentum", "momentum_multiple", "nesterov_momentum"], TRAINING),
    **dict.fromkeys(["gradient_of_add", "gradient_of_add_and_mul"], TRAINING),
    **{f"image_decoder_decode_{kind}_rgb": IMAGES for kind in ("bmp", "jpeg", "jpeg2k", "png")},
    **{f"image_decoder_decode_{kind}_rgb": IMAGES for kind in ("pnm", "tiff", "webp")},
    **{f"image_decoder_decode_jpeg_{colours}": IMAGES for colours in ("bgr", "grayscale")},
    **{f"bernoulli{kind}": DRAWN for kind in ("", "_double", "_seed")},
    **{f"bernoulli{kind}_expanded": DRAWN for kind in ("", "_double", "_seed")},
    **{f"training_dropout{kind}": DRAWN for kind in ("", "_default", "_mask", "_default_mask")},
    **{f"qlinearmatmul_{rank}D_int8_float{bits}": WRAPPED for rank in (2, 3) for bits in (16, 32)},
    **{f"resize_downsample_scales_{how}_align_corners": FRACTIONAL for how in ("linear", "cubic")},
    **dict.fromkeys(["dft_inverse", "dft_inverse_opset19"], NOISE),
}
FAILING = {f"test_{name}" for name in EXCEPTIONS}


def cases_that(reason):
    return [case for case in CASES if EXCEPTIONS.get(case.name.removeprefix("test_")) == reason]


def verify(cases, *flags):
    """For each case: pass, fail or unsupported, and the reason."""
    result = weft("verify", *flags, *cases)
    assert result.returncode == 1, result.stderr
    lines = re.findall(r"^(pass|fail|unsupported) .*?/(test_\w+)(.*)$", result.stdout, re.MULTILINE)
    assert [name for _, name, _ in lines] == [case.name for case in cases], result.stderr
    return {case: (verdict, why) for case, (verdict, _, why) in zip(cases, lines, strict=True)}


def assert_only_the_listed_fail(failures):
    """A few bits that are drawn afresh may come out as expected by chance."""
    lucky = {case.name for case in cases_that(DRAWN) if "bernoulli" in case.name}
    assert {name: why for name, why in failures.items() if name not in FAILING} == {}
    assert FAILING - failures.keys() - lucky == set()


@pytest.mark.parametrize("optimize", ["true", "false"])
def test_exactly_the_listed_cases_fail_in_verify(optimize):
    verdicts = verify(CASES, "--set", f"optimize={optimize}")
    assert_only_the_listed_fail(
        {case.name: why for case, (verdict, why) in verdicts.items() if verdict != "pass"}
    )
    refused = {case for case, (verdict, _) in verdicts.items() if verdict == "unsupported"}
    assert refused == {*cases_that(TRAINING), *cases_that(IMAGES)}


def assert_alike(got, wanted):
    if not isinstance(wanted, np.ndarray):
        assert type(got) is type(wanted)
        for pair in zip(got or [], wanted or [], strict=True):
            assert_alike(*pair)
        return
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    if wanted.dtype.kind in "iubO":
        np.testing.assert_array_equal(got, wanted)
    else:
        rtol = 2**-6 if wanted.dtype.name == "bfloat16" else 1e-3
        wide = complex if wanted.dtype.kind == "c" else float
        np.testing.assert_allclose(got.astype(wide), wanted.astype(wide), rtol, 1e-7)


def test_exactly_the_listed_cases_fail_in_python():
    failures = {}
    for case in CASES:
        try:
            session = package.InferenceSession(case / "model.onnx")
            for feeds, expected in data_sets(case):
                assert_alike(session.run(None, feeds), expected)
        except (package.Error, AssertionError) as error:
            failures[case.name] = str(error)
    assert_only_the_listed_fail(failures)


def test_the_page_gives_the_number_of_cases_that_pass():
    passed = sum(case.name not in FAILING for case in NODE_CASES)
    assert passed >= 1600
    assert f"Of the {len(NODE_CASES):,} node cases in `onnx` 1.21, {passed:,} pass" in PAGE


@pytest.mark.parametrize("case", cases_that(WRAPPED), ids=lambda case: case.name)
def test_mistaken_products_differ_only_where_the_result_saturates(case):
    ((feeds, (stored,)),) = data_sets(case)
    a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero = map(np.float64, feeds.values())
    exact = np.rint((a - a_zero) @ (b - b_zero) * a_scale * b_scale / y_scale) + y_zero
    (got,) = run_model(case / "model.onnx", feeds)
    np.testing.assert_array_equal(got, np.where(exact < -128, -128, stored))


def test_the_inverse_transforms_differ_only_by_that_noise():
    assert weft("verify", "--atol", 1e-6, *cases_that(NOISE)).returncode == 0


def test_cuda_gives_no_wrong_answer_and_refuses_only_what_it_lacks():
    cases = [case for case in NODE_CASES if case.name not in FAILING]
    verdicts = verify(cases, *CUDA)
    assert {case.name: why for case, (verdict, why) in verdicts.items() if verdict == "fail"} == {}
    operators = operator_page.registered()["cuda"]
    for case, (verdict, why) in verdicts.items():
        nodes = [n for graph in graphs_in(onnx.load(case / "model.onnx").graph) for n in graph.node]
        if verdict != "pass" and all(node.op_type in operators for node in nodes):
            assert "string" in case.name or re.search(r"(FLOAT[48]|INT[24])", case.name), why
    passed = sum(verdict == "pass" for verdict, _ in verdicts.values())
    assert f"With `--providers cuda`, {passed:,} pass" in PAGE


def test_the_page_is_as_the_registry_would_have_it():
    assert operator_page.generated() == PAGE, "run scripts/operator-page"
