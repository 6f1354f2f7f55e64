"""What ONNX Runtime's quantisers make of exports runs as it does there, and decodes."""

import json

import numpy as np
import onnx
import pytest
from onnxruntime.quantization import QuantType
from tokenizers import Tokenizer

from support import quantizing
from support import tiny_models as tiny
from support.cli import run_model
from support.generation import decode_texts
from support.graphs import floats, peer_outputs, placed_ops

TEXTS = json.loads((tiny.FIXTURES / "answers.json").read_text())["texts"]
UNFUSED = {"MatMulInteger", "Gemm"}


def prompt_feeds(model, ids):
    """For a causal model, with empty caches."""
    tokens = np.array([ids])
    known = {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "position_ids": np.arange(len(ids))[None],
    }
    feeds = {}
    for port in model.graph.input:
        dims = [dim.dim_value for dim in port.type.tensor_type.shape.dim]
        is_cache = port.name not in known
        feeds[port.name] = np.zeros([1, *dims[1:]], np.float32) if is_cache else known[port.name]
    return feeds


def assert_as_near_as_the_peer(quantized, original, feeds):
    """A last bit can move a code by one, so the measure is what quantising itself changes."""
    exact, wanted = (peer_outputs(onnx.load(path), feeds)[0] for path in (original, quantized))
    got = run_model(quantized, feeds)[0]
    assert np.linalg.norm(got - wanted) < 0.25 * np.linalg.norm(wanted - exact)


# ONNX Runtime saturates on AVX2 unless signed weights keep to 7 bits.
WEIGHT_FORMS = {
    "signed": {"weight_type": QuantType.QInt8, "reduce_range": True},
    "unsigned, by channel": {"weight_type": QuantType.QUInt8, "per_channel": True},
}


@pytest.mark.parametrize("form", WEIGHT_FORMS)
@pytest.mark.parametrize("export", [("gpt2", "torchscript"), ("llama", "dynamo")])
def test_dynamic_language_models(export, form, tmp_path):
    source = tiny.folder(*export) / "model.onnx"
    path = quantizing.dynamic(source, tmp_path / "model.onnx", **WEIGHT_FORMS[form])
    assert_as_near_as_the_peer(path, source, prompt_feeds(onnx.load(source), [5, 17, 200, 9]))
    ops, float_ops = placed_ops(onnx.load(path)), placed_ops(onnx.load(source))
    assert "QuantizedMatMul" in ops
    assert not UNFUSED & set(ops)
    for fused in ("Attention", "Rotary", "RMSNormalization"):
        assert ops.count(fused) == float_ops.count(fused)


AUDIO = {"input_features": floats(1, tiny.MEL_BINS, tiny.AUDIO_FRAMES)}


def test_a_dynamic_speech_encoder(tmp_path):
    source = tiny.folder("whisper") / "encoder_model.onnx"
    path = quantizing.dynamic(source, tmp_path / "model.onnx", weight_type=QuantType.QUInt8)
    assert_as_near_as_the_peer(path, source, AUDIO)
    assert "ConvInteger" in placed_ops(onnx.load(path))


@pytest.mark.parametrize("activations", [QuantType.QInt8, QuantType.QUInt8, QuantType.QUInt16])
def test_a_static_speech_encoder(activations, tmp_path):
    source = tiny.folder("whisper") / "encoder_model.onnx"
    options = {"per_channel": True, "activation_type": activations}
    path = quantizing.static(source, tmp_path / "model.onnx", AUDIO, **options)
    assert_as_near_as_the_peer(path, source, AUDIO)
    assert placed_ops(onnx.load(path)).count("QuantizedMatMul") == 6


def peer_greedy(path, ids, count):
    model = onnx.load(path)
    feeds, tokens = prompt_feeds(model, ids), []
    while len(tokens) < count and tiny.END not in tokens:
        logits, *caches = peer_outputs(model, feeds)
        tokens.append(int(logits[0, -1].argmax()))
        length = len(ids) + len(tokens)
        feeds.update(zip([name for name in feeds if "past" in name], caches, strict=True))
        feeds["input_ids"], feeds["position_ids"] = np.array([[[tokens[-1]]], [[length - 1]]])
        feeds["attention_mask"] = np.ones((1, length), np.int64)
    return tokens


@pytest.mark.parametrize("ending", [".onnx", "_quantized.onnx"])
def test_a_folder_decodes_to_the_peer_s_tokens(ending, tmp_path):
    def quantize(source, target):
        quantizing.dynamic(source, target, weight_type=QuantType.QUInt8)

    folder = quantizing.quantized_folder(tiny.folder("llama"), tmp_path / "q", quantize, ending)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    found = decode_texts(folder, TEXTS[:2], "--beams=1", "--max-new-tokens=5")
    for text, hypotheses in zip(TEXTS[:2], found, strict=True):
        wanted = peer_greedy(folder / f"model{ending}", tokenizer.encode(text).ids, 5)
        assert hypotheses[0]["tokens"] == wanted


def test_inputs_get_together_what_they_get_alone(tmp_path):
    source = tiny.folder("t5", layout="merged")
    folder = quantizing.quantized_folder(
        source, tmp_path / "q", quantizing.dynamic, "_quantized.onnx"
    )
    flags = ["--beams=3", "--max-new-tokens=6"]
    together = decode_texts(folder, TEXTS, *flags, "--set=batch_size=16")
    assert together == decode_texts(folder, TEXTS, *flags, "--set=batch_size=1")
