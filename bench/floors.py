"""The least time that some work can take on this machine."""

import functools
import json
import math
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnxruntime

from runtimes import Feeds
from support.cli import BUILD_DIR

PEAKS: dict[int, float] = {}  # by number of threads
CACHE_BYTES = 32 << 20  # fewer may stay in a cache from one run to the next


@dataclass(frozen=True)
class Work:
    """Operations, and the bytes that must be read while they are done."""

    flops: float = 0
    bytes: float = 0


@functools.cache
def gauge(threads: int) -> subprocess.Popen[str]:
    command = [str(BUILD_DIR / "bench/limits"), str(threads)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def limits(threads: int) -> Work:
    """A second's operations at best, and its bytes just now: on a shared host those drift."""
    process = gauge(threads)
    assert process.stdin is not None
    assert process.stdout is not None
    print(file=process.stdin, flush=True)
    flops, reads = map(float, process.stdout.readline().split())
    PEAKS[threads] = max(flops, PEAKS.get(threads, 0))
    return Work(PEAKS[threads], reads)


def floor(stages: Sequence[Work], threads: int) -> float:
    """In seconds, for stages that follow each other."""
    best = limits(threads) if stages else Work()
    return sum(
        max(stage.flops / best.flops, stage.bytes / best.bytes if stage.bytes > CACHE_BYTES else 0)
        for stage in stages
    )


def profile(model: Path, feeds: Feeds) -> list[dict[str, Any]]:
    """Each node that runs, as ONNX Runtime's profiler describes it."""
    with tempfile.TemporaryDirectory() as scratch:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
        options.log_severity_level = 3
        options.enable_profiling = True
        options.profile_file_prefix = f"{scratch}/profile"
        session = onnxruntime.InferenceSession(model, options)
        session.run(None, feeds)
        events = json.loads(Path(session.end_profiling()).read_text())
    return [event for event in events if "input_type_shape" in event.get("args", {})]


def multiplications(op: str, inputs: list[list[int]], result: list[int]) -> int:
    if op in ("LSTM", "GRU", "RNN"):
        return math.prod(inputs[0][:2]) * (math.prod(inputs[1]) + math.prod(inputs[2]))
    if op == "ConvTranspose":
        return math.prod(inputs[0]) * math.prod(inputs[1][1:])
    if op == "Conv":
        return math.prod(result) * math.prod(inputs[1][1:])
    if op == "Gemm":
        return math.prod(inputs[0]) * result[1]
    return math.prod(result) * inputs[0][-1] if op == "MatMul" else 0


def work_of(model: Path, feeds: Feeds) -> Work:
    """That of a run's products in float32, each of which reads its second operand once."""
    flops, operands = 0, {}
    for event in profile(model, feeds):
        node = event["args"]
        inputs, outputs = (
            [next(iter(tensor.values())) for tensor in node[f"{side}_type_shape"]]
            for side in ("input", "output")
        )
        if count := multiplications(node["op_name"], inputs, outputs[0] if outputs else []):
            flops += 2 * count
            operands[event["name"]] = 4 * sum(map(math.prod, inputs[1:3]))
    return Work(flops, sum(operands.values()))
