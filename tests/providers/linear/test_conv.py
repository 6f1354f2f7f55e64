"""Conv against its definition in numpy."""

import itertools

import numpy as np
import pytest

from support.backends import CUDA, each_backend
from support.cases import (
    Case,
    Constant,
    View,
    any_form,
    assert_cases,
    assert_rounded_once,
    build,
    each_configuration,
    each_configuration_and_cuda,
    each_half_type,
    each_tier,
    run_cases,
    small_integers,
)
from support.cli import WeftError
from support.graphs import assert_matches_peer, floats


def convolve(x, w, bias, group, strides, dilations, pads=None, auto_pad="NOTSET"):
    rank = x.ndim - 2
    sizes = np.array(x.shape[2:])
    extents = (np.array(w.shape[2:]) - 1) * dilations + 1
    before, after = np.reshape(pads or [0] * 2 * rank, (2, rank))
    if auto_pad.startswith("SAME"):
        total = np.maximum((-(-sizes // strides) - 1) * strides + extents - sizes, 0)
        before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
        after = total - before
    padded = np.pad(x, [(0, 0), (0, 0), *zip(before, after, strict=True)])
    shape = (sizes + before + after - extents) // strides + 1
    out = np.zeros((len(x), group, len(w) // group, shape.prod()), x.dtype)
    for tap in np.ndindex(w.shape[2:]):
        window = [
            slice(at * dilation, at * dilation + (count - 1) * stride + 1, stride)
            for at, dilation, count, stride in zip(tap, dilations, shape, strides, strict=True)
        ]
        under = padded[(..., *window)].reshape(len(x), group, w.shape[1], shape.prod())
        out += w[(..., *tap)].reshape(group, len(w) // group, w.shape[1]) @ under
    if bias is not None:
        out += bias.reshape(group, -1, 1)
    return out.reshape(len(x), len(w), *shape)


def conv(random, x_shape, w_shape, dtype=np.float32, **given):
    ones = [1] * (len(x_shape) - 2)
    x, w = small_integers(random, x_shape, dtype), small_integers(random, w_shape, dtype)
    bias = small_integers(random, w_shape[:1], dtype) if random.random() < 0.7 else None
    expected = convolve(x, w, bias, **{"group": 1, "strides": ones, "dilations": ones, **given})
    weights = Constant(w) if random.random() < 0.7 else w
    return Case("Conv", [any_form(random, x, constant=False), weights, bias], given), [expected]


def random_conv(random, dtype=np.float32):
    rank = random.choice([1, 1, 2, 2, 3, 4])
    group = int(random.choice([1, 1, 2, 3]))
    channels, filters = random.choice([1, 2, 9]), random.choice([1, 3, 16, 21])
    taps, strides, dilations = random.integers(1, 4 if rank < 3 else 3, (3, rank))
    sizes = (taps - 1) * dilations + random.integers(1, 60 // rank**2 + 2, rank)
    given = {"group": group, "strides": strides.tolist(), "dilations": dilations.tolist()}
    if random.random() < 0.5:
        given["pads"] = random.integers(0, 4, 2 * rank).tolist()
    else:
        given["auto_pad"] = str(random.choice(["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]))
    x_shape = (random.integers(1, 4), group * channels, *sizes)
    return conv(random, x_shape, (group * filters, channels, *taps), dtype, **given)


@each_configuration
def test_image_layers_with_filters_of_three_by_three(flags):
    random = np.random.default_rng(3)
    cases = []
    for sizes in [(3, 3), (7, 7), (4, 131), (30, 5), (1, 2), (14, 15), (0, 4)]:
        channels, filters = random.choice([32, 41, 64], 2)
        pads = random.integers(2 if min(sizes) < 3 else 0, 4, 4).tolist()
        cases.append(conv(random, (2, channels, *sizes), (filters, channels, 3, 3), pads=pads))
    assert_cases(cases, *flags)


@each_configuration_and_cuda
def test_depthwise_layers(flags):
    random = np.random.default_rng(2)
    cases = [
        conv(random, (2, 24, size, size + 3), (24 * filters, 1, taps, taps), group=24, **given)
        for size, taps, filters, given in [
            (56, 3, 1, {"pads": [1, 1, 1, 1]}),
            (29, 5, 2, {"pads": [2, 2, 1, 1], "strides": [2, 2]}),
            (7, 7, 1, {"pads": [3, 3, 3, 3]}),
            (9, 2, 3, {"pads": [9, 0, 0, 9], "strides": [5, 3], "dilations": [2, 4]}),
        ]
    ]
    assert_cases(cases, *flags)


@each_configuration_and_cuda
def test_random_ranks_groups_and_padding(flags):
    random = np.random.default_rng(1)
    assert_cases([random_conv(random) for _ in range(60)], *flags)


@each_backend
def test_float64(flags):
    random = np.random.default_rng(2)
    assert_cases([random_conv(random, np.float64) for _ in range(25)], *flags)


@each_configuration_and_cuda
def test_filter_banks_deep_filters_and_empty_inputs(flags):
    random = np.random.default_rng(3)
    checks = [
        conv(random, (2, 1, 640), (258, 1, 256), strides=[128]),
        conv(random, (1, 37, 301), (20, 37, 3), strides=[2], pads=[1, 1]),
        conv(random, (1, 2, 900), (20, 2, 40), strides=[5], dilations=[2], pads=[30, 30]),
        conv(random, (3, 129, 4), (128, 129, 3), pads=[1, 1]),
        conv(random, (1, 128, 1), (1, 128, 1)),
        conv(random, (2, 64, 17, 15), (70, 64, 3, 3), pads=[1, 1, 1, 1]),
        conv(random, (1, 24, 40, 40), (24, 1, 5, 5), group=24, auto_pad="SAME_UPPER"),
        conv(random, (1, 3, 1), (16, 3, 9), pads=[4, 4]),
        conv(random, (3, 40, 5, 6), (14, 20, 1, 1), group=2),
        conv(random, (2, 20, 9), (7, 20, 1)),
        conv(random, (2, 20, 9), (7, 20, 1), strides=[2]),
        conv(random, (2, 20, 0), (7, 20, 1), pads=[1, 1]),
        conv(random, (0, 3, 8), (16, 3, 3)),
        conv(random, (2, 0, 8), (16, 0, 3)),
        conv(random, (2, 3, 0), (16, 3, 3), pads=[2, 2]),
    ]
    assert_cases(checks, *flags)


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER", "VALID"])
def test_automatic_padding_is_onnx_runtimes(auto_pad):
    inputs = [floats(1, 2, 7, 8), Constant(floats(3, 2, 4, 3))]
    assert_matches_peer(*build([Case("Conv", inputs, {"auto_pad": auto_pad, "strides": [2, 2]})]))


@each_configuration_and_cuda
def test_fused_activation(flags):
    random = np.random.default_rng(4)
    checks = [random_conv(random) for _ in range(12)]
    for case, expected in checks:
        case.domain = "weft"
        case.attributes["activation"] = "Relu"
        expected[0] = np.maximum(expected[0], 0)
    assert_cases(checks, *flags)


@each_backend
def test_pointwise_filters_on_every_view(flags):
    random = np.random.default_rng(5)
    x, w = (small_integers(random, shape, np.float32) for shape in [(2, 36, 3, 4), (10, 18, 1, 1)])
    expected = [convolve(x, w, None, 2, [1, 1], [1, 1])]
    views = [View(x, order, flip) for order in itertools.permutations(range(4)) for flip in (0, 1)]
    assert_cases([(Case("Conv", [view, w], {"group": 2}), expected) for view in views], *flags)


def test_cuda_takes_more_patches_than_fit_a_tile():
    """They are cut within an image, and between images."""
    random = np.random.default_rng(6)
    shapes = [(1, 33, 4100), (3, 33, 1400)]
    assert_cases([conv(random, shape, (2, 33, 32), np.float64) for shape in shapes], *CUDA)


@each_backend
@each_half_type
def test_half_types_are_summed_in_float32(dtype, flags):
    checks = []
    for filters, channels, taps in [(8, 1, 3), (6, 8, 3), (6, 24, 1)]:
        group = 8 if channels == 1 else 1
        shapes = [(2, group * channels, 9, 7), (filters, channels, taps, taps), (filters,)]
        inputs = [floats(*shape).astype(dtype) for shape in shapes]
        sums = convolve(*(array.astype(np.float64) for array in inputs), group, [1, 1], [1, 1])
        checks.append((Case("Conv", inputs, {"group": group}), [sums]))
    assert_rounded_once(checks, *flags)


@each_tier
@pytest.mark.parametrize("filters", [24, 40])
def test_an_image_has_the_same_bits_whatever_the_threads_and_its_batch(flags, filters):
    """Constant filters give the bits of others, unless they are enough for Winograd's method."""
    x, w, bias = floats(5, 64, 9, 9), floats(filters, 64, 3, 3), floats(filters)
    for forms in [[w, Constant(w)]] if filters < 32 else [[w], [Constant(w)]]:
        cases = [Case("Conv", [x[-n:], form, bias]) for n in (1, 5) for form in forms]
        runs = [run_cases(cases, *flags, "--threads", threads) for threads in (1, 2, 3)]
        [whole] = runs[0][-1]
        np.testing.assert_allclose(whole, convolve(x, w, bias, 1, [1, 1], [1, 1]), atol=2e-4)
        for [found] in (result for results in runs for result in results):
            np.testing.assert_array_equal(found, whole[-len(found) :])


@pytest.mark.parametrize(
    ("shapes", "attributes", "message"),
    [
        ([(1, 3, 8), (4, 2, 3)], {}, "has 3 channels"),
        ([(1, 4, 8), (3, 2, 3)], {"group": 2}, "group = 2"),
        ([(1, 2, 8), (4, 2, 3)], {"group": 0}, "group is 0"),
        ([(1, 2, 8), (4, 2, 3, 3)], {}, "same rank"),
        ([(1, 2, 8), (4, 2, 3), (3,)], {}, r"bias is \[3\], but must be \[4\]"),
        ([(1, 2, 2), (4, 2, 3)], {}, "has 2 elements.*spans 3"),
        ([(1, 2, 8), (4, 2, 0)], {}, "kernel of size 0"),
        ([(1, 2, 8), (4, 2, 3)], {"strides": [0]}, r"strides\[0\] is 0"),
        ([(1, 2, 8), (4, 2, 3)], {"dilations": [2**62]}, r"dilations\[0\]"),
        ([(1, 2, 8), (4, 2, 3)], {"pads": [1]}, "pads has 1 values.*needs 2"),
        ([(1, 2, 8), (4, 2, 3)], {"kernel_shape": [5]}, "weights have 3"),
        ([(1, 2, 8), (4, 2, 3)], {"auto_pad": "SAME"}, 'auto_pad is "SAME"'),
    ],
)
@each_backend
def test_wrong_shapes_and_attributes_are_named(shapes, attributes, message, flags):
    with pytest.raises(WeftError, match=message):
        run_cases([Case("Conv", [floats(*shape) for shape in shapes], attributes)], *flags)
