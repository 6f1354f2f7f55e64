"""Pretrained models from beyond sequence work, and optimised exports, against ONNX Runtime."""

from functools import partial

import numpy as np
import onnx
import onnxruntime
import pytest

from support import hub_models, published, quantizing
from support.cli import run_model
from support.graphs import peer_outputs, placed_ops
from support.nodes import declare

pytestmark = pytest.mark.models

DISTILBERT = "distilbert/distilbert-base-uncased"
MASK = 103


def peer(path, feeds):
    return onnxruntime.InferenceSession(path).run(None, feeds)


def assert_matches(path, feeds, *flags):
    found = run_model(path, feeds, *flags)
    for got, wanted in zip(found, peer(path, feeds), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-4, strict=True)
    return found


def pictures(count, height, width):
    """Smooth waves under some noise, in the range of normalised pixels."""
    random = np.random.default_rng(0)
    rows, columns = np.ogrid[:height, :width]
    rates = random.uniform(0, 0.1, (2, count, 3, 1, 1))
    waves = np.sin(rates[0] * rows) + np.cos(rates[1] * columns)
    return (waves + random.normal(0, 0.2, waves.shape)).astype(np.float32)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("timm/resnet18.a1_in1k", (1, 224, 224)),
        ("timm/resnet18.a1_in1k", (3, 161, 203)),
        ("google/vit-base-patch16-224", (2, 224, 224)),
    ],
)
def test_image_classifiers(name, shape, threads):
    path = hub_models.exported(name) / "model.onnx"
    assert_matches(path, {"pixel_values": pictures(*shape)}, "--set", f"threads={threads}")


@pytest.mark.parametrize("shape", [(1, 480, 640), (2, 333, 251)])
def test_detr(shape):
    path = hub_models.exported("facebook/detr-resnet-50") / "model.onnx"
    assert_matches(path, {"pixel_values": pictures(*shape)})


def masked_sentences():
    """The tokens of "the capital of france is [MASK].", and of a shorter one with padding."""
    tokens = np.array(
        [
            [101, 1996, 3007, 1997, 2605, 2003, MASK, 1012, 102],
            [101, 7592, MASK, 102, 0, 0, 0, 0, 0],
        ]
    )
    return {"input_ids": tokens, "attention_mask": (tokens > 0).astype(np.int64)}


@pytest.mark.parametrize("optimization", ["", "O2"])
def test_distilbert(optimization):
    path = hub_models.exported(DISTILBERT, optimization) / "model.onnx"
    assert_matches(path, masked_sentences())
    model = onnx.load(path)
    assert any(node.domain == "com.microsoft" for node in model.graph.node) == bool(optimization)
    ops = placed_ops(model)
    assert (ops.count("Attention"), ops.count("Softmax")) == (6, 0)


@pytest.mark.parametrize("optimization", ["", "O2"])
def test_quantized_distilbert_is_as_near_to_float32_as_in_the_peer(optimization):
    """A last bit can move a code, and the later layers make thousands of that one."""
    source = hub_models.exported(DISTILBERT, optimization) / "model.onnx"
    path = quantizing.cached(f"distilbert{optimization}-dynamic", source, quantizing.dynamic)
    tokens = np.random.default_rng(0).integers(1000, 30000, (4, 64))
    feeds = {"input_ids": tokens, "attention_mask": np.ones_like(tokens)}
    (exact,), (theirs,), (ours,) = peer(source, feeds), peer(path, feeds), run_model(path, feeds)
    assert np.linalg.norm(ours - exact) < 1.1 * np.linalg.norm(theirs - exact)


def test_quantized_distilbert_matches_between_the_places_where_it_rounds():
    """With the peer's codes fed in, all that is rounded must come out as it does there.

    The weights have 7 bits, since with 8 the peer's sums saturate on AVX2.
    """
    source = hub_models.exported(DISTILBERT) / "model.onnx"
    path = quantizing.cached("distilbert-7", source, partial(quantizing.dynamic, reduce_range=True))
    model, feeds = onnx.load(path), masked_sentences()
    rounders = [node for node in model.graph.node if node.op_type == "DynamicQuantizeLinear"]
    model.graph.output.extend(onnx.ValueInfoProto(name=node.input[0]) for node in rounders)
    count = len(model.graph.output)
    codes = [name for node in rounders for name in node.output]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in codes)
    expected = peer_outputs(model, feeds)

    del model.graph.output[count:]
    for node in rounders:
        model.graph.node.remove(node)
    feeds |= dict(zip(codes, expected[count:], strict=True))
    model.graph.input.extend(declare(name, feeds[name]) for name in codes)
    assert count > 25
    for got, wanted in zip(run_model(model, feeds), expected[:count], strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize("length", [5, 60])
def test_a_piper_voice_without_noise(length):
    phonemes = np.zeros((1, 2 * length + 1), np.int64)
    phonemes[0, ::2] = [1, *np.random.default_rng(0).integers(14, 39, length - 1), 2]
    feeds = {
        "input": phonemes,
        "input_lengths": np.array([phonemes.size]),
        "scales": np.float32([0, 1, 0]),
    }
    (sound,) = assert_matches(published.piper_voice(), feeds)
    assert np.abs(sound).max() > 0.05
