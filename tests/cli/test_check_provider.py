"""`weft providers --check`, on sound providers and on tests/plugins/faulty."""

import json
import os

import numpy as np
import onnx
import pytest

from support.cli import BUILD_DIR, WeftError, run_model, weft
from support.graphs import floats, parse
from support.onnx_cases import write_case

RELU = "Relu(float32[3,37])"
IS_NAN = "(float[n] x) => (float[n] y) { y = test.IsNaN (x) }"


@pytest.fixture(autouse=True)
def faulty_is_found(monkeypatch):
    folder = BUILD_DIR / "tests/plugins/faulty/.libs"
    monkeypatch.setenv("WEFT_PROVIDER_PATH", f"{folder}:{os.environ['WEFT_PROVIDER_PATH']}")


def check(name, *flags):
    """The exit status and the report."""
    result = weft("providers", "--check", name, "--json", *flags)
    assert result.stdout, result.stderr
    return result.returncode, json.loads(result.stdout)


def check_fault(fault, only, *flags):
    return check("faulty", "--set", f"faulty.fault={fault}", "--only", only, *flags)


def unchecked(report):
    return {op for op, row in report["operators"].items() if row["passed"] + row["failed"] == 0}


@pytest.mark.parametrize(
    ("name", "flags", "without_case"),
    [
        ("cpu-blas", [], set()),
        ("cuda", [], set()),
        # One rounding is off by up to 2^-8, and a recurrence or a rewritten operator has several.
        ("bf16-emulation", ["--rtol", 2**-7, "--atol", 2**-6], set()),
        ("fake-device", [], {"test::Positives"}),
        ("faulty", [], {"test::IsNaN"}),
    ],
)
def test_a_sound_provider_passes_with_a_case_for_each_standard_operator(name, flags, without_case):
    status, report = check(name, *flags)
    assert (status, report["findings"]) == (0, [])
    assert unchecked(report) == without_case
    assert report["passed"] > 0


def test_a_wrapper_is_checked_on_the_operators_that_it_wraps():
    status, report = check("bf16-emulation", "--only", "Exp(float32[3,37])")
    assert status == 1
    assert "numbers differ" in report["findings"][0]["message"]
    assert list(report["operators"]) == ["Exp"]


@pytest.mark.parametrize(
    ("fault", "case", "message"),
    [
        ("values", RELU, "1 of 111 numbers differ; at [2,36]"),
        ("shape", RELU, "got float32 [111], expected float32 [3,37]"),
        ("type", RELU, "changes the type of output 0"),
        ("resizes", RELU, "changes the type, shape or address of output 0"),
        ("unwritten", RELU, "output 0: 1 of 111 elements are unwritten, the first at 110"),
        ("past-output", RELU, "writes past the end of output 0"),
        ("one-too-many", RELU, "writes past the end of output 0"),
        ("before-output", RELU, "writes before the start of output 0"),
        ("past-scratch", RELU, "writes past the end of its 444 bytes of scratch"),
        ("dirty-scratch", RELU, "reads outputs or scratch before writing them"),
        ("reads-past", RELU, "or past an input"),
        ("input", RELU, "changes input 0"),
        ("peeks", RELU, "when reshape sees only the elements of its shape_inputs"),
        ("strides", RELU, "strided_inputs transposed and reversed"),
        ("in-place", RELU, "with output 0 in the place of input 0"),
        ("drifts", RELU, "on a second run with the same inputs"),
        ("remembers", RELU, "in a session that has run on other inputs"),
        ("races", RELU, "threads running it at once"),
        ("silent-prepare", RELU, "failed without giving a reason"),
        ("silent-reshape", RELU, "failed without giving a reason"),
        ("silent-run", RELU, "failed without giving a reason"),
        ("crashes", RELU, "it crashes (Segmentation fault) while running it"),
        ("exits", RELU, "it ends the process with status 0"),
        ("bool", "IsNaN(float32[]{nan})", "is the byte 2, which is no bool"),
        ("no-output", "Gather(float32[5], {4,0})", "gives output 0 no shape or no memory"),
        ("lenient", "!Gather(float32[4,3], int64[2]{1,4})", "takes this bad input"),
        ("silent-refusal", "!Gather(float32[4,3], int64[2]{1,4})", "without giving a reason"),
    ],
)
def test_a_fault_is_found_and_its_case_named(fault, case, message):
    status, report = check_fault(fault, case)
    (finding,) = report["findings"]
    assert (status, report["passed"], finding["case"]) == (1, 0, case)
    assert message in finding["message"]
    assert "/proc" not in finding["message"]


@pytest.mark.parametrize(("fault", "findings"), [("crashes", 3), ("hangs", 1)])
def test_other_operators_are_checked_after_a_crash_or_a_hang(fault, findings):
    flags = ["--only", "IsNaN(float32", "--only", "{2,3,5}); Relu("]
    flags += ["--timeout", 5] if fault == "hangs" else []
    status, report = check_fault(fault, "Relu(float32", *flags)
    assert status == 1
    assert [f"it {fault}" in found["message"] for found in report["findings"]] == [True] * findings
    assert report["operators"]["Relu"]["failed"] == findings
    assert report["operators"]["IsNaN"]["passed"] == 3
    assert report["skipped"] > 0


def test_a_crash_before_any_case_is_reported():
    result = weft("providers", "--check", "faulty", "--set", "faulty.fault=aborts-in-open")
    assert result.returncode == 1
    assert "faulty: it crashes (Aborted) while loading and opening" in result.stderr


def test_what_a_provider_prints_stays_out_of_the_report():
    assert check_fault("prints", RELU)[0] == 0


def test_a_tolerance_lets_a_small_error_pass():
    assert check_fault("values", RELU, "--atol", 0.002)[0] == 0


@pytest.mark.parametrize(
    ("fault", "reason"), [("declines", "not today"), ("refuses", "no shape suits it")]
)
def test_a_node_that_the_provider_does_not_run_is_not_checked(fault, reason):
    result = weft("providers", "--check", "faulty", f"--set=faulty.fault={fault}", "--only", RELU)
    lines = {line.split()[0]: line for line in result.stdout.splitlines()}
    assert result.returncode == 1
    assert "no case reached faulty" in result.stderr
    assert "not checked: it declined each case" in lines["Relu"]
    assert reason in lines["Relu"]
    assert lines["Gather"].endswith("not checked: no case")
    assert lines["0"] == "0 passed, 0 failed, 1 not taken; 0 of 4 operators checked"


# ---- The author's own cases ----


def check_own(path, *flags, fault="none"):
    return check_fault(fault, "no built-in case", path, *flags)


def saved(folder, text, **weights):
    onnx.save(parse(text, **weights), folder / "model.onnx")
    return folder / "model.onnx"


def test_a_model_is_compared_with_cpu_blas(tmp_path):
    model = saved(tmp_path, "(float[n] x) => (float[n] y) { r = Relu (x) y = Neg (r) }")
    status, report = check_own(model, "--dim", "n=9")
    assert (status, report["operators"]["Relu"]["compared"]) == (0, 1)
    assert "Neg" not in report["operators"]
    status, report = check_own(model, "--dim", "n=9", fault="values")
    assert (status, report["findings"][0]["case"]) == (1, str(model))
    assert "at [8]" in report["findings"][0]["message"]


def test_a_custom_operator_with_no_stored_outputs_is_held_to_the_rules_alone(tmp_path):
    model = saved(tmp_path, "(float[n] x) => (int64[n] y) { y = test.Positives (x) }")
    np.save(tmp_path / "x.npy", floats(9))
    flags = ["--only", "no built-in case", model, "--input", f"x={tmp_path / 'x.npy'}"]
    result = weft("providers", "--check", "fake-device", *flags)
    assert result.returncode == 0, result.stdout
    assert "1 passed, 1 of them with no values to compare with" in result.stdout


def test_a_custom_operator_that_breaks_a_rule_fails(tmp_path):
    """It writes bytes, but has no infer_types, so its output is float32."""
    status, report = check_own(saved(tmp_path, IS_NAN), "--dim", "n=8")
    assert status == 1
    assert "6 of 8 elements are unwritten, the first at 2" in report["findings"][0]["message"]


@pytest.mark.parametrize(("stored", "expected_status"), [([0, 2], 0), ([0, 1], 1)])
def test_a_case_folder_is_compared_with_its_stored_outputs(tmp_path, stored, expected_status):
    model = parse("(float[n] x) => (int64[m] y) { y = test.Positives (x) }")
    write_case(tmp_path, model, {"x": np.float32([1, -1, 3])}, [np.int64(stored)])
    status, report = check("fake-device", "--only", "no built-in case", tmp_path)
    assert status == expected_status
    assert report["operators"]["test::Positives"]["failed" if status else "compared"] == 1


def test_a_model_that_does_not_reach_the_provider_fails(tmp_path):
    status, report = check_own(saved(tmp_path, "(float[3] x) => (float[3] y) { y = Neg (x) }"))
    assert status == 1
    assert "faulty takes none of its nodes" in report["findings"][0]["message"]


def test_a_node_in_a_branch_that_is_not_taken_is_not_checked(tmp_path):
    text = """(bool c, float[3] x) => (float[3] y) { y = If (c) <
        then_branch = a () => (float[3] t) { t = Neg (x) },
        else_branch = b () => (float[3] e) { e = Relu (x) }> }"""
    status, report = check_own(saved(tmp_path, text))
    assert (status, report["operators"]["Relu"]["passed"]) == (1, 0)
    assert "reach no node that faulty takes" in report["findings"][0]["message"]


# ---- Usage, and the key behind it ----


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--check", "absent"], 1, "there is no absent.so in"),
        (["--check", "relu,faulty"], 2, "the name of one provider"),
        (["--check", "faulty", "--set", "faulty.falt=1"], 1, 'did you mean "fault"'),
        (["--check", "relu", "--only", RELU, "absent.onnx"], 1, "failed 1 of 2 cases"),
        (["--rtol", "1"], 2, "--rtol needs --check NAME"),
        (["relu"], 2, "give --check NAME"),
    ],
)
def test_wrong_usage_is_explained(arguments, status, message):
    result = weft("providers", *arguments)
    assert (result.returncode, message in result.stderr) == (status, True), result.stderr


def run_relu(fault, *flags):
    model = parse("(float[3] x) => (float[3] y) { y = Relu (x) }")
    flags = ["--providers", "faulty", "--set", f"faulty.fault={fault}", *flags]
    return run_model(model, {"x": np.float32([-1, 2, 3])}, *flags)


def test_check_kernels_finds_a_breach_in_any_run():
    assert run_relu("none", "--set", "check_kernels=true")[0].tolist() == [0, 2, 3]
    assert run_relu("in-place")[0].tolist() == [0, 2, 3]
    with pytest.raises(WeftError, match="provider faulty: with output 0 in the place of input 0"):
        run_relu("in-place", "--set", "check_kernels=true")


@pytest.mark.parametrize("callback", ["prepare", "reshape", "run"])
def test_a_silent_failure_gets_a_message_in_a_plain_run_too(callback):
    with pytest.raises(WeftError, match=r"\(Relu\): it failed without giving a reason"):
        run_relu(f"silent-{callback}")
