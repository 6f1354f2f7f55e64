"""The attention operators of ONNX and of com.microsoft, and the others that ONNX Runtime fuses."""

import numpy as np
import pytest

from support.graphs import placed_ops
from support.nodes import Nodes, assert_refused, single_node

CLOSE = (1e-4, 2e-5)
MICROSOFT = {"domain": "com.microsoft"}


def flat(heads_apart):
    batch, _, length, _ = heads_apart.shape
    return heads_apart.transpose(0, 2, 1, 3).reshape(batch, length, -1)


def standard_attention(nodes):
    batch, groups, share, queries, keys = nodes.sizes(5, 1, 3)
    size, value_size, past = nodes.pick([4, 8]), nodes.pick([4, 6]), nodes.pick([0, 0, 5])
    inputs = [
        nodes.normal(batch, groups * share, queries, size),
        nodes.normal(batch, groups, keys, size),
        nodes.normal(batch, groups, keys, value_size),
    ]
    given = {"scale": nodes.pick([None, 0.3]), "is_causal": nodes.pick([0, 1])}
    if nodes.random.random() < 0.5:
        inputs = [flat(part) for part in inputs]
        given |= {"q_num_heads": groups * share, "kv_num_heads": groups}
    mask = nodes.normal(
        *nodes.pick([[], [batch, 1], [batch, groups * share]]), queries, past + keys
    )
    mask[..., 0] = 1
    inputs.append(nodes.pick([None, mask, mask > 0]))
    if past:
        inputs += [nodes.normal(batch, groups, past, last) for last in (size, value_size)]
    return inputs, given | {"outputs": 3 if past else 1}


@pytest.mark.parametrize("opset", [23, 24])
def test_attention_matches_onnxruntime(opset):
    nodes = Nodes("attention", opset)
    for _ in range(50):
        inputs, given = standard_attention(nodes)
        nodes.add_like_onnxruntime("Attention", inputs, *CLOSE, **given)
    nodes.check_with_and_without_passes()


def ops_with_declared_ranks(op, inputs, opset, outputs=1, **given):
    model, feeds = single_node(op, inputs, opset, outputs, **given)
    for port in model.graph.input:
        for _ in feeds[port.name].shape:
            port.type.tensor_type.shape.dim.add()
    return placed_ops(model)


def test_attention_goes_to_the_fused_kernel():
    nodes = Nodes("fused")
    for _ in range(20):
        inputs, given = standard_attention(nodes)
        ops = ops_with_declared_ranks("Attention", inputs, 24, **given)
        assert (ops.count("Attention"), ops.count("Softmax")) == (1, 0), ops


def rotary_embedding(nodes, interleaved):
    batch, heads, length = nodes.sizes(3, 1, 3)
    x, turned = nodes.normal(batch, heads, length, 8), nodes.pick([0, 4, 8])
    places = nodes.pick([None, nodes.integers([batch, length], np.int64, 0, 9)])
    shape = (batch, length) if places is None else (10,)
    tables = [nodes.normal(*shape, (turned or 8) // 2) for _ in range(2)]
    given = {"rotary_embedding_dim": turned, "interleaved": interleaved, "num_heads": heads}
    return [nodes.pick([x, flat(x)]), *tables, places], given


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embedding_matches_the_reference_on_the_fused_kernel(interleaved):
    nodes = Nodes("rotary", 23)
    for _ in range(12):
        inputs, given = rotary_embedding(nodes, interleaved)
        nodes.add_like_reference("RotaryEmbedding", inputs, *CLOSE, **given)
        assert "Rotary" in ops_with_declared_ranks("RotaryEmbedding", inputs, 23, **given)
    nodes.check_with_and_without_passes()


def padding(nodes, batch, queries, keys):
    lengths = nodes.integers([batch], np.int32, 1, keys)
    marks = (np.arange(keys) < lengths[:, None]).astype(np.int32)
    return nodes.pick([None, lengths, marks, np.repeat(marks[:, None], queries, 1)])


def test_self_attention_of_com_microsoft():
    nodes = Nodes("self")
    for _ in range(30):
        batch, heads, length = nodes.sizes(3, 1, 4)
        past = nodes.pick([0, 0, 3])
        widths = [4 * heads, 4 * heads, (4 if past else nodes.pick([4, 6])) * heads]
        inputs = [nodes.normal(batch, length, 5), nodes.normal(5, sum(widths)) / 2]
        inputs += [nodes.normal(sum(widths)), padding(nodes, batch, length, past + length)]
        bias = nodes.pick([None, nodes.normal(batch, heads, length, length)])
        inputs += [nodes.normal(2, batch, heads, past, 4)] if past else [None, bias]
        given = {"num_heads": heads, "unidirectional": nodes.pick([0, 1]), **MICROSOFT}
        given |= {"outputs": 2} if past else {"qkv_hidden_sizes": widths}
        nodes.add_like_onnxruntime("Attention", inputs, *CLOSE, **given)
        assert "Softmax" not in ops_with_declared_ranks("Attention", inputs, 20, **given)
    nodes.check_with_and_without_passes()


def test_multi_head_attention():
    nodes = Nodes("multi")
    for _ in range(30):
        batch, heads, queries, keys = nodes.sizes(4, 1, 4)
        past = nodes.pick([0, 0, 3])
        inputs = [nodes.normal(batch, heads, length, 4) for length in (queries, keys, keys)]
        is_flat = past or nodes.random.random() < 0.7
        inputs = [flat(part) if is_flat or i == 0 else part for i, part in enumerate(inputs)]
        inputs += [nodes.pick([None, nodes.normal(12 * heads)])]
        inputs += [padding(nodes, batch, queries, past + keys)]
        inputs += [nodes.pick([None, nodes.normal(1, heads, queries, past + keys)])]
        inputs += [nodes.normal(batch, heads, past, 4) for _ in range(2 if past else 0)]
        given = {"num_heads": heads, "scale": nodes.pick([None, 0.4]), **MICROSOFT}
        given |= {
            "outputs": 3 if past else 1,
            "unidirectional": int(queries == keys and is_flat > 0),
        }
        nodes.add_like_onnxruntime("MultiHeadAttention", inputs, *CLOSE, **given)
        assert "Softmax" not in ops_with_declared_ranks("MultiHeadAttention", inputs, 20, **given)
    nodes.check_with_and_without_passes()


def test_activations_and_norms_of_com_microsoft():
    nodes = Nodes("norms", 14)
    for width in (1, 7, 40):
        x, skip = nodes.normal(2, 3, width), nodes.normal(nodes.pick([1, 2]), 3, width)
        scale, shift, bias = (nodes.normal(width) for _ in range(3))
        for op, inputs in (
            ("Gelu", [x]),
            ("QuickGelu", [x]),
            ("BiasGelu", [x, bias]),
            ("FastGelu", [x]),
            ("FastGelu", [x, bias]),
            ("SkipLayerNormalization", [x, skip, scale]),
            ("SkipLayerNormalization", [x, skip, scale, shift, bias]),
            ("SkipSimplifiedLayerNormalization", [x, skip, scale, bias]),
        ):
            nodes.add_like_onnxruntime(op, inputs, *CLOSE, **MICROSOFT)
        nodes.add_like_onnxruntime("SimplifiedLayerNormalization", [x, scale], *CLOSE, epsilon=0.1)
    nodes.check_with_and_without_passes()


def test_embeddings_with_their_norm():
    nodes = Nodes("embeddings")
    for has_kinds in (False, True):
        ids, kinds, places = (nodes.integers([2, 5], np.int32, 0, 5) for _ in range(3))
        words, positions, segments = (nodes.normal(6, 8) for _ in range(3))
        mask = np.int32([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]])
        inputs = [ids, kinds if has_kinds else None, words, positions]
        inputs += [segments if has_kinds else None, nodes.normal(8), nodes.normal(8), mask]
        inputs += [places] if has_kinds else []
        nodes.add_like_onnxruntime("EmbedLayerNormalization", inputs, *CLOSE, 3, **MICROSOFT)
    nodes.check_with_and_without_passes()


def test_fused_products():
    nodes = Nodes("products")
    for _ in range(25):
        batch = nodes.sizes(nodes.pick([0, 1, 2]), 2, 3)
        inputs, given = [], {"alpha": nodes.pick([1.0, 0.5]), **MICROSOFT}
        for side, shape in (("A", [4, 5]), ("B", [5, 6])):
            swaps, moves = nodes.pick([0, 1]), nodes.pick([0, 1]) if batch else 0
            rows, columns = shape[::-1] if swaps else shape
            inputs.append(nodes.normal(*([rows, *batch] if moves else [*batch, rows]), columns))
            given |= {f"trans{side}": swaps, f"transBatch{side}": moves}
        nodes.add_like_onnxruntime("FusedMatMul", inputs, *CLOSE, **given)
    inputs = [nodes.normal(3, 4), nodes.normal(5, 4), nodes.normal(5)]
    given = {"activation": "LeakyRelu", "activation_alpha": 0.2, "transB": 1, **MICROSOFT}
    nodes.add_like_onnxruntime("FusedGemm", inputs, *CLOSE, **given)
    inputs = [nodes.normal(1, 2, 5, 5), nodes.normal(3, 2, 3, 3), nodes.normal(3)]
    for name, limits in (("Relu", None), ("Clip", [0.0, 1.5]), ("HardSigmoid", [0.3, 0.4])):
        given = {"activation": name, "activation_params": limits, "pads": [1] * 4, **MICROSOFT}
        nodes.add_like_onnxruntime("FusedConv", inputs, *CLOSE, **given)
    nodes.check_with_and_without_passes()


def test_options_that_are_not_supported_are_refused():
    inputs = [np.zeros((1, 2, 4), np.float32), np.zeros((4, 12), np.float32)]
    assert_refused("do_rotary", "Attention", inputs, num_heads=2, do_rotary=1, **MICROSOFT)
    assert_refused("needs an attribute num_heads", "Attention", inputs, **MICROSOFT)
