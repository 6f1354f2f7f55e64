"""GroupNormalization and InstanceNormalization against numpy in float64."""

import numpy as np
import pytest

from support.backends import each_backend
from support.cases import (
    Case,
    Constant,
    assert_cases,
    assert_rounded_once,
    each_half_type,
    each_tier_and_cuda,
    run_cases,
)
from support.cli import WeftError
from support.graphs import floats

SHAPES = [(2, 6, 37), (1, 12, 5, 7), (3, 6, 1), (1, 6, 9000)]


def normalized(x, scale, bias, groups):
    grouped = x.astype(np.float64).reshape(len(x), groups, -1)
    centred = grouped - grouped.mean(-1, keepdims=True)
    normal = centred / np.sqrt(grouped.var(-1, keepdims=True) + 0.125)
    split = normal.reshape(len(x), len(scale), -1)
    return (split * scale[:, None] + bias[:, None]).reshape(x.shape).astype(x.dtype)


@each_tier_and_cuda
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-6), ("float64", 1e-12)])
def test_each_group_of_each_row_is_normalized(dtype, tolerance, flags):
    checks = []
    for shape in SHAPES:
        x = (floats(*shape) + 1).astype(dtype)
        scale, bias = (floats(shape[1], seed=seed).astype(dtype) for seed in (1, 2))
        inputs = [x, Constant(scale), bias]
        instance = Case("InstanceNormalization", inputs, {"epsilon": 0.125})
        checks.append((instance, [normalized(x, scale, bias, shape[1])]))
        for groups in (1, 3, shape[1]):
            case = Case("GroupNormalization", inputs, {"epsilon": 0.125, "num_groups": groups})
            checks.append((case, [normalized(x, scale, bias, groups)]))
    assert_cases(checks, *flags, "--threads", 3, tolerance=tolerance, opset=21)


@each_backend
@each_half_type
def test_half_types_are_normalized_in_float32(dtype, flags):
    inputs = [floats(*shape).astype(dtype) for shape in [(2, 6, 37), (6,), (6,)]]
    case = Case("GroupNormalization", inputs, {"epsilon": 0.125, "num_groups": 2})
    expected = normalized(*(array.astype(np.float64) for array in inputs), 2)
    assert_rounded_once([(case, [expected])], *flags, opset=21)


@each_backend
def test_opset_18_has_a_scale_for_each_group(flags):
    x, scale, bias = floats(2, 6, 11), floats(2, seed=1), floats(2, seed=2)
    case = Case("GroupNormalization", [x, scale, bias], {"epsilon": 0.125, "num_groups": 2})
    assert_cases([(case, [normalized(x, scale, bias, 2)])], *flags, tolerance=2e-6, opset=18)


@pytest.mark.parametrize("shape", [(0, 2, 3), (2, 0, 3), (2, 2, 0)])
@each_backend
def test_an_empty_input_gives_an_empty_output(shape, flags):
    inputs = [floats(*shape), floats(shape[1]), floats(shape[1])]
    [[found]] = run_cases([Case("InstanceNormalization", inputs)], *flags)
    assert found.shape == shape


@pytest.mark.parametrize(
    ("shape", "factors", "groups", "message"),
    [
        ((6,), 6, 2, "needs a batch and channels"),
        ((1, 6, 2), 6, 4, "do not divide into 4 groups"),
        ((1, 6, 2), 5, 2, r"scale is \[5\], but must be \[6\]"),
        ((1, 6, 2), 6, 0, "num_groups is 0"),
    ],
)
@each_backend
def test_wrong_input_is_named(shape, factors, groups, message, flags):
    inputs = [floats(*shape), floats(factors), floats(factors)]
    with pytest.raises(WeftError, match=message):
        run_cases([Case("GroupNormalization", inputs, {"num_groups": groups})], *flags, opset=21)
