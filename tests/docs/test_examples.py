"""The README's commands and programs work as shown, and so do those of other pages that are whole.

.ci/run runs the README's two scripts; tests/install and test_pip_install.py do the installing.
"""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import onnx
import pytest

from support import hub_models
from support.audio import spoken, write_wav
from support.cli import BUILD_DIR, SOURCE_DIR
from support.graphs import parse
from support.manual import PAGES, README, blocks, exchanges, name_of

X = np.array([[1, 10]], np.float32)
WEIGHTS = np.array([[2, 3], [4, 5]], np.float32)
TOMATO = "T AH M AA T OW\n"  # as the CMU dictionary has it
_, EXPORTS, OWN_MODEL = blocks(README, "console")


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    """Works in a folder like a built checkout, with the user's model and input in it."""
    (tmp_path / "build").symlink_to(BUILD_DIR)
    (tmp_path / "examples").symlink_to(SOURCE_DIR / "examples")
    model = parse("(float[1, 2] x) => (float[1, 2] y) { y = MatMul(x, w) }", w=WEIGHTS)
    onnx.save(model, tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", X)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(BUILD_DIR), prepend=os.pathsep)


def output_of(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def start(command, cleanup):
    """Gives the first line that a program in the background logs."""
    line = ["sh", "-c", f"exec {command}"]
    process = cleanup.enter_context(subprocess.Popen(line, stderr=subprocess.PIPE, text=True))
    cleanup.callback(process.terminate)
    return process.stderr.readline()


def follow(block):
    """Checks the output where the page shows any, and gives the last command's."""
    with ExitStack() as cleanup:
        for command, shown in exchanges(block.replace("127.0.0.1:8000", free_address())):
            if command.endswith("&"):
                printed = start(command[:-1], cleanup)
            else:
                printed = output_of("sh", "-c", command)
            assert not shown or printed.rstrip("\n") == shown
    return printed


def test_the_commands_for_a_model_of_ones_own():
    follow(OWN_MODEL)
    np.testing.assert_array_equal(np.load("out/output_0.npy"), X @ WEIGHTS)


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(block, id=name_of(page))
        for page in PAGES
        for block in blocks(page, "console")
        if "examples/g2p" in block
    ],
)
def test_the_commands_for_the_example_model(block):
    assert follow(block)


@pytest.mark.models
def test_the_commands_for_exports(tmp_path):
    (tmp_path / "t5-small").symlink_to(hub_models.exported("google-t5/t5-small"))
    (tmp_path / "whisper-tiny").symlink_to(hub_models.exported("openai/whisper-tiny"))
    write_wav(tmp_path / "talk.wav", spoken("Good morning, how are you today?"))
    subtitles = follow(EXPORTS)
    assert subtitles.startswith("1\n00:00:00,000 --> ")
    assert "morning" in subtitles


@pytest.mark.parametrize(
    ("page", "printed"), [("README.md", TOMATO), ("docs/c-api.md", f"{(X @ WEIGHTS)[0, 0]:g}\n")]
)
def test_the_c_program(page, printed, tmp_path):
    (tmp_path / "main.c").write_text(blocks(SOURCE_DIR / page, "c")[0])
    libraries = BUILD_DIR / ".libs"
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{SOURCE_DIR}/include"]
    flags += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lweft-decoder", "-lweft"]
    output_of("cc", "main.c", *flags)
    assert output_of("./a.out") == printed


def test_the_python_program():
    (program,) = blocks(README, "python")
    assert output_of(sys.executable, "-c", f"{program}print(y)") == f"{TOMATO}{X @ WEIGHTS}\n"
