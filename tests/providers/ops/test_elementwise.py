"""Elementwise operators against numpy, over broadcasts, strides and special values."""

import math

import numpy as np
import pytest
from onnx.helper import np_dtype_to_tensor_dtype

from support.backends import each_backend
from support.nodes import (
    BFLOAT16,
    FLOATS,
    NUMBERS,
    ONE_OF_EACH_SIZE,
    REALS,
    SIGNED,
    UNSIGNED,
    Nodes,
    assert_refused,
)

pytestmark = [each_backend, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

# Of a result that is computed in float64 and rounded: (rtol, atol).
TOLERANCES = {"float16": (1e-3, 1e-6), "float32": (2e-6, 1e-6), "float64": (1e-13, 1e-14)}
erf = np.vectorize(math.erf, otypes=[float])


def softplus(x):
    return np.logaddexp(0, x)


def gelu_tanh(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


FUNCTIONS = [
    ("Abs", np.abs, {}),
    ("Neg", np.negative, {}),
    ("Sign", np.sign, {}),
    ("Floor", np.floor, {}),
    ("Ceil", np.ceil, {}),
    ("Round", np.rint, {}),
    ("Reciprocal", np.reciprocal, {}),
    ("Sqrt", np.sqrt, {}),
    ("Exp", np.exp, {}),
    ("Log", np.log, {}),
    ("Erf", erf, {}),
    *[(op, getattr(np, op.lower()), {}) for op in ("Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh")],
    *[
        (op, getattr(np, f"arc{op[1:]}"), {})
        for op in ("Asin", "Acos", "Atan", "Asinh", "Acosh", "Atanh")
    ],
    ("Relu", lambda x: np.maximum(x, 0), {}),
    ("LeakyRelu", lambda x: np.where(x < 0, x * np.float32(0.01), x), {}),
    ("LeakyRelu", lambda x: np.where(x < 0, x * 1.5, x), {"alpha": 1.5}),
    ("ThresholdedRelu", lambda x: np.where(x <= 0.5, 0, x), {"alpha": 0.5}),
    ("Elu", lambda x: np.where(x < 0, 2 * np.expm1(x), x), {"alpha": 2.0}),
    ("Selu", lambda x: 3 * np.where(x < 0, 2 * np.expm1(x), x), {"alpha": 2.0, "gamma": 3.0}),
    ("Celu", lambda x: np.where(x < 0, 2 * np.expm1(x / 2), x), {"alpha": 2.0}),
    ("Sigmoid", lambda x: 1 / (1 + np.exp(-x)), {}),
    ("HardSigmoid", lambda x: np.clip(x / 4 + 0.75, 0, 1), {"alpha": 0.25, "beta": 0.75}),
    ("Softplus", softplus, {}),
    ("Softsign", lambda x: x / (1 + np.abs(x)), {}),
]

# Each multiplies x by a gate, so its formula has no value at minus infinity.
GATED_FUNCTIONS = [
    ("HardSwish", lambda x: x * np.clip(x / 6 + 0.5, 0, 1), {}),
    ("Swish", lambda x: x / (1 + np.exp(-2 * x)), {"alpha": 2.0}),
    ("Mish", lambda x: x * np.tanh(softplus(x)), {}),
    ("Gelu", lambda x: x / 2 * (1 + erf(x / math.sqrt(2))), {}),
    ("Gelu", gelu_tanh, {"approximate": "tanh"}),
]


def operands(nodes, *dtypes):
    shape = nodes.shape()
    arrays = [nodes.values(nodes.broadcastable(shape), dtype) for dtype in dtypes]
    return [nodes.pick([array, array, np.broadcast_to(array, shape)]) for array in arrays]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_functions_of_floats(flags, dtype):
    nodes = Nodes(f"functions {dtype}", opset=24)
    extremes = np.array([-1e4, -200, -20, 20, 200, 1e4, np.inf, np.nan, 0], dtype)
    for case in FUNCTIONS + GATED_FUNCTIONS:
        op, function, attributes = case
        for x in (nodes.values(nodes.shape(), dtype), nodes.values([7, 41], dtype), extremes):
            if case in GATED_FUNCTIONS:
                x = np.where(x == -np.inf, dtype.type(-30), x)
            wanted = np.asarray(function(x.astype(np.float64))).astype(dtype)
            nodes.add(op, [x], wanted, *TOLERANCES[dtype.name], **attributes)
    nodes.check(*flags)


def test_functions_of_integers_wrap_at_the_lowest_value(flags):
    nodes = Nodes("integer functions")
    for dtype in SIGNED + UNSIGNED:
        x = nodes.values([300], dtype)
        nodes.add("Abs", [x], np.abs(x))
        nodes.add("Sign", [x], np.sign(x))
        if dtype in SIGNED:
            slope = nodes.values([300], dtype)
            nodes.add("Neg", [x], -x)
            nodes.add("Relu", [x], np.maximum(x, 0))
            nodes.add("PRelu", [x, slope], np.where(x < 0, x * slope, x))
    nodes.check(*flags)


def divide(x, y):
    return x / y if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y


BINARY = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": divide,
    "Min": np.minimum,
    "Max": np.maximum,
    "Equal": np.equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
}


@pytest.mark.parametrize("dtype", NUMBERS, ids=str)
def test_binary_operators_match_numpy_exactly(flags, dtype):
    """The inputs include overflows, divisors of 0 and -1, and NaN."""
    nodes = Nodes(f"binary {dtype}")
    for _ in range(12 if dtype.name in ("float32", "int64") else 4):
        for op, function in BINARY.items():
            x, y = operands(nodes, dtype, dtype)
            nodes.add(op, [x, y], function(x, y))
        x, y = operands(nodes, dtype, dtype)
        nodes.add("Mod", [x, y], np.fmod(x, y), fmod=1)
        if dtype.kind == "f":
            slope = nodes.values(nodes.broadcastable(x.shape), dtype)
            nodes.add("PRelu", [x, slope], np.where(x < 0, x * slope, x))
        else:
            nodes.add("Mod", [x, y], np.mod(x, y))
    nodes.check(*flags)


def test_bfloat16_arithmetic_rounds_once(flags):
    nodes = Nodes("bfloat16")
    x, y = (nodes.values([5, 300], np.float32).astype(BFLOAT16) for _ in range(2))
    nodes.add("Mul", [x, y], (x.astype(np.float32) * y.astype(np.float32)).astype(BFLOAT16))
    nodes.check(*flags)


def test_variadic_operators_broadcast_all_inputs(flags):
    nodes = Nodes("variadic", opset=13)
    for count in (1, 2, 3, 5) * 4:
        arrays = operands(nodes, *[nodes.pick(FLOATS[:2])] * count)
        stacked = np.broadcast_arrays(*arrays)
        nodes.add("Sum", arrays, sum(arrays))
        nodes.add("Mean", arrays, sum(arrays) / arrays[0].dtype.type(count))
        nodes.add("Min", arrays, np.min(stacked, axis=0))
        nodes.add("Max", arrays, np.max(stacked, axis=0))
    nodes.check(*flags)


def test_pow_with_any_pair_of_types(flags):
    nodes = Nodes("pow")
    for dtype in FLOATS:
        for exponent in (2, 3, 0.5, -1, 1, 0, -0.5, 1.7):
            x = nodes.random.normal(0, 3, nodes.shape(1)).astype(dtype)
            y = np.array(exponent, nodes.pick([dtype, np.int64]) if exponent % 1 == 0 else dtype)
            wanted = np.power(x.astype(np.float64), float(y)).astype(dtype)
            nodes.add("Pow", [x, y], wanted, *TOLERANCES[dtype.name])
            nodes.add("Pow", [x, np.full(x.shape, y)], wanted, *TOLERANCES[dtype.name])
        y = nodes.random.normal(0, 2, [40]).astype(dtype)
        nodes.add("Pow", [dtype.type(2), y], 2**y, *TOLERANCES[dtype.name])
    for dtype in (np.int32, np.int64):
        x = nodes.integers([50], dtype)
        y = nodes.integers([50], np.int64, 0, 70)
        nodes.add("Pow", [x, y], np.power(x.astype(np.int64), y).astype(dtype))
        nodes.add("Pow", [abs(x), np.float32(1.5)], (abs(x) ** 1.5).astype(dtype))
        bases = np.array([-2, -1, 0, 1, 2], dtype)
        nodes.add("Pow", [bases, dtype(-3)], np.array([0, -1, 0, 1, 0], dtype))
    nodes.check(*flags)


def test_logic_and_selection(flags):
    nodes = Nodes("logic")
    for _ in range(8):
        x, y = operands(nodes, bool, bool)
        for op, wanted in {"And": x & y, "Or": x | y, "Xor": x ^ y, "Equal": x == y}.items():
            nodes.add(op, [x, y], wanted)
        nodes.add("Not", [x], ~x)
        for dtype in ONE_OF_EACH_SIZE:
            arrays = operands(nodes, bool, dtype, dtype)
            nodes.add("Where", arrays, np.where(*arrays))
    for dtype in FLOATS:
        x = nodes.values([20, 30], dtype)
        nodes.add("IsNaN", [x], np.isnan(x))
        nodes.add("IsInf", [x], np.isinf(x))
        nodes.add("IsInf", [x], x == np.inf, detect_negative=0)
        nodes.add("IsInf", [x], x == -np.inf, detect_positive=0)
    nodes.check(*flags)


def test_clip_with_optional_inputs(flags):
    nodes = Nodes("clip")
    for dtype in NUMBERS:
        x = nodes.values([3, 200], dtype)
        low, high = dtype.type(1), dtype.type(5)
        nodes.add("Clip", [x], x)
        nodes.add("Clip", [x, low], np.maximum(x, low))
        nodes.add("Clip", [x, None, high], np.minimum(x, high))
        nodes.add("Clip", [x, low, high], np.clip(x, low, high))
        nodes.add("Clip", [x, high, low], np.clip(x, high, low))
    nodes.check(*flags)


def test_opset_7_forms(flags):
    nodes = Nodes("opset 7", opset=7)
    x = nodes.values([3, 4, 50], np.float32)
    nodes.add("Clip", [x], np.clip(x, -1, 2), min=-1.0, max=2.0)
    nodes.add("Clip", [x], np.clip(x, 0, np.finfo(np.float32).max), min=0.0)
    nodes.add("Add", [x, x[0, 0]], x + x[0, 0])
    nodes.check(*flags)


def test_batch_normalization(flags):
    for opset, attributes in ((7, {"spatial": 0}), (9, {}), (15, {"epsilon": 0.25})):
        nodes = Nodes("batch norm", opset)
        for dtype in FLOATS[:2] * 5:
            x = nodes.random.normal(size=nodes.shape(2)).astype(dtype)
            shape = x.shape[1:] if "spatial" in attributes else x.shape[1:2]
            parameters = [nodes.random.uniform(0.5, 2, shape).astype(dtype) for _ in range(4)]
            scale, bias, mean, variance = (
                p.reshape(shape + (1,) * (x.ndim - 1 - len(shape))) for p in parameters
            )
            deviation = np.sqrt(variance + np.float32(attributes.get("epsilon", 1e-5)))
            wanted = (x - mean) / deviation * scale + bias
            tolerance = 8 * np.finfo(dtype).eps
            nodes.add(
                "BatchNormalization", [x, *parameters], wanted, tolerance, tolerance, **attributes
            )
        nodes.check(*flags)


def cast(x, dtype):
    """numpy's cast, except where it is undefined: there Weft saturates, and NaN gives 0."""
    if x.dtype.kind in "iub" or dtype.kind not in "iu":
        return x.astype(dtype)
    limits = np.iinfo(dtype)
    wide = np.clip(np.nan_to_num(x.astype(np.float64)), -1e20, 1e20)
    whole = [min(max(int(value), limits.min), limits.max) for value in wide.flat]
    return np.array(whole, dtype).reshape(x.shape)


def test_cast_between_all_types(flags):
    nodes = Nodes("cast")
    for source in [*REALS, BFLOAT16]:
        for target in [*REALS, BFLOAT16]:
            x = nodes.values([3, 100], source)
            if source.kind == "f":
                x *= (10.0 ** nodes.random.integers(-3, 22, x.shape)).astype(source)
            nodes.add("Cast", [x], cast(x, target), to=np_dtype_to_tensor_dtype(target))
        nodes.add("CastLike", [x, np.zeros(0, np.float64)], x.astype(np.float64))
    nodes.check(*flags)


@pytest.mark.parametrize("half", [np.dtype(np.float16), BFLOAT16], ids=str)
def test_every_half_precision_value_and_every_tie_between_them(flags, half):
    nodes = Nodes("halves")
    every = np.arange(2**16, dtype=np.uint16).view(half)
    wide = every.astype(np.float32)
    nodes.add("CastLike", [every, wide[:1]], wide)
    ties = wide[:-1] / 2 + wide[1:] / 2
    for x in (wide, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)):
        nodes.add("CastLike", [x, every[:1]], x.astype(half))
    if half == np.float16:
        # Rounding through float32 would make a tie of each of these.
        for x in (np.nextafter(ties.astype(np.float64), limit) for limit in (np.inf, -np.inf)):
            nodes.add("CastLike", [x, every[:1]], x.astype(half))
    nodes.check(*flags)


X = np.ones((2, 3), np.float32)
CHANNELS = np.ones(3, np.float32)


@pytest.mark.parametrize(
    ("message", "op", "inputs", "attributes"),
    [
        ("shapes [2,3] and [2] do not broadcast", "Add", [X, X[:, 0]], {}),
        ("shapes [2,3] and [0] do not broadcast", "Sum", [X[0, 0], X, X[0, :0]], {}),
        ("input 1 is float64, but must be float32", "Add", [X, X.astype(np.float64)], {}),
        ("input 0 is int64, but must be float16", "Exp", [X.astype(np.int64)], {}),
        ("input 0 is float32, but must be bool", "Where", [X, X, X], {}),
        ("not defined for uint64", "Neg", [X.astype(np.uint64)], {}),
        ("need fmod = 1", "Mod", [X, X], {}),
        ('approximate is "fast"', "Gelu", [X], {"approximate": "fast"}),
        ("min has shape [2,3]", "Clip", [X, X], {}),
        ("complex64", "Cast", [X], {"to": 14}),
        ("has 3 channels", "BatchNormalization", [X, *[CHANNELS] * 3, CHANNELS[:2]], {}),
    ],
)
def test_bad_nodes_are_refused(flags, message, op, inputs, attributes):
    assert_refused(message, op, inputs, flags=flags, **attributes)
