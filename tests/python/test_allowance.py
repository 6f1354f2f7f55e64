"""A session keeps to the processors that it may use, and gives memory back."""

import subprocess
import sys

import onnx
import pytest

from support.graphs import floats, parse

START = """
import os, sys, numpy as np, weft
def run(rows):
    session.run(None, {"x": np.ones((rows, 256), np.float32)})
def threads():
    return len(os.listdir("/proc/self/task"))
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
"""

NARROWED = """
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[2])])
before = threads()
session = weft.InferenceSession(sys.argv[1])
run(2000)
print(threads() - before)
"""

VARIED = """
session = weft.InferenceSession(sys.argv[1])
run(1)
start = resident()
run(50000)
run(50000)
for _ in range(3):
    for i in range(200):
        run(i * 37 % 199)
    print(resident() - start)
session.trim()
print(resident() - start)
"""


@pytest.fixture
def measure(tmp_path):
    text = "(float[n, 256] x) => (float[n, 256] y) { a = MatMul(x, w) y = MatMul(a, w) }"
    onnx.save(parse(text, w=floats(256, 256)), tmp_path / "model.onnx")

    def in_a_new_process(script, *arguments):
        command = [sys.executable, "-c", START + script, tmp_path / "model.onnx", *arguments]
        return [int(word) for word in subprocess.check_output(command).split()]

    return in_a_new_process


def test_one_allowed_processor_starts_no_thread(measure):
    assert measure(NARROWED, "1") == [0]


def test_memory_levels_off_after_a_large_input_and_can_be_given_back(measure):
    """The large input, and each value that it leads to, takes 51 MB."""
    _, second, third, trimmed = measure(VARIED)
    assert second > 40e6
    assert third - second < 1e6
    assert trimmed < 10e6
