"""GridSample, the pools of regions and NonMaxSuppression, against ONNX Runtime."""

import numpy as np
import pytest

from support.nodes import Nodes, assert_refused, ints


@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
def test_grid_sample(mode):
    nodes = Nodes(mode)
    for _ in range(40):
        rank = 2 if mode == "cubic" else nodes.pick([2, 3])
        x = nodes.normal(2, 3, *nodes.sizes(rank, 2, 7))
        grid = nodes.normal(2, *nodes.sizes(rank, 1, 6), rank)
        given = {"padding_mode": nodes.pick(["zeros", "border", "reflection"])}
        given["align_corners"] = nodes.pick([0, 1])
        nodes.add_like_onnxruntime("GridSample", [x, grid], 0, 2e-5, mode=mode, **given)
    nodes.check()


@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
def test_points_at_no_finite_place_lie_outside(mode):
    nodes = Nodes(mode)
    grid = np.float32([np.nan, np.inf, -np.inf, 1e30]).reshape(1, 4, 1)
    nodes.add("GridSample", [nodes.normal(1, 1, 5), grid], np.zeros((1, 1, 4), "f"), mode=mode)
    nodes.check()


def boxes(nodes, count, extent):
    corners = nodes.random.uniform(-1, extent, (count, 2))
    return np.hstack([corners, corners + nodes.random.uniform(0.1, extent / 2, (count, 2))]).astype(
        "f"
    )


@pytest.mark.parametrize("opset", [10, 16])
def test_roi_align(opset):
    nodes = Nodes("align", opset)
    for _ in range(25):
        given = {"mode": nodes.pick(["avg", "max"]), "sampling_ratio": nodes.pick([0, 1, 3])}
        given |= dict(zip(["output_height", "output_width"], nodes.sizes(2, 1, 4), strict=True))
        given["spatial_scale"] = nodes.pick([0.5, 1.0])
        if opset == 16:
            given["coordinate_transformation_mode"] = nodes.pick(
                ["half_pixel", "output_half_pixel"]
            )
        inputs = [nodes.normal(2, 3, 9, 12), boxes(nodes, 5, 12), ints(0, 1, 1, 0, 1)]
        nodes.add_like_onnxruntime("RoiAlign", inputs, 0, 2e-5, **given)
    nodes.check("--set", "threads=2")


def test_max_roi_pool():
    nodes = Nodes("pool")
    for _ in range(15):
        regions = np.hstack([np.float32([[0], [1], [1], [0]]), boxes(nodes, 4, 12)])
        given = {
            "pooled_shape": [nodes.pick([1, 2, 4]), 2],
            "spatial_scale": nodes.pick([0.5, 1.0]),
        }
        nodes.add_like_onnxruntime("MaxRoiPool", [nodes.normal(2, 3, 9, 12), regions], **given)
    nodes.check()


def test_non_max_suppression():
    nodes = Nodes("suppression")
    for _ in range(30):
        count = nodes.pick([1, 7, 60])
        scores = nodes.integers([2, 3, count], np.float32) / 8
        limits = [ints(nodes.pick([0, 2, 2**62])), np.float32([nodes.pick([0, 0.2, 0.6])])]
        limits.append(nodes.pick([None, np.float32([0.25])]))
        inputs = [np.abs(boxes(nodes, 2 * count, 8)).reshape(2, count, 4), scores, *limits]
        nodes.add_like_onnxruntime("NonMaxSuppression", inputs, center_point_box=nodes.pick([0, 1]))
    nodes.check()


def test_what_does_not_fit_is_refused():
    x, box = np.zeros((2, 1, 3, 3), np.float32), np.zeros((1, 4), np.float32)
    assert_refused("region 0 is in image 2, but the batch has 2", "RoiAlign", [x, box, ints(2)])
    assert_refused("batch_indices is [2]", "RoiAlign", [x, box, ints(0, 0)])
    assert_refused("[count,5]", "MaxRoiPool", [x, box], pooled_shape=[1, 1])
    assert_refused("a coordinate for each", "GridSample", [x, x])
    assert_refused("[batch,boxes,4]", "NonMaxSuppression", [box[None], box[None]])
