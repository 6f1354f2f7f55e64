"""Models whose work is mostly convolutions, and single layers of the kinds that they use."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from contest import Row, cached, model_row, noise
from runtimes import Feeds
from support import hub_models, published
from support.nodes import declare, make_model


def resnet() -> tuple[Path, Feeds]:
    folder = hub_models.exported("timm/resnet18.a1_in1k")
    return folder / "model.onnx", {"pixel_values": noise(1, 3, 224, 224)}


def wav2vec2() -> tuple[Path, Feeds]:
    folder = hub_models.exported("facebook/wav2vec2-base-960h")
    return folder / "model.onnx", {"input_values": noise(1, 5 * 16000)}


def piper() -> tuple[Path, Feeds]:
    phonemes = np.zeros((1, 121), np.int64)
    phonemes[0, ::2] = [1, *np.random.default_rng(0).integers(14, 39, 59), 2]
    return published.piper_voice(), {
        "input": phonemes,
        "input_lengths": np.array([phonemes.size]),
        "scales": np.array([0, 1, 0], np.float32),
    }


def layer(
    key: str, title: str, op: str, shape: tuple[int, ...], *constants: Any, **attributes: Any
) -> Row:
    """A constant is an array, the shape of random weights, or None to leave an input out."""

    def write(folder: Path) -> None:
        names = ["" if given is None else f"constant{i}" for i, given in enumerate(constants)]
        weights = [
            numpy_helper.from_array(noise(*given) / 16 if isinstance(given, tuple) else given, name)
            for name, given in zip(names, constants, strict=True)
            if name
        ]
        node = helper.make_node(op, ["x", *names], ["y"], **attributes)
        ports = [declare("x", noise(1))], [declare("y", noise(1))]
        graph = helper.make_graph([node], key, *ports, weights)
        onnx.save(make_model(graph, 19), folder / "model.onnx")

    return model_row(
        key, title, {}, lambda: (cached(key, write) / "model.onnx", {"x": noise(*shape)}), 1e-4
    )


TWICE = np.array([1, 1, 2, 2], np.float32)
SAME = {"pads": [1, 1, 1, 1]}

ROWS = [
    model_row("resnet", "ResNet-18, 224×224", {1: 1.0, 2: 1.0}, resnet, 1e-4),
    model_row("wav2vec2", "wav2vec2-base, 5 s", {1: 1.0, 2: 1.0}, wav2vec2, 2e-3),
    model_row("piper", "Piper's ljspeech-medium, 60 phonemes", {}, piper, 1e-4),
    layer(
        "depthwise", "Depthwise Conv 3×3, 144×56×56",
        "Conv", (1, 144, 56, 56), (144, 1, 3, 3), group=144, **SAME,
    ),
    layer(
        "depthwise-1d", "Depthwise Conv 31, 512×200",
        "Conv", (1, 512, 200), (512, 1, 31), group=512, pads=[15, 15],
    ),
    layer(
        "grouped", "Conv 3×3 in 32 groups, 256×28×28",
        "Conv", (1, 256, 28, 28), (256, 8, 3, 3), group=32, **SAME,
    ),
    layer(
        "transposed", "ConvTranspose 16, stride 8, 128×2000",
        "ConvTranspose", (1, 128, 2000), (128, 64, 16), strides=[8], pads=[4, 4],
    ),
    layer(
        "max-pool", "MaxPool 3×3, stride 2, 64×112×112",
        "MaxPool", (1, 64, 112, 112), kernel_shape=[3, 3], strides=[2, 2], **SAME,
    ),
    layer(
        "average-pool", "AveragePool 2×2, stride 2, 128×56×56",
        "AveragePool", (1, 128, 56, 56), kernel_shape=[2, 2], strides=[2, 2],
    ),
    layer("nearest", "Resize by 2, nearest, 64×80×80", "Resize", (1, 64, 80, 80), None, TWICE),
    layer(
        "linear", "Resize by 2, linear, 64×80×80",
        "Resize", (1, 64, 80, 80), None, TWICE, mode="linear",
    ),
]  # fmt: skip
