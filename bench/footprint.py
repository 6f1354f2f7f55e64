"""The most resident memory that opening a model and running it take, mapped files included."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from floors import profile
from fresh import start_afresh
from rows import blstm, convolutions, encoders, steps
from runtimes import Feeds
from support.graphs import graphs_in

MODELS: dict[str, Callable[[], tuple[Path, Feeds]]] = {
    "BLSTM 6×512, one row of 300 frames": partial(blstm.blstm, 6, 512, [300]),
    "all-MiniLM-L6-v2, 128 tokens": encoders.minilm,
    "distilgpt2, a greedy step at 128 tokens": partial(steps.gpt2_step, 1, 128),
    "wav2vec2-base, 5 s": convolutions.wav2vec2,
    "Piper's ljspeech-medium, 60 phonemes": convolutions.piper,
    "ResNet-18, 224×224": convolutions.resnet,
    "whisper-tiny's encoder, 30 s": encoders.whisper_encoder,
}


def distinct_weight_bytes(model: Path) -> int:
    """A matrix and its transposition count once."""
    graphs = list(graphs_in(onnx.load(model).graph))
    tensors = [tensor for graph in graphs for tensor in graph.initializer]
    tensors += [a.t for g in graphs for n in g.node for a in n.attribute if a.HasField("t")]
    arrays = map(numpy_helper.to_array, tensors)
    return sum({hash(np.sort(x, axis=None).tobytes()): x.nbytes for x in arrays}.values())


def activation_bytes(model: Path, feeds: Feeds) -> int:
    """What the largest node reads and writes, without weights. More than that is live at once."""
    nodes = (event["args"] for event in profile(model, feeds))
    return max(int(node["activation_size"]) + int(node["output_size"]) for node in nodes)


def print_footprints() -> None:
    print("\n| Peak memory, MB | Distinct weights | Largest node | ONNX Runtime | Weft | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for title, make in MODELS.items():
        model, feeds = make()
        peer, ours = (
            start_afresh(name, model, feeds, 2, {}).peak_bytes for name in ("onnxruntime", "weft")
        )
        needed = distinct_weight_bytes(model), activation_bytes(model, feeds)
        sizes = " | ".join(f"{size / 1e6:.0f}" for size in (*needed, peer, ours))
        print(f"| {title} | {sizes} | {ours / peer:.2f}× |", flush=True)
