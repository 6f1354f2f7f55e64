"""TreeEnsemble on random forests, against ONNX Runtime."""

import numpy as np
import pytest
from onnx import numpy_helper

from support.graphs import peer_outputs
from support.nodes import Nodes, assert_refused, single_node

NODES, TREES, LEAVES, TARGETS = 7, 4, 8, 3


def forest(nodes):
    """Full trees of depth 3, whose node i has the children 2i + 1 and 2i + 2."""
    tree, node = np.divmod(np.arange(TREES * NODES), NODES)
    is_last = node >= 3
    children = np.where(is_last, tree * LEAVES + 2 * (node - 3), tree * NODES + 2 * node + 1)
    modes = nodes.integers([len(node)], np.uint8, 0, 6)
    sets = [[*nodes.sizes(2, -2, 2), np.nan] for _ in range(np.sum(modes == 6))]
    weights = nodes.random.uniform(0.05, 0.2, TREES * LEAVES)
    return {
        "domain": "ai.onnx.ml",
        "n_targets": TARGETS,
        "tree_roots": list(range(0, TREES * NODES, NODES)),
        "nodes_featureids": nodes.sizes(len(node), 0, 4),
        "nodes_modes": numpy_helper.from_array(modes),
        "nodes_splits": numpy_helper.from_array(nodes.integers([len(node)], np.float32, -2, 2)),
        "nodes_truenodeids": children.tolist(),
        "nodes_falsenodeids": (children + 1).tolist(),
        "nodes_trueleafs": is_last.astype(int).tolist(),
        "nodes_falseleafs": is_last.astype(int).tolist(),
        "nodes_missing_value_tracks_true": nodes.sizes(len(node), 0, 1),
        "membership_values": numpy_helper.from_array(np.float32(sets).ravel()),
        "leaf_targetids": nodes.sizes(TREES * LEAVES, 0, TARGETS - 1),
        "leaf_weights": numpy_helper.from_array(weights.astype(np.float32)),
    }


def shares(weights):
    return weights / weights.sum(1, keepdims=True)


# As the standard numbers them. ONNX Runtime has the second and the third the other way round.
TRANSFORMS = [
    lambda scores: scores,
    lambda scores: shares(np.exp(scores)),
    lambda scores: 1 / (1 + np.exp(-scores)),
    lambda scores: shares(np.exp(scores) * (scores != 0)),
]


@pytest.mark.parametrize("transform", range(len(TRANSFORMS)))
def test_random_forests(transform):
    nodes = Nodes(f"forest {transform}")
    for aggregate in range(4):
        x = nodes.integers([30, 5], np.float32, -3, 2)
        x[x == -3] = np.nan
        given = forest(nodes) | {"aggregate_function": aggregate}
        (scores,) = peer_outputs(*single_node("TreeEnsemble", [x], 20, 1, **given))
        expected = TRANSFORMS[transform](scores)
        nodes.add("TreeEnsemble", [x], expected, 0, 1e-6, post_transform=transform, **given)
    nodes.check()


def test_probit_inverts_the_normal_distribution():
    nodes = Nodes("probit")
    weights = numpy_helper.from_array(np.full(TREES * LEAVES, 0.975, np.float32))
    given = forest(nodes) | {"leaf_weights": weights, "leaf_targetids": [0] * TREES * LEAVES}
    given |= {"n_targets": 1, "aggregate_function": 0, "post_transform": 4}
    nodes.add("TreeEnsemble", [nodes.normal(1, 5)], np.float32([[1.959964]]), 1e-6, **given)
    nodes.check()


@pytest.mark.parametrize(
    ("message", "change"),
    [
        ("does not exist", {"tree_roots": [99]}),
        ("does not exist", {"n_targets": 1}),
        ("nodes_trueleafs has 1 values", {"nodes_trueleafs": [0]}),
        ("with a column 9", {"nodes_featureids": [9] * TREES * NODES}),
        (
            "has a cycle",
            {f"nodes_{side}nodeids": [0] * TREES * NODES for side in ("true", "false")},
        ),
    ],
)
def test_a_damaged_forest_is_refused(message, change):
    nodes = Nodes("damaged")
    assert_refused(message, "TreeEnsemble", [nodes.normal(2, 5)], **forest(nodes) | change)
