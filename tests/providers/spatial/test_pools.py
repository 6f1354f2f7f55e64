"""The pools, on random windows."""

import numpy as np
import pytest

from support.cases import each_tier
from support.nodes import Nodes, assert_refused, ints


def random_window(nodes, dilates=True):
    rank = nodes.pick([1, 1, 2, 2, 3])
    taps, strides = nodes.sizes(rank, 1, 4), nodes.sizes(rank, 1, 3)
    dilations = nodes.sizes(rank, 1, 2 if dilates else 1)
    spans = (np.array(taps) - 1) * dilations + 1
    shape = [*nodes.sizes(2, 1, 3), *(spans + nodes.sizes(rank, 0, [150, 25, 6][rank - 1]))]
    given = {"kernel_shape": taps, "strides": strides, "dilations": dilations}
    given["pads"] = [nodes.pick(range(size)) for size in taps * 2]
    return shape, given | {"ceil_mode": nodes.pick([0, 1])}


@each_tier
def test_random_windows_match_onnxruntime(flags):
    nodes = Nodes("pools", 19)
    for _ in range(60):
        shape, given = random_window(nodes)
        x = nodes.normal(*shape)
        nodes.add_like_onnxruntime("MaxPool", [x], **given)
        nodes.add_like_onnxruntime("LpPool", [x], 1e-5, p=nodes.pick([1, 2, 3]), **given)
        counts = nodes.pick([0, 1])
        nodes.add_like_onnxruntime("AveragePool", [x], 0, 1e-6, count_include_pad=counts, **given)
    nodes.check(*flags)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int8", "uint8"])
def test_indices_name_the_first_of_equal_maxima(dtype):
    nodes = Nodes(dtype, 19)
    for _ in range(25):
        shape, given = random_window(nodes)
        x = nodes.integers(shape, dtype)
        order = nodes.pick([0, 1])
        nodes.add_like_onnxruntime("MaxPool", [x], outputs=2, storage_order=order, **given)
    nodes.check()


@pytest.mark.parametrize("padding", ["VALID", "SAME_UPPER", "SAME_LOWER"])
def test_automatic_padding(padding):
    nodes = Nodes(padding, 19)
    for _ in range(20):
        shape, given = random_window(nodes, dilates=False)
        strides = np.minimum(given["strides"], given["kernel_shape"]).tolist()
        given = {"kernel_shape": given["kernel_shape"], "strides": strides, "auto_pad": padding}
        nodes.add_like_onnxruntime("MaxPool", [nodes.normal(*shape)], **given)
        nodes.add_like_onnxruntime("AveragePool", [nodes.normal(*shape)], 0, 1e-6, **given)
    nodes.check()


def test_threads_share_a_large_image():
    nodes = Nodes("large", 19)
    given = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}
    x = nodes.normal(2, 19, 57, 112)
    nodes.add_like_onnxruntime("MaxPool", [x], **given)
    nodes.add_like_onnxruntime("MaxPool", [x], outputs=2, **given)
    nodes.check("--set", "threads=2")


@pytest.mark.parametrize("length", [4, 64])
def test_nan_is_the_largest(length):
    nodes = Nodes("nan")
    x = np.arange(length, dtype=np.float32).reshape(1, 1, -1)
    x[..., 1] = np.nan
    nodes.add("MaxPool", [x], np.maximum(x[..., :-1], x[..., 1:]), kernel_shape=[2])
    nodes.check()


def test_no_images_give_no_results():
    nodes = Nodes("empty")
    for op in ("MaxPool", "AveragePool", "LpPool"):
        for lead in ((0, 2), (2, 0)):
            x, expected = (np.zeros((*lead, size), np.float32) for size in (20, 18))
            nodes.add(op, [x], expected, kernel_shape=[3])
    nodes.check()


def test_unpooling_puts_each_maximum_back():
    nodes = Nodes("unpool")
    x = nodes.normal(2, 3, 4)
    places = (np.arange(x.size) * 2 + nodes.integers([x.size], np.int64, 0, 1)).reshape(x.shape)
    nodes.add_like_onnxruntime("MaxUnpool", [x, places], kernel_shape=[2], strides=[2])
    nodes.check_with_and_without_passes()
    wrong = [x, places + 99, ints(2, 3, 8)]
    assert_refused("out of range", "MaxUnpool", wrong, kernel_shape=[2], strides=[2])


@pytest.mark.parametrize(
    ("message", "shape", "given"),
    [
        ("lacks the attribute kernel_shape", (1, 1, 4), {}),
        ("needs a rank of at least 3", (4, 4), {"kernel_shape": [2]}),
        ("kernel_shape has 2 values", (1, 1, 4), {"kernel_shape": [2, 2]}),
        ("the kernel spans 5", (1, 1, 4), {"kernel_shape": [5]}),
        ("strides[0] is 0", (1, 1, 4), {"kernel_shape": [2], "strides": [0]}),
        ("too many taps", (1, 1, 1, 1, 1), {"kernel_shape": [1] * 3, "pads": [2**31 - 1] * 6}),
    ],
)
def test_a_window_that_cannot_slide_is_refused(message, shape, given):
    assert_refused(message, "MaxPool", [np.zeros(shape, np.float32)], **given)
