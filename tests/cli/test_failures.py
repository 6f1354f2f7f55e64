"""Each mistake gives one message that names its cause, its exit status, and no output."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

from support.cli import PROGRAM, SOURCE_DIR, weft
from support.graphs import parse

RUN = ("run", "model.onnx", "--input", "x=x.npy", "--output-dir", "out")
COMMANDS = ["run", "inspect", "compare", "verify", "bench", "providers"]


def assert_refused(arguments, *causes, status=1):
    result = weft(*arguments)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert result.stderr.startswith("weft: ")
    assert result.stderr.count("weft: ") == 1, result.stderr
    for cause in causes:
        assert cause in result.stderr
    assert not Path("out").exists()


def test_truncated_model():
    whole = Path("model.onnx").read_bytes()
    Path("model.onnx").write_bytes(whole[: len(whole) // 2])
    assert_refused(RUN, "model.onnx", "truncated")


def test_unsupported_operators_are_all_listed():
    text = "(float[n, 3] x) => (float[n, 3] y) { a = test.Warp(x) b = Relu(a) y = test.Woof(b) }"
    onnx.save(parse(text), "model.onnx")
    assert_refused(RUN, "Warp", "Woof")


def test_wrong_input_name():
    assert_refused((*RUN[:3], "image=x.npy", *RUN[4:]), '"image"', '"x"')


def test_missing_input():
    assert_refused((*RUN[:2], *RUN[4:]), '"x"')


def test_wrong_input_type():
    np.save("x.npy", np.zeros((2, 3), np.float64))
    assert_refused(RUN, '"x"', "float64", "float32")


@pytest.mark.parametrize("shape", [(2, 4), (3,)])
def test_wrong_input_shape(shape):
    np.save("x.npy", np.zeros(shape, np.float32))
    assert_refused(RUN, '"x"', str(list(shape)).replace(" ", ""))


@pytest.mark.parametrize("name", ["model.onnx", "x.npy"])
def test_missing_file(name):
    Path(name).unlink()
    assert_refused(RUN, name, "No such file")


def test_missing_provider():
    assert_refused((*RUN, "--providers", "no-such"), "no-such")
    assert_refused((*RUN, "--providers", "no-such,cpu-blas", "--set", "strict=true"), "no-such")


def test_misspelt_ini_key():
    Path("weft.ini").write_text("[session vad]\nmodel = model.onnx\nprovider = cpu-blas\n")
    assert_refused(
        (*RUN, "--config", "weft.ini"),
        'weft: weft.ini:3: unknown key "provider" in [session vad]; did you mean "providers"?\n',
    )


def test_misspelt_provider_key():
    Path("weft.ini").write_text("[provider cpu-blas]\nias = portable\n")
    assert_refused((*RUN, "--config", "weft.ini"), "weft.ini:2", 'did you mean "isa"?')


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["frobnicate"], "unknown command"),
        (["run"], "give a MODEL"),
        (["verify"], "CASE_DIR"),
        (RUN[:4], "--output-dir"),
        (RUN[:5], "--output-dir needs a value"),
        ([*RUN, "--thread", "1"], 'unknown option "--thread"'),
        (["decode", "model", "-5 degrees"], "put -- before"),
        ([*RUN, "extra"], 'unexpected argument "extra"'),
        ([*RUN, "--session", "a"], "not both"),
        ([*RUN, "--format", "csv"], "npy or pb"),
        ([*RUN, "--input", "x.npy"], "NAME=FILE"),
        ([*RUN, "--input", "x=x.npy"], "given twice"),
        ([*RUN, "--threads", "many"], "whole number"),
        ([*RUN, "--set", "threads"], "KEY=VALUE"),
        ([*RUN, "--set", "thread=1"], 'did you mean "threads"?'),
        (["inspect", "model.onnx", "--json=no"], "takes no value"),
        (["inspect", "model.onnx", "--json", "--dot"], "not both"),
        (["verify", ".", "--rtol", "nan"], "--rtol"),
        (["bench", "model.onnx", "--runs", "0"], "--runs"),
        (["bench", "model.onnx", "--dim", "m=4"], "fits no made-up input"),
        (["bench", "model.onnx", "--dim", "n=-4"], "needs one size"),
        (["bench", "model.onnx", "--shape", "x=2x3"], "needs sizes"),
    ],
)
def test_wrong_usage(arguments, cause):
    assert_refused(arguments, cause, "--help", status=2)


@pytest.mark.parametrize(
    "arguments", [["--version"], ["inspect", "model.onnx"], ["providers", "--json"]]
)
def test_a_full_standard_output_is_a_failure(arguments):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(
            [PROGRAM, *arguments], stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    assert result.returncode == 1
    assert result.stderr.startswith("weft: standard output: cannot write")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_a_terminal_and_the_manual_has_its_flags(command):
    assert f"\n  {command} " in weft("--help").stdout
    result = weft(command, "--help")
    assert (result.returncode, result.stderr) == (0, "")
    lines = result.stdout.splitlines()
    assert max(map(len, lines)) <= 80
    flags = {line.split()[0] for line in lines if line.startswith("  --")}
    manual = (SOURCE_DIR / "docs/cli.md").read_text()
    assert {flag for flag in flags if f"`{flag}" not in manual} == {"--help"}
