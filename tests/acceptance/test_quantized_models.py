"""Pretrained models, as ONNX Runtime's quantisers write them."""

import numpy as np
import onnx
import pytest

from support import published, quantizing
from support.cli import run_model
from support.graphs import peer_outputs, placed_ops

pytestmark = pytest.mark.models

TOKENS = np.array([[101, 1996, 4937, 2938, 2006, 1996, 13523, 1012, 102]])
FEEDS = {
    "input_ids": TOKENS,
    "attention_mask": np.ones_like(TOKENS),
    "token_type_ids": np.zeros_like(TOKENS),
}


def test_minilm_with_dynamic_quantization_is_as_near_to_float32_as_in_the_peer():
    path = quantizing.cached("minilm-dynamic", published.minilm(), quantizing.dynamic)
    (exact,) = peer_outputs(onnx.load(published.minilm()), FEEDS)
    (peer,), (got,) = peer_outputs(onnx.load(path), FEEDS), run_model(path, FEEDS)
    assert np.linalg.norm(got - exact) < 1.1 * np.linalg.norm(peer - exact)
    ops = placed_ops(onnx.load(path))
    assert (ops.count("QuantizedMatMul"), ops.count("Attention")) == (36, 6)


@pytest.mark.parametrize("form", ["QOperator", "QDQ"])
def test_minilm_in_four_bits(form, tmp_path):
    from onnxruntime.quantization import QuantFormat

    options = {"block_size": 32, "op_types_to_quantize": ("MatMul", "Gather")}
    if form == "QDQ":
        options = {"block_size": 64, "is_symmetric": True, "quant_format": QuantFormat.QDQ}
    path = quantizing.blockwise(published.minilm(), tmp_path / "model.onnx", **options)
    (wanted,), (got,) = peer_outputs(onnx.load(path), FEEDS), run_model(path, FEEDS)
    np.testing.assert_allclose(got, wanted, atol=1e-3 * np.abs(wanted).max(), strict=True)
    ops = placed_ops(onnx.load(path))
    assert ops.count("QuantizedMatMul" if form == "QDQ" else "MatMulNBits") == 36
    assert ops.count("Attention") == 6
