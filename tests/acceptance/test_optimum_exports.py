"""Optimum's exports of five families, cleaned up by `weft edit`.

Every result passes ONNX's checker, and gives PyTorch's outputs both in ONNX Runtime and in Weft.
"""

import functools
from pathlib import Path

import numpy as np
import onnx
import pytest

from support.cli import run_model
from support.editing import edit, peer_session, refusal, tensors_in
from support.graphs import floats
from support.optimum_models import (
    AUDIO_FRAMES,
    FAMILIES,
    MEL_BINS,
    VOCABULARY,
    exported,
    pytorch_model,
)

pytestmark = [pytest.mark.models, pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])]

DECODERS = [family for family in FAMILIES if family != "albert"]
FIRST_STEP, LATER_STEP = "decoder_model.onnx", "decoder_with_past_model.onnx"
ROWS, SOURCE_LENGTH, PROMPT_LENGTH = 3, 7, 4
ATOL = 1e-4


def tokens(length):
    return np.random.default_rng(length).integers(3, VOCABULARY, (ROWS, length))


def padding_mask(length):
    mask = np.ones((ROWS, length), np.int64)
    mask[1, -2:] = 0
    return mask


def call(module, **inputs):
    import torch

    arrays = {k: torch.tensor(v) if isinstance(v, np.ndarray) else v for k, v in inputs.items()}
    with torch.no_grad():
        return module(**arrays)


def cache_tensors(cache, prefix):
    """A cache of transformers, under Optimum's names."""
    found = {}
    for layer, tensors in enumerate(cache.to_legacy_cache()):
        parts = [""] if len(tensors) == 2 else ["decoder.", "encoder."]
        names = [f"{prefix}.{layer}.{part}{kind}" for part in parts for kind in ("key", "value")]
        found |= {name: t.numpy().copy() for name, t in zip(names, tensors, strict=True)}
    return found


def decoder_cases(step, feeds_for):
    """A prompt and then one token. `step(ids, start, cache)` runs PyTorch."""
    cases, cache, past = {}, None, {}
    for name, ids, start in [
        (FIRST_STEP, tokens(PROMPT_LENGTH), 0),
        (LATER_STEP, tokens(1), PROMPT_LENGTH),
    ]:
        result = step(ids, start, cache)
        cache = result.past_key_values
        expected = {"logits": result.logits.numpy(), **cache_tensors(cache, "present")}
        cases[name] = ({"input_ids": ids, **feeds_for(ids, start), **past}, expected)
        past = cache_tensors(cache, "past_key_values")
    return cases


def positions(ids, start):
    return np.arange(start, start + ids.shape[1])


def gpt2_cases(model):
    def feeds_for(ids, start):
        return {
            "attention_mask": np.ones((ROWS, start + ids.shape[1]), np.int64),
            "position_ids": np.tile(positions(ids, start), (ROWS, 1)),
        }

    def step(ids, start, cache):
        return call(model, input_ids=ids, past_key_values=cache, **feeds_for(ids, start))

    return decoder_cases(step, feeds_for)


def seq2seq_cases(model, source):
    encoded = call(model.get_encoder(), **source)
    hidden = encoded.last_hidden_state.numpy()
    mask = {name: array for name, array in source.items() if name == "attention_mask"}

    def feeds_for(ids, start):
        return {
            "encoder_hidden_states": hidden,
            "encoder_attention_mask": source.get("attention_mask"),
            "cache_position": positions(ids, start),
        }

    def step(ids, _, cache):
        return call(
            model, decoder_input_ids=ids, encoder_outputs=encoded, past_key_values=cache, **mask
        )

    return {
        "encoder_model.onnx": (source, {"last_hidden_state": hidden}),
        **decoder_cases(step, feeds_for),
    }


@functools.cache
def cases_of(family):
    """For each exported file, more inputs than it needs, and PyTorch's outputs by name."""
    model = pytorch_model(family)
    text = {"input_ids": tokens(SOURCE_LENGTH), "attention_mask": padding_mask(SOURCE_LENGTH)}
    if family == "albert":
        feeds = {**text, "token_type_ids": tokens(SOURCE_LENGTH) % 2}
        return {"model.onnx": (feeds, {k: v.numpy() for k, v in call(model, **feeds).items()})}
    if family == "gpt2":
        return gpt2_cases(model)
    audio = {"input_features": floats(ROWS, MEL_BINS, AUDIO_FRAMES)}
    return seq2seq_cases(model, audio if family == "whisper" else text)


def assert_matches_pytorch(path, feeds, expected):
    peer = peer_session(path)
    feeds = {port.name: feeds[port.name] for port in peer.get_inputs()}
    for runtime, found in [("peer", peer.run(None, feeds)), ("Weft", run_model(path, feeds))]:
        for port, got in zip(peer.get_outputs(), found, strict=True):
            wanted, place = expected[port.name], f"{path.name}: {port.name} in {runtime}"
            np.testing.assert_allclose(got, wanted, rtol=0, atol=ATOL, err_msg=place, strict=True)


def cleaned(path: Path, folder: Path):
    """Yields the model after each further edit."""
    for verb in ("dedupe", "slices-int32", "externalize", "embed"):
        edit(verb, path, out=folder / f"{verb}.onnx")
        path = folder / f"{verb}.onnx"
        yield path


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.usefixtures("provider")
def test_each_edit_keeps_the_outputs(family, exporter, tmp_path):
    for name, (feeds, expected) in cases_of(family).items():
        source = exported(family, exporter) / name
        assert_matches_pytorch(source, feeds, expected)
        for path in cleaned(source, tmp_path):
            assert_matches_pytorch(path, feeds, expected)
        moved = onnx.load(tmp_path / "externalize.onnx", load_external_data=False)
        assert max(len(tensor.raw_data) for tensor in tensors_in(moved)) < 1024


def merged(family, exporter, folder):
    halves = [exported(family, exporter) / name for name in (FIRST_STEP, LATER_STEP)]
    edit("merge-decoders", *halves, out=folder / "merged.onnx")
    return folder / "merged.onnx", halves


@pytest.mark.parametrize("family", DECODERS)
@pytest.mark.usefixtures("provider")
def test_a_merged_decoder_runs_both_steps(family, exporter, tmp_path):
    path, _ = merged(family, exporter, tmp_path)
    first, first_outputs = cases_of(family)[FIRST_STEP]
    later, later_outputs = cases_of(family)[LATER_STEP]
    empty = {
        name: np.zeros((0, array.shape[1], 1, array.shape[3]), np.float32)
        for name, array in later_outputs.items()
        if ".encoder." in name
    }
    for each in [path, *cleaned(path, tmp_path)]:
        for length in (0, 1):
            pasts = {k: v[:, :, :length] for k, v in later.items() if k.startswith("past_")}
            feeds = {**first, **pasts, "use_cache_branch": np.array([False])}
            assert_matches_pytorch(each, feeds, first_outputs)
        feeds = {**later, "use_cache_branch": np.array([True])}
        assert_matches_pytorch(each, feeds, later_outputs | empty)


@pytest.mark.parametrize("family", DECODERS)
def test_a_merged_decoder_is_little_larger_than_one_half(family, exporter, tmp_path):
    """These models are so small that their nodes, of which both sets stay, count for much."""

    def weight_bytes(path):
        return sum(len(tensor.raw_data) for tensor in tensors_in(onnx.load(path)))

    path, (first, later) = merged(family, exporter, tmp_path)
    assert weight_bytes(path) < 1.01 * weight_bytes(first)
    later_nodes = later.stat().st_size - weight_bytes(later)
    assert path.stat().st_size < 1.01 * first.stat().st_size + later_nodes


def test_a_strict_merge_misses_the_cross_attention_cache(exporter, tmp_path):
    halves = [exported("t5", exporter) / name for name in (FIRST_STEP, LATER_STEP)]
    message = refusal("merge-decoders", *halves, "--strict", "-o", tmp_path / "merged.onnx")
    assert 'output "present.0.encoder.key"' in message


def test_albert_shares_one_layer_again(exporter, tmp_path):
    """Its layers are one, but an export may repeat the weights, as this does for each reader."""
    model = onnx.load(exported("albert", exporter) / "model.onnx")
    distinct = {(t.data_type, tuple(t.dims), t.raw_data) for t in model.graph.initializer}
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    for position, node in enumerate(model.graph.node):
        if node.op_type == "MatMul" and node.input[1] in weights:
            copy = model.graph.initializer.add()
            copy.CopyFrom(weights[node.input[1]])
            copy.name = node.input[1] = f"copy_{position}"
    assert len(model.graph.initializer) > len(distinct)
    onnx.save(model, tmp_path / "repeated.onnx")
    result = edit("dedupe", tmp_path / "repeated.onnx", out=tmp_path / "out.onnx")
    assert len(result.graph.initializer) == len(distinct)
    assert_matches_pytorch(tmp_path / "out.onnx", *cases_of("albert")["model.onnx"])


def test_slices_are_narrowed(exporter, tmp_path):
    def index_types(model):
        types = {tensor.name: tensor.data_type for tensor in model.graph.initializer}
        constants = [node for node in model.graph.node if node.op_type == "Constant"]
        types |= {node.output[0]: node.attribute[0].t.data_type for node in constants}
        slices = [node for node in model.graph.node if node.op_type == "Slice"]
        return [{types.get(name) for name in node.input[1:]} for node in slices]

    source = exported("gpt2", exporter) / LATER_STEP
    before = index_types(onnx.load(source))
    after = index_types(edit("slices-int32", source, out=tmp_path / "out.onnx"))
    wide, narrow = {onnx.TensorProto.INT64}, {onnx.TensorProto.INT32}
    assert wide in before
    assert after == [narrow if types == wide else types for types in before]
