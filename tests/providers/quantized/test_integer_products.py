"""Products and convolutions of integers, against numpy and ONNX's reference."""

import itertools

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from support.cases import Case, Constant, any_form, assert_cases, build, run_cases
from support.cli import WeftError
from support.graphs import peer_outputs
from support.quantizing import MICROSOFT, codes, packed, scales, spread

# Of these tiers, only the second widens many rows of bytes to 16 bits.
TIERS = [("--threads", 1, "--set", f"cpu-blas.isa={name}") for name in ("portable", "avx2")]
each_way = pytest.mark.parametrize("flags", [("--threads", 3), *TIERS])
SIGNS = list(itertools.product([np.uint8, np.int8], repeat=2))

# The shapes of A and B, and of the parameters of each.
SHAPES = [
    ((1, 1), (1, 1), (), ()),
    ((7, 33), (33, 19), (1,), (19,)),
    ((7, 33), (33, 7), (7,), (7,)),
    ((2, 3, 5, 64), (64, 40), (), (1, 40)),
    ((2, 5, 9), (9, 17), (2, 5, 1), ()),
    ((2, 1, 5, 9), (3, 9, 17), (5, 1), (3, 1, 17)),
    ((5, 9), (3, 9, 1), (), ()),
    ((9,), (2, 9, 4), (), (4,)),
    ((2, 3, 9), (9,), (), ()),
    ((3, 0), (0, 4), (), (4,)),
    ((0, 3), (3, 4), (), ()),
    ((41, 1100), (1100, 70), (41,), (70,)),
    ((700, 1100), (1100, 5), (700,), ()),
    ((2, 40, 21), (21, 300), (), (300,)),
]


def for_rows(parameter):
    return parameter[:, None] if parameter.ndim == 1 and parameter.size > 1 else parameter


def exact_sums(a, b, a_zero, b_zero):
    return np.asarray((a.astype(np.int64) - for_rows(a_zero)) @ (b.astype(np.int64) - b_zero))


def requantized(sums, factor, zero):
    limits = np.iinfo(zero.dtype)
    rounded = np.rint(sums.astype(np.float32) * factor) + zero
    return np.asarray(np.clip(rounded, limits.min, limits.max)).astype(zero.dtype)


def matmul_checks(random, shapes, types, form):
    a, b, a_zero, b_zero = (codes(random, *pair) for pair in zip(shapes, types * 2, strict=True))
    a_scale, b_scale = scales(random, shapes[2]), scales(random, shapes[3])
    x, w, w_zero, w_scale = any_form(random, a, constant=False), *map(form, (b, b_zero, b_scale))
    sums = exact_sums(a, b, a_zero, b_zero)
    yield Case("MatMulInteger", [x, w, a_zero, w_zero]), [sums.astype(np.int32)]
    yield Case("MatMulInteger", [x, w]), [np.asarray(a.astype(np.int32) @ b.astype(np.int32))]

    both = for_rows(a_scale) * b_scale
    y_scale, y_zero = np.array(0.2, np.float32), np.array(100, types[0])
    inputs = [x, a_scale, a_zero, w, w_scale, w_zero, y_scale, y_zero]
    yield Case("QLinearMatMul", inputs), [requantized(sums, both / y_scale, y_zero)]

    bias = scales(random, b.shape[-1:] if b.ndim > 1 else [1])
    inputs = [x, w, a_scale, w_scale, a_zero, w_zero, bias]
    wanted = sums.astype(np.float32) * both + bias
    yield Case("MatMulIntegerToFloat", inputs, domain=MICROSOFT), [wanted]


@each_way
def test_products_are_exact_for_all_signs_and_parameter_shapes(flags):
    random = np.random.default_rng(0)
    forms = itertools.product(SHAPES, SIGNS, [Constant, np.asarray])
    assert_cases([check for form in forms for check in matmul_checks(random, *form)], *flags)


def test_dynamic_quantize_matmul_is_its_two_steps():
    random = np.random.default_rng(1)
    x = np.float32(random.normal(0, 2, (2, 5, 37)))
    a, a_scale, a_zero = peer_outputs(
        *build([Case("DynamicQuantizeLinear", [x], outputs=[True] * 3)])
    )
    checks = []
    for dtype, form in itertools.product([np.int8, np.uint8], [Constant, np.asarray]):
        b, zero = codes(random, (37, 21), dtype), codes(random, [21], dtype)
        scale, bias = scales(random, [21]), scales(random, [21])
        wanted = np.float32(exact_sums(a, b, a_zero, zero)) * (a_scale * scale) + bias
        inputs = [x, *map(form, (b, scale, zero, bias))]
        checks.append((Case("DynamicQuantizeMatMul", inputs, domain=MICROSOFT), [wanted]))
    assert_cases(checks)


CONVOLUTIONS = [
    ((2, 5, 130), (21, 5, 3), {"pads": [1, 1]}),
    ((1, 90, 700), (20, 90, 3), {"pads": [1, 1], "strides": [2]}),
    ((2, 6, 7, 9), (4, 3, 2, 3), {"group": 2, "pads": [1, 0, 2, 3], "dilations": [2, 1]}),
    ((1, 4, 6, 5), (4, 1, 3, 3), {"group": 4, "pads": [1, 1, 1, 1]}),
    ((1, 2, 3, 4, 5), (3, 2, 2, 2, 2), {}),
]


def exact_convolution(x, w, attributes):
    """Sums of whole numbers in float64."""
    model, feeds = build([Case("Conv", [x, w], attributes)])
    return ReferenceEvaluator(model).run(None, feeds)[0].astype(np.int32)


def conv_checks(random, sizes, types, form):
    x, w = codes(random, sizes[0], types[0]), codes(random, sizes[1], types[1])
    per_filter = [len(w)] if types[0] == types[1] else []
    x_zero, w_zero = codes(random, [], types[0]), codes(random, per_filter, types[1])
    centred = np.float64(w) - spread(w_zero, w.shape, 0, 0)
    sums = exact_convolution(np.float64(x) - x_zero, centred, sizes[2])
    yield Case("ConvInteger", [x, form(w), x_zero, form(w_zero)], sizes[2]), [sums]

    x_scale, w_scale = scales(random, []), scales(random, per_filter)
    y_scale, y_zero = np.array(0.5, np.float32), np.array(90, types[1])
    bias = random.integers(-9999, 9999, len(w), np.int32)
    factor = np.float32(spread(x_scale * w_scale / y_scale, sums.shape, 1, 0))
    wanted = requantized(sums + spread(bias, sums.shape, 1, 0), factor, y_zero)
    inputs = [x, x_scale, x_zero, form(w), form(w_scale), form(w_zero), y_scale, y_zero, bias]
    yield Case("QLinearConv", inputs, sizes[2]), [wanted]


@each_way
def test_convolutions_are_exact_and_pad_with_the_zero_point(flags):
    random = np.random.default_rng(2)
    forms = itertools.product(CONVOLUTIONS, SIGNS, [Constant, np.asarray])
    assert_cases([check for form in forms for check in conv_checks(random, *form)], *flags)


def nbits_case(random, sizes, bits, zeros="none", groups=None, form=Constant, **attributes):
    """A node, and its exact input, weights and bias."""
    rows, depth, columns, block_size = sizes
    blocks = -(-depth // block_size)
    b = random.integers(2**bits, size=(columns, blocks, block_size))
    scale, zero = (
        scales(random, (columns, blocks)),
        random.integers(2**bits, size=(columns, blocks)),
    )
    if zeros != "packed":
        zero = np.float32(zero + 0.25) if zeros == "float" else np.full_like(zero, 2 ** (bits - 1))
    zero_input = {"none": None, "float": zero, "packed": packed(zero, bits)}[zeros]
    order = np.arange(depth, dtype=np.int32) // block_size
    if groups == "shuffled":
        random.shuffle(order)
    weights = (b.reshape(columns, -1)[:, :depth] - zero[:, order]) * np.float64(scale[:, order])
    x, bias = np.float32(random.normal(size=(*rows, depth))), scales(random, [columns])
    inputs = [packed(b, bits), scale.ravel(), zero_input, order if groups else None, bias]
    attributes.update(K=depth, N=columns, bits=bits, block_size=block_size)
    inputs = [x, *(None if array is None else form(array) for array in inputs)]
    return Case("MatMulNBits", inputs, attributes, domain=MICROSOFT), (x, weights.T, bias)


def assert_within(steps, checks, *flags):
    """Each result is as near as if every input were off by so much of its row's largest."""
    results = run_cases([case for case, _ in checks], *flags)
    for (case, (x, weights, bias)), (got,) in zip(checks, results, strict=True):
        bound = steps * np.abs(x).max(-1, keepdims=True) * np.abs(weights).sum(0) + 1e-8
        assert got.shape == bound.shape, case
        assert np.all(np.abs(got - (x @ weights + bias)) <= bound), case


NBITS_SIZES = [((), 32, 1, 16), ((1,), 100, 70, 32), ((2, 9), 333, 37, 16), ((30,), 700, 130, 256)]


@each_way
def test_matmul_nbits_rounds_its_input_to_sixteen_bits(flags):
    random = np.random.default_rng(3)
    forms = itertools.product(NBITS_SIZES, [2, 4, 8], ["none", "packed"], [None, "in order"])
    assert_within(2**-15, [nbits_case(random, *form) for form in forms], *flags)


@each_way
def test_matmul_nbits_in_floats(flags):
    random = np.random.default_rng(4)
    ways = [{"zeros": "float"}, {"groups": "shuffled", "zeros": "packed"}]
    ways += [{"form": np.asarray}, {"accuracy_level": 1}]
    forms = itertools.product(NBITS_SIZES, [2, 4, 8], ways)
    assert_within(2**-21, [nbits_case(random, s, bits, **way) for s, bits, way in forms], *flags)


def test_onnx_runtime_reads_the_packed_codes_the_same_way():
    random = np.random.default_rng(5)
    forms = itertools.product([2, 4, 8], ["none", "packed"])
    cases = [nbits_case(random, ((3,), 80, 9, 16), *form)[0] for form in forms]
    for case in cases:
        case.inputs[2] = Constant(case.inputs[2].array.reshape(9, -1))
    for (got,), wanted in zip(run_cases(cases), peer_outputs(*build(cases)), strict=True):
        np.testing.assert_allclose(got, wanted, atol=2e-4 * np.abs(wanted).max())


def test_matmul_nbits_in_float16():
    case, (x, _, bias) = nbits_case(np.random.default_rng(7), ((3,), 64, 20, 32), 4)
    halves = {0: np.float16(x), 2: Constant(np.float16(case.inputs[2].array)), 5: np.float16(bias)}
    case.inputs = [halves.get(i, given) for i, given in enumerate(case.inputs)]
    assert_cases([(case, peer_outputs(*build([case])))], tolerance=2e-3)


def test_matmul_nbits_with_no_weights_gives_its_bias():
    case, (_, _, bias) = nbits_case(np.random.default_rng(8), ((2,), 32, 3, 16), 4)
    case.inputs[1] = Constant(np.zeros((0, 2, 8), np.uint8))
    assert_cases([(case, [np.stack([bias, bias])])])


def changed(case, index=0, array=None, **attributes):
    inputs = [array if i == index and array is not None else x for i, x in enumerate(case.inputs)]
    return Case(case.op, inputs, {**case.attributes, **attributes}, domain=case.domain)


A, B, TWO = np.ones((3, 4), np.uint8), np.ones((4, 5), np.int8), np.int8([1, 2])
NBITS = nbits_case(np.random.default_rng(6), ((2,), 32, 3, 16), 4, "packed", "in order")[0]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (Case("MatMulInteger", [A, A]), "cannot multiply"),
        (Case("MatMulInteger", [A, np.float32(B)]), "is float32, but must be int8 or uint8"),
        (Case("MatMulInteger", [A, B, TWO]), "zero point is int8, but must be uint8"),
        (Case("MatMulInteger", [A, B, A]), r"\[3,4\], which does not broadcast to \[3,1\]"),
        (Case("MatMulInteger", [A, Constant(B), None, Constant(TWO)]), r"single value or \[5\]"),
        (Case("ConvInteger", [A[None], B[None, :3, :2], A[0]]), "must be a single value"),
        (changed(NBITS, N=4), "must have 64 elements"),
        (changed(NBITS, bits=3), "bits is 3"),
        (changed(NBITS, block_size=24), "power of 2"),
        (changed(NBITS, weight_prepacked=1), "packed for a GPU"),
        (changed(NBITS, 0, np.ones((2, 31), np.float32)), "cannot multiply"),
        (changed(NBITS, 4, np.full(32, 2, np.int32)), r"g_idx\[0\] is 2, but there are 2 blocks"),
    ],
)
def test_inputs_that_do_not_fit_are_named(case, message):
    with pytest.raises(WeftError, match=message):
        run_cases([case])
