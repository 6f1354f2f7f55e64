"""ConvTranspose, Col2Im and DeformConv, on random windows."""

import numpy as np
import pytest

from support.cases import Case, Constant, assert_cases, each_configuration
from support.graphs import peer_outputs
from support.nodes import Nodes, assert_refused, ints, single_node


def transposed(nodes, x_shape, w_shape, dtype=np.float32, **given):
    """On small integers, whose sums are exact."""
    x, w = (nodes.integers(shape, np.float32, -3, 3) for shape in (x_shape, w_shape))
    bias = nodes.pick([None, nodes.integers([w_shape[1] * given.get("group", 1)], np.float32)])
    (expected,) = peer_outputs(*single_node("ConvTranspose", [x, w, bias], 20, 1, **given))
    x, w, bias = (None if part is None else part.astype(dtype) for part in (x, w, bias))
    case = Case("ConvTranspose", [x, nodes.pick([w, Constant(w)]), bias], given)
    return case, [expected.astype(dtype)]


def random_transposed(nodes, dtype=np.float32):
    rank, group = nodes.pick([1, 1, 2, 2, 3]), nodes.pick([1, 1, 2, 5])
    taps, strides, dilations = (nodes.sizes(rank, 1, top) for top in (4, 3, 2))
    sizes = nodes.sizes(rank, 3, [70, 12, 5][rank - 1])
    given = {"group": group, "strides": strides, "dilations": dilations}
    spans = (np.array(taps) - 1) * dilations + 1
    form = nodes.pick(["pads", "pads", "shape", "VALID", "SAME_UPPER", "SAME_LOWER"])
    if form == "pads":
        given["pads"] = nodes.sizes(2 * rank, 0, 1)
        given["output_padding"] = [nodes.pick(range(stride)) for stride in strides]
    elif form == "shape":
        whole = (np.array(sizes) - 1) * strides + spans
        given["output_shape"] = (whole - nodes.sizes(rank, 0, 2)).tolist()
    else:
        given |= {"auto_pad": form, "strides": np.minimum(strides, spans).tolist()}
    channels = group * nodes.pick([1, 2, 9])
    w_shape = [channels, nodes.pick([1, 3, 17]), *taps]
    return transposed(nodes, [nodes.pick([1, 2]), channels, *sizes], w_shape, dtype, **given)


@each_configuration
def test_random_ranks_groups_and_padding(flags):
    nodes = Nodes("transposed")
    assert_cases([random_transposed(nodes) for _ in range(50)], *flags)


@pytest.mark.parametrize("dtype", ["float64", "float16"])
def test_other_floating_types(dtype):
    nodes = Nodes(dtype)
    assert_cases([random_transposed(nodes, dtype) for _ in range(10)])


@pytest.mark.parametrize("threads", [1, 2])
def test_a_vocoder_layer_of_many_tiles(threads):
    case = transposed(Nodes("vocoder"), (1, 64, 700), (64, 32, 16), strides=[8], pads=[4, 4])
    assert_cases([case], "--set", f"threads={threads}")


def test_no_channels_leave_the_bias():
    nodes = Nodes("empty")
    x, w, bias = nodes.normal(1, 0, 3), nodes.normal(0, 2, 2), nodes.normal(2)
    nodes.add("ConvTranspose", [x, w, bias], np.broadcast_to(bias[:, None], (1, 2, 4)))
    nodes.check()


def test_col2im_adds_up_overlapping_blocks():
    nodes = Nodes("col2im")
    for _ in range(30):
        rank = nodes.pick([1, 2, 2, 3])
        taps, strides, dilations = (np.array(nodes.sizes(rank, 1, top)) for top in (3, 3, 2))
        pads = nodes.sizes(2 * rank, 0, 2)
        spans = (taps - 1) * dilations + 1
        image = spans + nodes.sizes(rank, 0, 5)
        blocks = (image + pads[:rank] + pads[rank:] - spans) // strides + 1
        x = nodes.integers([2, 2 * taps.prod(), blocks.prod()], np.float32)
        given = {"strides": strides.tolist(), "dilations": dilations.tolist(), "pads": pads}
        nodes.add_like_reference("Col2Im", [x, image, taps], **given)
    nodes.check()


def test_deformed_windows_match_onnxruntime():
    nodes = Nodes("deform", 22)
    for _ in range(20):
        group, fields, batch = nodes.sizes(3, 1, 2)
        taps, strides, dilations = (np.array(nodes.sizes(2, 1, top)) for top in (3, 2, 2))
        pads = nodes.sizes(4, 0, 1)
        spans = (taps - 1) * dilations + 1
        image = spans + nodes.sizes(2, 0, 14)
        positions = (image + pads[:2] + pads[2:] - spans) // strides + 1
        inputs = [
            nodes.normal(batch, 4, *image),
            nodes.normal(3 * group, 4 // group, *taps),
            2 * nodes.normal(batch, fields * taps.prod() * 2, *positions),
            nodes.pick([None, nodes.normal(3 * group)]),
            nodes.pick([None, nodes.normal(batch, fields * taps.prod(), *positions)]),
        ]
        given = {"strides": strides.tolist(), "dilations": dilations.tolist(), "pads": pads}
        nodes.add_like_onnxruntime(
            "DeformConv", inputs, 0, 1e-4, group=group, offset_group=fields, **given
        )
    nodes.check("--set", "threads=2")


def test_shapes_that_do_not_fit_are_refused():
    x, w = np.zeros((1, 2, 3), np.float32), np.zeros((2, 2, 2), np.float32)
    assert_refused("do not fit with group = 1", "ConvTranspose", [x, w[:1]])
    assert_refused("the bias is [2], but must be [4]", "ConvTranspose", [x, w, w[0, 0]], group=2)
    assert_refused("too few for its pads", "ConvTranspose", [x, w], pads=[3, 3])
    assert_refused("the image has 8 blocks of 2", "Col2Im", [x, ints(9), ints(2)])
    assert_refused("the offset is [1,2,3], but must be [1,2,2]", "DeformConv", [x, w, x])
