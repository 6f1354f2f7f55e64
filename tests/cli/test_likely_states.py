"""The states that `weft inspect` suggests."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

from support import published
from support.cli import weft
from support.graphs import floats
from support.streaming import WIDTH, assert_close, convolution

SIGNAL = ["batch", "time", 8]
STATE = [2, "batch", 8]


def suggested(path):
    pairs = json.loads(weft("inspect", path, "--json").stdout)["likely_states"]
    line = ", ".join(f"{pair['output']} -> {pair['input']}" for pair in pairs)
    assert re.findall("state = (.*)", weft("inspect", path).stdout) == [line] * bool(pairs)
    return line


def suggested_for(inputs, outputs, op="Sum"):
    """Ports are shapes by name. Only the signature and the operator's name matter."""
    ports = [
        [
            helper.make_tensor_value_info(name, 7 if "int" in name else 1, shape)
            for name, shape in side.items()
        ]
        for side in (inputs, outputs)
    ]
    node = helper.make_node(op, [*inputs], [*outputs], domain="test")
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("test", 1)]
    graph = helper.make_graph([node], "graph", *ports)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), "model.onnx")
    return suggested("model.onnx")


@pytest.mark.parametrize(
    "line",
    [
        "h_out -> h_in, c_out -> c_in",
        "hn -> h0, cn -> c0",
        "h_n -> h_0, c_n -> c_0",
        "hn -> h, cn -> c",
        "hy -> hx, cy -> cx",
        "Y_h -> initial_h, Y_c -> initial_c",
        "stateN -> state",
        "state -> state.1",
        "out_h0 -> in_h0, out_h1 -> in_h1",
        "nextHidden -> prevHidden, new_conv_tail -> conv_tail",
        "output_states_1 -> input_states_1, output_states_2 -> input_states_2",
        "present.0.key -> past_key_values.0.key, present.0.value -> past_key_values.0.value",
    ],
)
def test_names_pair_up_in_any_order(line):
    pairs = [pair.split(" -> ") for pair in line.split(", ")]
    inputs = {"input": SIGNAL} | {name: STATE for _, name in pairs}
    outputs = {name: [None] * 3 for name, _ in reversed(pairs)} | {"output": SIGNAL}
    assert suggested_for(inputs, outputs) == line


def test_in_a_recurrent_model_equal_shapes_pair_up_in_order():
    inputs = {"x": SIGNAL, "onnx::LSTM_1": STATE, "onnx::LSTM_2": STATE}
    outputs = {"77": SIGNAL, "78": STATE, "79": STATE}
    assert suggested_for(inputs, outputs, "LSTM") == "78 -> onnx::LSTM_1, 79 -> onnx::LSTM_2"
    assert suggested_for(inputs, outputs) == ""
    assert suggested_for(inputs, outputs | {"80": STATE}, "LSTM") == ""


def test_the_axis_that_dynamo_adds_to_declared_final_states_is_passed_over():
    inputs = {"x": SIGNAL, "h0": STATE, "c0": STATE}
    outputs = {"y": SIGNAL, "hn": [2, 1, "batch", 8], "cn": [2, 1, "batch", 8]}
    assert suggested_for(inputs, outputs, "LSTM") == "hn -> h0, cn -> c0"
    assert suggested_for(inputs, outputs | {"cn": [2, 1, "batch", 9]}, "LSTM") == "hn -> h0"


def test_a_state_may_come_first():
    assert suggested_for({"h": STATE, "x": SIGNAL}, {"y": SIGNAL, "hn": STATE}) == "hn -> h"


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        ({"input": STATE}, {"output": STATE}),
        ({"hidden_states": STATE}, {"last_hidden_states": STATE}),
        ({"hidden_states": SIGNAL, "mask": [1]}, {"output_hidden_states": SIGNAL}),
        ({"wave_in": STATE, "gain": [1]}, {"wave_out": STATE}),
        ({"x": SIGNAL, "input_lengths": ["batch"]}, {"y": SIGNAL, "output_lengths": ["batch"]}),
        ({"input_0": SIGNAL, "input_1": [4]}, {"output_0": SIGNAL, "output_1": [None]}),
        ({"x": SIGNAL, "h_in": STATE}, {"y": SIGNAL, "h_out": [2, "batch", 9]}),
        ({"x": SIGNAL, "h_in": STATE}, {"y": SIGNAL, "h_out": ["batch", 8]}),
        ({"x": SIGNAL, "h_in": STATE}, {"y": SIGNAL, "h_int": STATE}),
        ({"x": SIGNAL, "h,in": STATE}, {"y": SIGNAL, "h,out": STATE}),
    ],
)
def test_nothing_is_suggested_where_nothing_fits(inputs, outputs):
    assert suggested_for(inputs, outputs, "GRU") == ""


def test_the_line_works_as_pasted():
    case, x = convolution(), floats(1, 5, WIDTH)
    onnx.save(case.model, "model.onnx")
    np.save("x.npy", x)
    (line,) = re.findall(".*state = .*", weft("inspect", "model.onnx").stdout)
    Path("weft.ini").write_text(f"[session s]\nmodel = model.onnx\n{line}\n")
    flags = ["--chunk", 2, "--input", "x=x.npy", "--output-dir", "."]
    assert weft("run", "--config", "weft.ini", "--session", "s", *flags).stderr == ""
    assert_close(np.load("output_0.npy"), case.expected(x)[0])


@pytest.mark.models
@pytest.mark.parametrize("release", ["5.1.2", "6.3"])
def test_published_models(release):
    assert suggested(published.silero_vad(release)) == "stateN -> state"
    assert suggested(published.minilm()) == ""
