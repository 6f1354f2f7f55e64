"""Opens a model and runs it in a new process, whose allocator has nothing left over."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contest import Settings
from runtimes import Feeds

# Both figures count from when the runtime is imported and the inputs are read.
MEASURE = """
import importlib, re, sys, time, numpy
name, model, saved, threads, *settings = sys.argv[1:]
def kilobytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
runtime, feeds = importlib.import_module(name), dict(numpy.load(saved))
options = runtime.SessionOptions()
options.intra_op_num_threads, options.log_severity_level = int(threads), 3
for setting in settings:
    options.add_session_config_entry(*setting.split("=", 1))
before, start = kilobytes("VmRSS"), time.perf_counter()
session = runtime.InferenceSession(model, options)
session.run(None, feeds)
seconds = time.perf_counter() - start
for _ in range(2):
    session.run(None, feeds)
print(seconds, 1024 * (kilobytes("VmHWM") - before))
"""


class Start(NamedTuple):
    seconds: float  # to the first result
    peak_bytes: float  # resident in three runs, mapped files included


def start_afresh(
    runtime: str, model: Path, feeds: Feeds, threads: int, settings: Settings
) -> Start:
    with tempfile.NamedTemporaryFile(suffix=".npz") as saved:
        np.savez(saved.name, allow_pickle=False, **feeds)
        command = [sys.executable, "-c", MEASURE, runtime, str(model), saved.name, str(threads)]
        command += [f"{key}={value}" for key, value in settings.items()]
        return Start(*map(float, subprocess.check_output(command).split()))
