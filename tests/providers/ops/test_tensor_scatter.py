"""TensorScatter, which updates a cache of fixed size."""

import numpy as np
import pytest

from support.nodes import ONE_OF_EACH_SIZE, Nodes, assert_refused, ints


@pytest.mark.parametrize("mode", ["linear", "circular"])
def test_each_row_is_written_from_its_own_start(mode):
    nodes = Nodes(mode, 24)
    for _ in range(40):
        shape, dtype = nodes.sizes(nodes.pick([2, 3, 4]), 1, 6), nodes.pick(ONE_OF_EACH_SIZE)
        axis = nodes.pick(range(1, len(shape)))
        room, count = shape[axis], nodes.pick(range(shape[axis] + 1))
        cache = nodes.integers(shape, dtype)
        update = nodes.integers([*shape[:axis], count, *shape[axis + 1 :]], dtype)
        starts = ints(*nodes.sizes(shape[0], 0, room - count if mode == "linear" else 3 * room))
        expected = cache.copy()
        for row, start in enumerate(starts):
            places = (start + np.arange(count)) % room
            expected[row].swapaxes(0, axis - 1)[places] = update[row].swapaxes(0, axis - 1)
        nodes.add("TensorScatter", [cache, update, starts], expected, axis=axis, mode=mode)
    nodes.check()


def test_an_update_that_does_not_fit_is_refused():
    cache = np.zeros((1, 4, 2), np.float32)
    assert_refused("write_indices[0] is 3", "TensorScatter", [cache, cache[:, :2], ints(3)], 24)
    assert_refused("write_indices[0] is -1", "TensorScatter", [cache, cache[:, :2], ints(-1)], 24)
    assert_refused("does not fit", "TensorScatter", [cache[:, :2], cache], 24)
    assert_refused("does not fit", "TensorScatter", [cache, cache], 24, axis=0)
