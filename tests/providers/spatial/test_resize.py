"""Resize in each of its modes, on random shapes."""

import numpy as np
import pytest

from support.cases import each_tier
from support.nodes import Nodes, assert_refused, ints

MAPPINGS = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]


def scales_or_sizes(nodes, shape):
    """For the last two axes."""
    if nodes.random.random() < 0.5:
        return [None, None, ints(*shape[:-2], *nodes.sizes(2, 2, 40))]
    scales = [nodes.pick([0.5, 0.7, 0.75, 1, 1.5, 2, 3.25]) for _ in range(2)]
    return [None, np.float32([1] * (len(shape) - 2) + scales)]


@each_tier
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_images_match_onnxruntime(mode, flags):
    nodes = Nodes(mode, 19)
    for _ in range(60):
        shape = [*nodes.sizes(2, 1, 3), *nodes.sizes(2, 4, 30)]
        given = {"mode": mode, "coordinate_transformation_mode": nodes.pick(MAPPINGS)}
        if mode == "nearest":
            given["nearest_mode"] = nodes.pick(ROUNDINGS)
        if mode == "cubic":
            given |= {
                "exclude_outside": nodes.pick([0, 1]),
                "cubic_coeff_a": nodes.pick([-0.5, -1.0]),
            }
        inputs = [nodes.normal(*shape), *scales_or_sizes(nodes, shape)]
        nodes.add_like_onnxruntime("Resize", inputs, 0, 0 if mode == "nearest" else 5e-5, **given)
    nodes.check(*flags)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_any_axes_with_antialiasing_and_kept_aspects_match_the_reference(dtype):
    nodes = Nodes(dtype, 19)
    for _ in range(25):
        shape = nodes.sizes(nodes.pick([1, 2, 3]), 3, 7)
        axes = nodes.random.permutation(len(shape))[: nodes.pick([1, 2])].tolist()
        mode = nodes.pick(["linear", "cubic"])
        nodes.add_like_reference(
            "Resize",
            [nodes.normal(*shape, dtype=dtype), None, None, ints(*nodes.sizes(len(axes), 2, 7))],
            0,
            1e-5,
            mode=mode,
            axes=axes,
            antialias=nodes.pick([0, 1]),
            exclude_outside=nodes.pick([0, 1]) if mode == "cubic" else 0,
            keep_aspect_ratio_policy=nodes.pick(["stretch", "not_larger", "not_smaller"]),
        )
    nodes.check()


def test_a_crop_is_filled_outside_the_image():
    nodes = Nodes("crop", 19)
    for _ in range(15):
        low, high = nodes.random.uniform(-0.3, 0.4, 2), nodes.random.uniform(0.6, 1.3, 2)
        roi = np.float32([0, 0, *low, 1, 1, *high])
        inputs = [nodes.normal(1, 2, 6, 9), roi, None, ints(1, 2, *nodes.sizes(2, 1, 12))]
        given = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 7.0}
        nodes.add_like_reference("Resize", inputs, 0, 1e-5, mode="linear", **given)
    nodes.check()


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float16", "bool", "complex128"])
def test_nearest_repeats_elements_of_any_type(dtype):
    nodes = Nodes(dtype, 19)
    x = nodes.integers([2, 3, 5], np.dtype(dtype))
    nodes.add("Resize", [x, None, np.float32([1, 2, 3])], x.repeat(2, 1).repeat(3, 2))
    nodes.check()


def test_interpolated_integers_are_rounded_and_saturate():
    nodes = Nodes("integers", 19)
    x = nodes.random.choice(np.uint8([0, 90, 255]), (5, 6))
    nodes.add_like_reference("Resize", [x, None, None, ints(11, 13)], mode="cubic")
    nodes.check()


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_older_forms(mode):
    for opset in (7, 9, 10):
        nodes = Nodes(mode, opset)
        for scales in ([1, 1, 2, 2], [1, 1, 1.5, 3.25], [1, 1, 0.6, 0.5])[: 2 + (opset == 10)]:
            x, scales = nodes.normal(1, 2, 7, 10), np.float32(scales)
            inputs, given = ([x], {"scales": scales}) if opset == 7 else ([x, scales], {})
            op = "Resize" if opset == 10 else "Upsample"
            nodes.add_like_onnxruntime(op, inputs, 0, 1e-5, mode=mode, **given)
        nodes.check()


def test_threads_share_the_rows_of_a_long_signal_and_of_an_image():
    nodes = Nodes("large", 19)
    for shape, scales in (((1, 1, 70001), [1, 1, 4]), ((1, 7, 60, 90), [1, 1, 2, 2])):
        inputs = [nodes.normal(*shape), None, np.float32(scales)]
        nodes.add_like_onnxruntime("Resize", inputs)
    nodes.add_like_onnxruntime("Resize", inputs, 0, 1e-5, mode="linear")
    nodes.check("--set", "threads=2")


def test_an_empty_result():
    nodes = Nodes("empty", 19)
    nodes.add("Resize", [nodes.normal(0, 4), None, np.float32([1, 2])], nodes.normal(0, 8))
    nodes.add("Resize", [nodes.normal(2, 4), None, None, ints(0, 8)], nodes.normal(0, 8))
    nodes.check()


@pytest.mark.parametrize(
    ("message", "rest", "given"),
    [
        ("either scales or sizes", [], {}),
        ("either scales or sizes", [None, np.float32([2])], {}),
        ("scales[1] is -1", [None, np.float32([1, -1])], {}),
        ("scales[0] is nan", [None, np.float32([np.nan, 1])], {}),
        ("cannot get the size", [None, np.float32([1, 1e30])], {}),
        ("cannot get the size -2", [None, None, ints(2, -2)], {}),
        ("one of nearest|linear|cubic", [None, np.float32([1, 1])], {"mode": "area"}),
    ],
)
def test_sizes_that_make_no_sense_are_refused(message, rest, given):
    assert_refused(message, "Resize", [np.zeros((2, 2), np.float32), *rest], **given)
