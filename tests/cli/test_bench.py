"""What `weft bench` runs and reports. No test depends on how long anything takes."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

from support.cli import weft
from support.graphs import parse

LOOP = """(int64 trips, float[3] x) => (float[3] y) {
    y = Loop(trips, , x) <body = step (int64 i, bool go, float[3] h) => (bool on, float[3] next) {
        on = Identity(go)
        next = Tanh(h)
    }>
}"""


def bench(*flags):
    result = weft("bench", "model.onnx", "--runs", 7, *flags)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize(
    ("flags", "shape"),
    [([], "[1,3]"), (["--dim", "n=40"], "[40,3]"), (["--shape", "x=5,3"], "[5,3]")],
)
def test_made_up_inputs_are_named(flags, shape):
    result = bench(*flags)
    assert result.stderr == f'weft: made up input "x": float32 {shape}\n'
    assert "over 7 runs" in result.stdout
    assert "Relu (cpu-blas)" in result.stdout


def test_percentiles_are_in_order():
    result = bench("--input", "x=x.npy", "--json")
    report = json.loads(result.stdout)
    latency = [report["latency_ms"][name] for name in ("min", "p50", "p90", "p99", "max")]
    assert (report["runs"], result.stderr) == (7, "")
    assert latency == sorted(latency)
    assert latency[0] <= report["latency_ms"]["mean"] <= latency[-1]


def test_a_loops_body_is_traced_and_counted_once():
    onnx.save(parse(LOOP), "model.onnx")
    np.save("trips.npy", np.int64(4))
    result = bench("--input", "trips=trips.npy", "--json", "--profile", "trace.json")
    operators = {row["op"]: row for row in json.loads(result.stdout)["operators"]}
    assert (operators["Tanh"]["calls"], operators["Loop"]["calls"]) == (4, 1)

    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    loop = next(event for event in events if event["name"] == "Loop")
    steps = [event for event in events if event["name"] == "Tanh"]
    assert len(steps) == 4
    assert all(loop["ts"] <= step["ts"] <= loop["ts"] + loop["dur"] for step in steps)
    # Seven runs make one profiled run, which is the one in the trace.
    inside = sum(row["ms"] for row in operators.values())
    outside = [e for e in events if not loop["ts"] <= e["ts"] < loop["ts"] + loop["dur"]]
    assert inside == pytest.approx(sum(e["dur"] for e in [loop, *outside]) / 1000)


def test_a_trace_that_cannot_be_written_is_a_failure():
    result = weft("bench", "model.onnx", "--runs", 1, "--profile", "absent/trace.json")
    assert result.returncode == 1
    assert "absent/trace.json: cannot create" in result.stderr
