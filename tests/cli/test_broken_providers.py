"""What `weft` says of files in a providers' folder that cannot be used."""

import json
import shutil

import numpy as np
import onnx
import pytest

from support.cli import BUILD_DIR, weft
from support.graphs import parse

REASONS = {
    "notes": "not a provider: it is not a shared object",
    "empty": "not a provider: it is not a shared object",
    "no-entry": "not a provider: it does not export weft_provider_entry",
    "needs-library": "libvendor.so.9: cannot open shared object file",
    "newer-abi": "it needs ABI level",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("providers")
    (made / "notes.so").write_text("Not a library, though long enough to hold its header.\n" * 9)
    (made / "empty.so").touch()
    for name in ["no-entry", "needs-library", "newer-abi"]:
        shutil.copy(BUILD_DIR / f"tests/plugins/loader/.libs/{name}.so", made)
    onnx.save(parse("(float[2] x) => (float[2] y) { y = Relu (x) }"), made / "relu.onnx")
    np.save(made / "x.npy", np.float32([-1, 2]))
    return made


def test_the_list_gives_each_reason_and_the_usable_ones_too(folder):
    result = weft("providers", "--json", "--set", f"provider_path={folder}")
    listed = {entry["name"]: entry for entry in json.loads(result.stdout)["providers"]}
    assert result.returncode == 0
    assert listed["cpu-blas"]["usable"]
    for name, reason in REASONS.items():
        assert not listed[name]["usable"]
        assert reason in listed[name]["problem"]


def test_a_run_warns_of_each_and_goes_on_with_the_others(folder, tmp_path):
    flags = ["--set", f"provider_path={folder}", "--providers", ",".join([*REASONS, "relu"])]
    flags += ["--input", f"x={folder}/x.npy", "--output-dir", tmp_path]
    result = weft("run", folder / "relu.onnx", *flags)
    assert result.returncode == 0
    assert np.load(tmp_path / "output_0.npy").tolist() == [0, 2]
    for line, (name, reason) in zip(result.stderr.splitlines(), REASONS.items(), strict=True):
        assert line.startswith(f'weft: warning: provider "{name}" cannot be used: {folder}/{name}')
        assert reason in line


@pytest.mark.parametrize("name", REASONS)
def test_a_check_fails_with_the_reason(folder, name):
    result = weft("providers", "--check", name, "--set", f"provider_path={folder}")
    assert (result.returncode, result.stdout) == (1, "")
    assert REASONS[name] in result.stderr
