"""The providers of examples/, built as their authors would: against an installation alone."""

import os
import shutil
import sys

import numpy as np
import pytest

from support.cli import SOURCE_DIR
from support.installing import execute, output_of


@pytest.fixture
def variables(stage, libdir):
    """The stage stands for the root. Its own providers are found only if the path names them."""
    return {
        "PATH": f"{next(stage.rglob('bin/weft')).parent}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": libdir,
        "PKG_CONFIG_PATH": libdir / "pkgconfig",
        "PKG_CONFIG_SYSROOT_DIR": stage,
    }


def built(name, scratch, libdir, variables):
    """A copy of the example's folder, after `make`."""
    folder = shutil.copytree(SOURCE_DIR / f"examples/{name}-provider", scratch / name)
    (scratch / "weft.ini").write_text(f"[runtime]\nprovider_path = {libdir}/weft/providers\n")
    variables["WEFT_CONFIG"] = scratch / "weft.ini"
    output_of("make", "-C", folder, "CFLAGS=-std=c99 -pedantic -Wall -Wextra -Werror", **variables)
    return folder


def test_the_smallest_is_under_60_lines():
    assert len((SOURCE_DIR / "examples/relu-provider/relu.c").read_text().splitlines()) < 60


def test_relu_passes_the_check(tmp_path, libdir, variables):
    folder = built("relu", tmp_path, libdir, variables)
    assert "; 1 of 1 operators checked" in output_of("make", "-C", folder, "check", **variables)


@pytest.mark.parametrize("name", ["relu", "crossings"])
def test_it_installs_beside_the_shipped_providers(name, tmp_path, stage, libdir, variables):
    folder = built(name, tmp_path, libdir, variables)
    del variables["PKG_CONFIG_SYSROOT_DIR"]
    output_of("make", "-C", folder, "install", f"DESTDIR={tmp_path}/root", **variables)
    (shipped,) = stage.rglob("cpu-blas.so")
    assert (tmp_path / "root" / shipped.parent.relative_to(stage) / f"{name}.so").is_file()


def test_crossings_passes_the_check_and_follows_its_option(tmp_path, libdir, variables):
    folder = built("crossings", tmp_path, libdir, variables)
    report = output_of("make", "-C", folder, "check", f"PYTHON={sys.executable}", **variables)
    assert "; 1 of 1 operators checked" in report
    assert "no values to compare" not in report

    signal = np.ones((1, 20), np.float32)
    signal[0, [3, 15, 17]] = -1
    np.save(tmp_path / "signal.npy", signal)
    command = ["weft", "run", folder / "case/model.onnx", "--providers", "crossings"]
    command += ["--input", f"signal={tmp_path}/signal.npy", "--output-dir", tmp_path]

    def run_with(setting):
        text = f"[runtime]\nprovider_path = crossings\n[provider crossings]\n{setting}\n"
        variables["WEFT_CONFIG"].write_text(text)
        return execute(*command, **variables)

    for setting, counts in [("", [[3]]), ("short_frame = keep", [[3, 2]])]:
        assert run_with(setting).stderr == ""
        assert np.load(tmp_path / "output_0.npy").tolist() == counts
    assert "drop" in run_with("short_frame = pad").stderr
