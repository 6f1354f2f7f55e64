"""Checks Weft's CUDA provider on this machine's GPU, within 8 minutes, and prints a table last."""

import argparse
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
PACKAGES = TOP / f"python{sys.version_info.major}.{sys.version_info.minor}"
TOTAL_SECONDS = 460

# The other files there test the CPU alone, and need more than the bundle carries.
OPERATORS = [
    str(path.relative_to(TOP))
    for path in sorted(TOP.glob("tests/providers/*/test_*.py"))
    if path.parent.name != "cuda" and re.search("each_backend|CUDA|cuda", path.read_text("utf-8"))
]
CONFORMANCE = "tests/conformance/test_node_cases.py"
WORKLOADS = [
    "tests/acceptance/test_speech_encoder.py",
    "tests/acceptance/test_recurrent_networks.py",
    "tests/acceptance/test_ensemble_search.py",
    "tests/acceptance/test_bound_buffers.py",
    "tests/providers/cuda",
]
# What runs in pytest's own processes, since a sanitizer is slow to start each further one.
SANITIZED = [
    "tests/providers/cuda/test_cuda_state.py",
    "tests/acceptance/test_recurrent_networks.py",
    "-k",
    "(transformers and (merged or llama or whisper)) or (matches_pytorch and cuda)",
]
SANITIZED_WIDELY = [
    *OPERATORS,
    *("tests/providers/cuda", "--ignore=tests/providers/cuda/test_cuda_availability.py"),
    *("-k", "cuda and not pytorch and not round_trip"),
]
SANITIZER_FLAGS = [
    *("--error-exitcode", "9", "--report-api-errors", "no", "--target-processes", "all"),
    # By default it gives up on a worker that is slow to reach CUDA, and has ports for only 10.
    *("--launch-timeout", "0", "--max-connections", "64"),
]

# The host's own packages come first for the peers, whose ONNX Runtime may be one for CUDA.
WITH_HOSTS_PACKAGES = (
    "import runpy, sys; sys.path.append(sys.argv.pop(1)); runpy.run_module('gpu', {}, '__main__')"
)


@dataclass
class Outcome:
    stage: str
    verdict: str  # "passed", "skipped", "FAILED" or "TIMED OUT"
    seconds: float
    lines: list[str]


class Stages:
    def __init__(self, logs: Path, *, is_dry: bool) -> None:
        self.logs, self.is_dry = logs, is_dry
        self.deadline = time.monotonic() + TOTAL_SECONDS
        self.workers = min(8, len(os.sched_getaffinity(0)))
        self.toolkit = find_toolkit()
        libraries = [TOP / "lib", *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
        libraries += cublas_folders(self.toolkit)
        providers = "tests/stand-in/provider/.libs" if is_dry else "providers/.libs"
        self.environment = os.environ | {
            "LD_LIBRARY_PATH": ":".join(str(folder) for folder in libraries if folder),
            "OMP_NUM_THREADS": "2",
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": str(PACKAGES),
            "PYTHONUTF8": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "WEFT_BUILD_DIR": str(TOP / "build"),
            "WEFT_PROVIDER_PATH": str(TOP / "build" / providers),
            "WEFT_TEST_GPU": "" if is_dry else "1",
        }

    def run(self, stage: str, seconds: float, command: list, **variables: str) -> Outcome:
        """A dry run has no limits, since the stand-in is slow."""
        print(f"==> {stage}", flush=True)
        start = time.monotonic()
        limit = None if self.is_dry else max(1, min(seconds, self.deadline - start))
        log = self.logs / f"{stage.replace(' ', '-')}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                command,
                cwd=TOP,
                env=self.environment | variables,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            try:
                verdict = "passed" if process.wait(limit) == 0 else "FAILED"
            except subprocess.TimeoutExpired:
                verdict = "TIMED OUT"
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
        lines = log.read_text(errors="replace").splitlines()
        if verdict != "passed":
            print("\n".join(line[:200] for line in lines[-15:]), flush=True)
        return Outcome(stage, verdict, time.monotonic() - start, lines)

    def pytest(self, arguments: list[str], workers: int) -> list[str]:
        options = ["-q", "--tb=short", "-p", "xdist.plugin", f"-n{workers}"]
        return [sys.executable, "-m", "pytest", *options, *arguments]

    def device(self) -> Outcome:
        outcome = self.run("device", 30, [TOP / "build/weft", "providers"])
        found = [i for i, line in enumerate(outcome.lines) if line.startswith("cuda:")]
        if not found:
            outcome.verdict = "FAILED"
        elif "unusable" in outcome.lines[found[0]]:
            outcome.verdict, outcome.lines = "FAILED", [outcome.lines[found[0] + 1].strip()]
        else:
            outcome.lines = [outcome.lines[found[0]] + "; " + describe_gpu(is_dry=self.is_dry)]
        return outcome

    def tests(self, stage: str, seconds: float, arguments: list[str]) -> Outcome:
        outcome = self.run(stage, seconds, self.pytest(arguments, self.workers))
        outcome.lines = outcome.lines[-1:]
        return outcome

    def sanitize(self, tool: str, arguments: list[str], workers: int) -> Outcome:
        command = self.pytest(arguments, workers)
        program = shutil.which("compute-sanitizer") or shutil.which(
            "compute-sanitizer", path=self.toolkit / "bin"
        )
        if not self.is_dry:
            if program is None:
                return Outcome(tool, "FAILED", 0, ["compute-sanitizer was not found"])
            command = [program, "--tool", tool, *SANITIZER_FLAGS, *command]
        outcome = self.run(tool, 150, command)
        if any("Device not supported" in line for line in outcome.lines):
            return Outcome(tool, "skipped", outcome.seconds, ["the tool refuses this device"])
        of_tool = [line.strip("= ") for line in outcome.lines if line.startswith("========= ")]
        of_tests = [line for line in outcome.lines if not line.startswith("=========")]
        outcome.lines = of_tests[-1:] + (["with no tool"] if self.is_dry else of_tool[-1:])
        return outcome

    def sanitizers(self) -> list[Outcome]:
        jobs = [
            ("memcheck", SANITIZED_WIDELY, self.workers),
            ("racecheck", SANITIZED, self.workers // 2),
            ("synccheck", SANITIZED, self.workers // 4),
        ]
        with ThreadPoolExecutor(1 if self.is_dry else len(jobs)) as threads:
            return list(threads.map(lambda job: self.sanitize(*job), jobs))

    def speed(self, family: str, seconds: float) -> Outcome:
        stage = f"speed {family}"
        if importlib.util.find_spec("torch") is None:
            verdict = "skipped" if self.is_dry else "FAILED"
            return Outcome(stage, verdict, 0, ["there is no PyTorch; set $PYTHON"])
        command = [sys.executable, "-c", WITH_HOSTS_PACKAGES, PACKAGES, family]
        path = ":".join(str(TOP / folder) for folder in ("bench", "tests", "build/python"))
        outcome = self.run(stage, seconds, command + ["--dry"] * self.is_dry, PYTHONPATH=path)
        results = [line for line in outcome.lines if line.startswith(("BLSTM", "GPT-2"))]
        outcome.lines = results or outcome.lines[-1:]
        return outcome

    def all(self) -> list[Outcome]:
        """The sanitizers come last and get what time is left, as theirs is the least certain."""
        device = self.device()
        if device.verdict != "passed":
            return [device]
        return [
            device,
            self.tests("operators", 110, [CONFORMANCE, *OPERATORS, "-k", "not openblas"]),
            self.tests("workloads", 100, [*WORKLOADS, "-k", "not from_a_bundle"]),
            self.speed("blstm", 60),
            self.speed("gpt2", 100),
            *self.sanitizers(),
        ]


def find_toolkit() -> Path:
    nvcc = shutil.which("nvcc")
    default = Path(nvcc).resolve().parents[1] if nvcc else "/usr/local/cuda"
    return Path(os.environ.get("CUDA_HOME") or default)


def cublas_folders(toolkit: Path) -> list[Path]:
    """PyTorch's own cuBLAS comes first, so that PyTorch is not given another."""
    wheels = importlib.util.find_spec("nvidia")
    roots = [Path(root) for root in wheels.submodule_search_locations] if wheels else []
    found = [path.parent for root in roots for path in root.glob("*/lib/libcublas.so.*")]
    return [*found, toolkit / "lib64", toolkit / "lib"]


def describe_gpu(*, is_dry: bool) -> str:
    if is_dry:
        return "the stand-in, NOT A GPU"
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    if shutil.which(query[0]) is None:
        return "there is no nvidia-smi to name it"
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout.split("\n")[0]


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--dry", action="store_true", help="run all of it on the host's stand-in")
    parser.add_argument("--logs", type=Path, default=TOP / "logs", help="a folder for full output")
    options = parser.parse_args()
    if not PACKAGES.exists():
        carried = ", ".join(path.name for path in TOP.glob("python3.*"))
        print(f"The bundle has packages for {carried} only, so this Python's own must do.")
    options.logs.mkdir(parents=True, exist_ok=True)
    outcomes = Stages(options.logs.resolve(), is_dry=options.dry).all()

    print(f"\nThe full output is in {options.logs}.\n\n{'Stage':12} {'Result':9} Seconds")
    for each in outcomes:
        notes = f"\n{'':32}".join(each.lines[-4:])
        print(f"{each.stage:12} {each.verdict:9} {each.seconds:7.0f}  {notes}")
    return int(any(each.verdict.isupper() for each in outcomes))


if __name__ == "__main__":
    sys.exit(main())
