"""Families that the decoder has never been told of decode by their ports' names alone."""

import pytest

from support.decoding import decode
from support.generation import assert_same, generate

pytestmark = pytest.mark.models

DECODER = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
}
SEQ2SEQ = {
    "d_model": 32,
    "decoder_start_token_id": 2,
    **{
        f"{half}_{key}": size
        for half in ["encoder", "decoder"]
        for key, size in {"layers": 2, "attention_heads": 4, "ffn_dim": 48}.items()
    },
}
FAMILIES = {
    "bloom": {"hidden_size": 32, "n_layer": 2, "n_head": 4},
    "gpt_bigcode": {"n_embd": 32, "n_layer": 2, "n_head": 4},
    "gpt_neox": DECODER,
    "mistral": {**DECODER, "num_key_value_heads": 2, "sliding_window": 4},
    "opt": {**DECODER, "ffn_dim": 48, "word_embed_proj_dim": 32},
    "qwen3": {**DECODER, "num_key_value_heads": 2, "head_dim": 8},
    "m2m_100": SEQ2SEQ,
    "marian": {**SEQ2SEQ, "decoder_vocab_size": 100},
}
INPUTS = [[5, 9, 33, 70, 8, 2], [44, 2], [17, 18, 50, 2]]


@pytest.mark.parametrize("family", FAMILIES)
def test_beams_are_those_of_transformers(tmp_path, family):
    import torch
    import transformers
    from optimum.exporters.onnx import onnx_export_from_model

    ids = {"vocab_size": 100, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(family, **ids, **FAMILIES[family])
    if config.is_encoder_decoder:
        kind, task = transformers.AutoModelForSeq2SeqLM, "text2text-generation-with-past"
    else:
        kind, task = transformers.AutoModelForCausalLM, "text-generation-with-past"
    torch.manual_seed(0)
    model = kind.from_config(config).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.2 * torch.randn_like(parameter)
    expected = [generate(model, source, num_beams=3, max_new_tokens=10) for source in INPUTS]

    onnx_export_from_model(model, tmp_path, task=task, do_validation=False)
    found = decode(tmp_path, INPUTS, "--beams=3", "--max-new-tokens=10")
    for hypotheses, wanted in zip(found, expected, strict=True):
        assert_same(hypotheses, wanted)
