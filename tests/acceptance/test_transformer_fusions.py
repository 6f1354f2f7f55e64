"""In Hugging Face exports, no attention block, norm or activation is left in pieces."""

import json
from collections import Counter

import onnx
import pytest

from support import hub_models, tiny_models
from support.cli import weft
from support.graphs import graphs_in

PIECES = {"Softmax", "IsNaN", "ReduceMean", "Erf", "Tanh", "Sigmoid"}

# What may stand between a cache and the attention that reads it.
VIEWS = {"Unsqueeze", "Expand"}


def placement(path, *flags):
    result = weft("inspect", path, "--placement", "--json", *flags)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["nodes"]


def assert_caches_are_read_in_place(nodes):
    """Nothing takes a copy of a cache: only views, Shape and Attention read one."""
    caches = set()
    for node in nodes:
        if node["op"] == "Concat" and any(name.startswith("past_key") for name in node["inputs"]):
            caches.update(node["outputs"])
        elif caches & set(node["inputs"]):
            assert node["op"] in {*VIEWS, "Reshape", "Shape", "Attention"}, node
            if node["op"] == "Reshape":
                readers = [other for other in nodes if node["outputs"][0] in other["inputs"]]
                assert {other["op"] for other in readers} == {"Shape"}, node
            caches.update(node["outputs"] if node["op"] in VIEWS else [])
    return len(caches)


def assert_all_fused(folder):
    caches = 0
    for path in folder.glob("*.onnx"):
        graphs = graphs_in(onnx.load(path).graph)
        before = Counter(node.op_type for graph in graphs for node in graph.node)
        nodes = placement(path)
        after = Counter(node["op"] for node in nodes)
        assert not PIECES & set(after), path
        assert after["Attention"] == before["Softmax"] > 0, path
        assert after["RMSNormalization"] == before["ReduceMean"], path
        assert after["Rotary"] == (before["Neg"] if before["Cos"] else 0), path
        for branch in {node.get("branch") for node in nodes}:
            caches += assert_caches_are_read_in_place(
                [n for n in nodes if n.get("branch") == branch]
            )
    assert caches > 0


@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
@pytest.mark.parametrize("family", tiny_models.FAMILIES)
def test_a_tiny_export_is_fused(family, exporter):
    assert_all_fused(tiny_models.folder(family, exporter))


@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
@pytest.mark.parametrize("family", ["t5", "bart", "whisper"])
def test_attention_reads_the_states_of_a_stream_where_they_lie(family, exporter):
    path = tiny_models.folder(family, exporter) / "decoder_with_past_model.onnx"
    caches = [port.name for port in onnx.load(path).graph.input if port.name.startswith("past")]
    fixed = [name for name in caches if ".encoder." in name]
    states = [
        f"{name} fixed" if name in fixed else f"present{name[15:]} -> {name} append=2"
        for name in caches
    ]
    row_axes = ", ".join(f"{name}=0" for name in caches)
    nodes = placement(path, "--set", f"state={', '.join(states)}", "--set", f"row_axes={row_axes}")
    appended = {node["outputs"][0] for node in nodes if node["op"] == "Append"}
    spread = {node["outputs"][0] for node in nodes if node["op"] == "SourceRows"}
    read = {name for node in nodes if node["op"] == "Attention" for name in node["inputs"][1:3]}
    assert read == appended | set(fixed)
    assert {node["op"] for node in nodes if spread & set(node["inputs"])} <= {"Shape"}


@pytest.mark.models
@pytest.mark.parametrize(
    "name",
    [
        "distilbert/distilgpt2",
        "google-t5/t5-small",
        "openai/whisper-tiny",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
    ],
)
def test_a_published_model_is_fused(name):
    assert_all_fused(hub_models.exported(name))
