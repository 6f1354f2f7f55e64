"""What happens where CUDA cannot be used: with the real module and no driver, and otherwise."""

import ctypes
import subprocess

import numpy as np
import onnx
import pytest

from support.cli import BUILD_DIR, PROVIDER_PATH, weft
from support.graphs import parse

REAL = BUILD_DIR / "providers/.libs/cuda.so"
needs_toolkit = pytest.mark.skipif(not REAL.exists(), reason="built without the CUDA toolkit")


def real(marks, words, **variables):
    return pytest.param({"WEFT_PROVIDER_PATH": PROVIDER_PATH, **variables}, words, marks=marks)


def has_driver():
    """As the runtime looks for it: a container's driver may be in LD_LIBRARY_PATH alone."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


UNUSABLE = [
    real(
        [needs_toolkit, pytest.mark.skipif(has_driver(), reason="this machine has a driver")],
        "no NVIDIA driver is installed",
    ),
    real(pytest.mark.gpu, "finds no CUDA device", CUDA_VISIBLE_DEVICES=""),
    pytest.param({"STAND_IN_DRIVER": "none"}, "no NVIDIA driver", marks=pytest.mark.stand_in),
    pytest.param({"STAND_IN_DRIVER": "no-device"}, "no CUDA device", marks=pytest.mark.stand_in),
    pytest.param({"STAND_IN_DRIVER": "old"}, "driver is for CUDA 11.8", marks=pytest.mark.stand_in),
]


@pytest.fixture
def run(tmp_path):
    onnx.save(parse("(float[2] x) => (float[2] y) { y = Neg(x) }"), tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", np.float32([1, -2]))
    files = [tmp_path / "model.onnx", f"--input=x={tmp_path}/x.npy", "--output-dir", tmp_path]
    return lambda *flags, env=None: weft("run", *files, *flags, env=env)


@pytest.mark.parametrize(("env", "words"), UNUSABLE)
def test_alone_it_fails_and_before_the_cpu_it_warns_once(run, tmp_path, env, words):
    for flags in (["--providers=cuda"], ["--providers=cuda,cpu-blas", "--set=strict=true"]):
        refused = run(*flags, env=env)
        assert refused.returncode == 1
        assert words in refused.stderr

    warned = run("--providers=cuda,cpu-blas", env=env)
    [warning] = warned.stderr.splitlines()
    assert (warned.returncode, words in warning) == (0, True)
    assert np.load(tmp_path / "output_0.npy").tolist() == [-1, 2]

    listing = weft("providers", env=env).stdout
    assert words in listing.split("cuda: unusable\n")[1].splitlines()[0]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("device=99", "there is no CUDA device 99; the driver finds"),
        ("device=-1", 'device is "-1"; a number from 0'),
        ("memory_limit=1.5G", 'memory_limit is "1.5G"; a whole number'),
        ("tf32=fast", "tf32"),
        ("devise=0", 'did you mean "device"'),
    ],
)
def test_a_wrong_option_is_named(run, setting, words):
    result = run("--providers=cuda", f"--set=cuda.{setting}")
    assert result.returncode != 0
    assert words in result.stderr


@pytest.mark.stand_in
def test_a_device_older_than_the_kernels_is_refused(run):
    result = run("--providers=cuda", env={"STAND_IN_DRIVER": "old-device"})
    assert "compute capability 6.0; 7.5 or later" in result.stderr


@needs_toolkit
@pytest.mark.stand_in  # a GPU's machine need not have binutils
def test_the_module_needs_no_library_of_cuda_to_load_and_exports_only_its_entry():
    def output(*command):
        return subprocess.run([*command, REAL], capture_output=True, text=True, check=True).stdout

    assert not [line for line in output("readelf", "-d").splitlines() if "[libcu" in line]
    assert output("nm", "-D", "--defined-only", "-j").split() == ["weft_provider_entry"]
