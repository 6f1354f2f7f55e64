"""Softmax, LogSoftmax and the layer and RMS norms against numpy in float64."""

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

SHAPES = [(1,), (37,), (3, 1), (2, 19, 5), (3, 4, 35), (2, 3, 9, 11), (6, 130, 70), (2, 0, 3)]
each_type = pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-6), ("float64", 1e-12)])


def log_softmax(x, axes):
    shifted = x.astype(np.float64) - x.max(axes, keepdims=True, initial=-np.inf)
    with np.errstate(divide="ignore"):
        return shifted - np.log(np.exp(shifted).sum(axes, keepdims=True))


@each_tier_and_cuda
@each_type
@pytest.mark.parametrize("opset", [11, 13])
def test_softmax_on_every_axis(opset, dtype, tolerance, flags):
    checks = []
    for shape in SHAPES:
        x = (4 * floats(*shape) + 50).astype(dtype)
        for axis in [*range(-1, x.ndim), *([None] if x.ndim > 1 else [])]:
            first = ((1 if opset < 13 else -1) if axis is None else axis) % x.ndim
            logs = log_softmax(x, tuple(range(first, x.ndim)) if opset < 13 else first)
            attributes = {} if axis is None else {"axis": axis}
            checks.append((Case("Softmax", [x], attributes), [np.exp(logs).astype(dtype)]))
            checks.append((Case("LogSoftmax", [x], attributes), [logs.astype(dtype)]))
    assert_cases(checks, *flags, "--threads", 3, tolerance=tolerance, opset=opset)


def layer_norm(x, scale, bias, axis, outputs=(True,)):
    axes = tuple(range(axis % x.ndim, x.ndim))
    mean = x.mean(axes, np.float64, keepdims=True)
    inverse = 1 / np.sqrt(np.square(x - mean).mean(axes, keepdims=True) + 0.125)
    y = (x - mean) * inverse * scale + (0 if bias is None else bias)
    results = [y.astype(x.dtype), mean.astype(np.float32), inverse.astype(np.float32)]
    attributes = {"axis": axis, "epsilon": 0.125}
    case = Case("LayerNormalization", [x, Constant(scale), bias], attributes, outputs)
    return case, [result for result, wanted in zip(results, outputs, strict=False) if wanted]


@each_tier_and_cuda
@each_type
def test_layer_norm_on_every_axis(dtype, tolerance, flags):
    checks = []
    for shape in SHAPES[:-1]:
        x = floats(*shape).astype(dtype)
        for axis in range(-1, x.ndim):
            scale, bias = (floats(*shape[axis:], seed=seed).astype(dtype) for seed in (1, 2))
            checks += [layer_norm(x, scale, bias, axis), layer_norm(x, scale, None, axis)]
    assert_cases(checks, *flags, "--threads", 3, tolerance=tolerance)


@each_tier_and_cuda
@each_type
def test_rms_norm_on_every_axis(dtype, tolerance, flags):
    checks = []
    for shape in SHAPES[:-1]:
        x = (floats(*shape) + 1).astype(dtype)
        for axis in range(-1, x.ndim):
            axes = tuple(range(axis % x.ndim, x.ndim))
            root = np.sqrt(np.square(x).mean(axes, np.float64, keepdims=True) + 0.125)
            for scale in (floats(*shape[axis:]).astype(dtype), floats(shape[-1]).astype(dtype)):
                case = Case("RMSNormalization", [x, scale], {"axis": axis, "epsilon": 0.125})
                checks.append((case, [(x / root * scale).astype(dtype)]))
    assert_cases(checks, *flags, tolerance=tolerance, opset=23)


@each_backend
def test_layer_norm_gives_its_moments(flags):
    x, scale = floats(3, 4, 5), floats(4, 5)
    wanted = [(True, True, True), (True, False, True), (True, True)]
    assert_cases(
        [layer_norm(x, scale, None, 1, outputs) for outputs in wanted], *flags, tolerance=2e-6
    )


@each_backend
def test_layer_norm_broadcasts_scale_and_bias(flags):
    x = floats(5, 5, 5)
    shapes = [(), (5,), (5, 1), (1, 1, 5), (5, 1, 1), (5, 1, 5), (5, 5, 5)]
    checks = [
        layer_norm(x, floats(*scale, seed=1), floats(*bias, seed=2), axis)
        for scale in shapes
        for bias in shapes[::2]
        for axis in (1, 2)
    ]
    assert_cases(checks, *flags, tolerance=2e-6)


@each_backend
@each_type
def test_the_cores_norms_stretch_a_last_axis_of_size_1(dtype, tolerance, flags):
    x, scale, bias = (floats(*shape).astype(dtype) for shape in [(3, 1), (40,), (40,)])
    layer = Case("LayerNormalization", [x, scale, bias], {"epsilon": 0.125}, domain="weft")
    rms = Case("RMSNormalization", [x, scale], {"epsilon": 0.125}, domain="weft")
    checks = [(layer, [0 * x + bias]), (rms, [x / np.sqrt(x * x + 0.125) * scale])]
    assert_cases(checks, *flags, tolerance=tolerance)


@each_backend
def test_softmax_of_a_vocabulary_and_of_what_is_not_finite(flags):
    x = floats(4, 20000)
    x[1, 1:], x[2], x[3, 9999] = -np.inf, -np.inf, np.nan
    with np.errstate(invalid="ignore"):
        logs = log_softmax(x, 1).astype(np.float32)
    checks = [(Case("LogSoftmax", [x]), [logs]), (Case("Softmax", [x]), [np.exp(logs)])]
    assert_cases(checks, *flags, tolerance=2e-6)


@each_backend
@each_half_type
def test_half_types_are_normalized_in_float32(dtype, flags):
    x, scale, bias = (floats(*shape).astype(dtype) for shape in [(3, 700), (700,), (700,)])
    wide = [array.astype(np.float64) for array in (x, scale, bias)]
    checks = [
        (layer_norm(x, scale, bias, 1)[0], layer_norm(*wide, 1)[1]),
        (Case("LogSoftmax", [x]), [log_softmax(wide[0], 1)]),
        (Case("Softmax", [x], {"axis": 0}), [np.exp(log_softmax(wide[0], 0))]),
    ]
    assert_rounded_once(checks, *flags)


@each_tier_and_cuda
def test_a_row_has_the_same_bits_whatever_the_threads_and_its_batch(flags):
    x, scale = floats(400, 333), floats(333)
    for op, others in [("Softmax", []), ("LogSoftmax", []), ("LayerNormalization", [scale])]:
        [[whole]] = run_cases([Case(op, [x, *others])], *flags, "--threads", 1)
        cases = [Case(op, [x[-count:], *others]) for count in (1, 400)]
        for [found] in run_cases(cases, *flags, "--threads", 3):
            np.testing.assert_array_equal(found, whole[-len(found) :])


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (Case("Softmax", [floats(2, 3)], {"axis": 2}), "axis"),
        (Case("Softmax", [floats(2, 3).astype(np.int32)]), "int32"),
        (Case("LayerNormalization", [floats(2, 3), floats(3)], {"axis": -3}), "axis"),
        (Case("LayerNormalization", [floats(2, 3), floats(2)]), r"scale is \[2\].*\[2,3\]"),
        (Case("LayerNormalization", [floats(2, 3), floats(3), floats(1, 1, 3)]), "bias is"),
    ],
)
@each_backend
def test_wrong_input_is_named(case, message, flags):
    with pytest.raises(WeftError, match=message):
        run_cases([case], *flags)
