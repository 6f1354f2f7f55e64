"""MatMul and Gemm against numpy."""

import itertools
import math
import resource
import subprocess

import numpy as np
import onnx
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
    each_configuration_and_cuda,
    each_half_type,
    each_tier,
    run_cases,
    small_integers,
)
from support.cli import PROGRAM, WeftError, weft
from support.graphs import floats

SIZES = [1, 2, 3, 5, 6, 7, 8, 13, 16, 17, 33, 64, 70]


def matmul(random, a_shape, b_shape, dtype=np.float32):
    a = small_integers(random, a_shape, dtype)
    b = small_integers(random, b_shape, dtype)
    case = Case("MatMul", [any_form(random, a, constant=False), any_form(random, b)])
    return case, [np.asarray(a @ b)]


def broadcast_from(random, shape):
    kept = shape[random.integers(len(shape) + 1) :]
    return [size if random.random() < 0.7 else 1 for size in kept]


def random_matmul(random, dtype=np.float32):
    rows, columns, depth = random.choice(SIZES, 3)
    batch = random.integers(1, 4, random.integers(4)).tolist()
    a_shape = [*broadcast_from(random, batch), rows, depth] if random.random() < 0.85 else [depth]
    b_shape = (
        [*broadcast_from(random, batch), depth, columns] if random.random() < 0.85 else [depth]
    )
    return matmul(random, a_shape, b_shape, dtype)


def random_gemm(random, dtype=np.float32):
    rows, columns, depth = random.choice([0, *SIZES], 3)
    a = small_integers(random, (rows, depth), dtype)
    b = small_integers(random, (depth, columns), dtype)
    c = small_integers(random, broadcast_from(random, [rows, columns]), dtype)
    flip_a, flip_b, has_c = random.integers(2, size=3).tolist()
    alpha, beta = random.choice([1.0, 1.0, 1.0, 0.0, -2.0], 2).tolist()
    inputs = [
        any_form(random, a.T if flip_a else a, constant=False),
        any_form(random, b.T if flip_b else b),
        any_form(random, c) if has_c else None,
    ]
    attributes = {"transA": flip_a, "transB": flip_b, "alpha": alpha, "beta": beta}
    return Case("Gemm", inputs, attributes), [(alpha * (a @ b) + has_c * beta * c).astype(dtype)]


@each_configuration_and_cuda
@pytest.mark.parametrize("make", [random_matmul, random_gemm])
def test_random_shapes_strides_and_attributes(make, flags):
    random = np.random.default_rng(1)
    assert_cases([make(random) for _ in range(100)], *flags)


@each_configuration_and_cuda
def test_products_larger_than_a_cache_block(flags):
    random = np.random.default_rng(2)
    shapes = [((200, 530), (530, 150)), ((1, 1100), (1100, 700)), ((9, 600), (600, 320))]
    shapes += [((401, 90), (90, 40)), ((5, 30, 64), (5, 64, 130))]
    assert_cases([matmul(random, *pair) for pair in shapes for _ in range(5)], *flags)


@pytest.mark.parametrize(
    ("dtype", "flags"),
    [
        *((dtype, ()) for dtype in (np.float64, np.int32, np.int64)),
        pytest.param(np.float64, CUDA, id="float64-cuda"),
    ],
)
def test_other_types(dtype, flags):
    random = np.random.default_rng(3)
    checks = [make(random, dtype) for make in (random_matmul, random_gemm) for _ in range(30)]
    assert_cases([*checks, matmul(random, (40, 300), (300, 270), dtype)], *flags)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint32, np.uint64])
def test_integers_wrap_around(dtype):
    limits = np.iinfo(dtype)
    a = np.random.default_rng(4).integers(limits.min, limits.max, (5, 5), dtype)
    [[found]] = run_cases([Case("MatMul", [a, a])])
    np.testing.assert_array_equal(found, a @ a, strict=True)


@each_configuration_and_cuda
def test_empty_operands(flags):
    random = np.random.default_rng(5)
    shapes = [((4, 0), (0, 3)), ((0, 4), (4, 3)), ((4, 3), (3, 0)), ((2, 4, 0), (3, 1, 0, 5))]
    shapes += [((0,), (0,)), ((0, 2, 3), (3, 4))]
    assert_cases([matmul(random, *pair) for pair in shapes for _ in range(4)], *flags)


ACTIVATIONS = {
    "Relu": lambda x: np.maximum(x, 0),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Tanh": np.tanh,
    "Gelu": lambda x: x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2))),
    "GeluTanh": lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    "Swish": lambda x: x / (1 + np.exp(-x)),
}


@each_configuration_and_cuda
def test_fused_bias_and_activation(flags):
    checks = []
    for name, function in ACTIVATIONS.items():
        for depth in (0, 9, 600):
            a, b, bias = floats(7, depth) / 8, floats(depth, 37) / 4, floats(37)
            inputs = [a, Constant(b), Constant(bias)]
            plain = a.astype(np.float64) @ b
            for op, extra, sums in [
                ("MatMul", {}, plain + bias),
                ("Gemm", {}, plain + bias),
                ("Gemm", {"alpha": 0.5}, plain / 2 + bias),
            ]:
                case = Case(op, inputs, {"activation": name, **extra}, domain="weft")
                checks.append((case, [function(sums).astype(np.float32)]))
    assert_cases(checks, *flags, tolerance=1e-5)


@each_backend
@each_half_type
def test_half_types_are_summed_in_float32(dtype, flags):
    random = np.random.default_rng(6)
    a, b, bias = (floats(*shape).astype(dtype) for shape in [(7, 300), (300, 37), (37,)])
    plain, added = a.astype(np.float64) @ b.astype(np.float64), bias.astype(np.float64)
    large = np.full((1, 4), 256, dtype)  # its square is above what float16 holds
    checks = [(Case("MatMul", [any_form(random, a), any_form(random, b)]), [plain]) for _ in "abcd"]
    checks += [
        (Case("Gemm", [a, b, bias], {"alpha": 0.25, "beta": 3.0}), [plain / 4 + 3 * added]),
        (Case("Gemm", [large, large], {"alpha": 1 / 64, "transB": 1}), [np.array([[4096.0]])]),
        (
            Case("MatMul", [a, Constant(b), Constant(bias)], {"activation": "Gelu"}, domain="weft"),
            [ACTIVATIONS["Gelu"](plain + added)],
        ),
    ]
    assert_rounded_once(checks, *flags)


@each_backend
def test_batches_of_many_matrices_and_of_views(flags):
    random = np.random.default_rng(7)
    checks = [matmul(random, (70000, 1, 2), (70000, 2, 1))]
    for order in itertools.permutations(range(4)):
        a, b = (small_integers(random, shape, np.float32) for shape in [(2, 3, 4, 5), (3, 5, 6)])
        for reverse in (False, True):
            view = View(a, order, reverse)
            checks += [(Case("MatMul", [view, other]), [a @ other]) for other in (b, b[0])]
    assert_cases(checks, *flags)


@each_backend
@pytest.mark.parametrize("transposed", [0, 1])
def test_a_gather_from_a_products_weights(transposed, flags):
    table, indices = floats(7, 19), np.array([[6, 0, -1], [-7, 3, 3]])
    inputs = [Constant(table.T.copy() if transposed else table), indices]

    def gather(axis):
        return Case("Gather", inputs, {"axis": axis, "transposed": transposed}, domain="weft")

    assert_cases([(gather(axis), [table.take(indices, axis)]) for axis in (0, 1)], *flags)
    indices[1, 1] = 7
    with pytest.raises(WeftError, match=r"(is|index) 7.*size 7"):
        run_cases([gather(0)], *flags)


@each_tier
def test_a_row_has_the_same_bits_whatever_the_threads_and_its_batch(flags):
    a, b = floats(210, 600), floats(600, 150)
    counts = [1, 2, 3, 4, 5, 6, 7, 8, 50, 210]
    forms = [Constant(b), b, View(b, (1, 0))]
    cases = [Case("MatMul", [a[-count:], form]) for count in counts for form in forms]
    runs = [run_cases(cases, *flags, "--threads", threads) for threads in (1, 2, 3)]
    [whole] = runs[0][-1]
    np.testing.assert_allclose(whole, a.astype(np.float64) @ b, atol=2e-4)
    for [found] in (result for results in runs for result in results):
        np.testing.assert_array_equal(found, whole[-len(found) :])


@each_tier
@pytest.mark.parametrize(("depth", "columns"), [(301, 1111), (5500, 64), (2100, 50)])
def test_few_rows_on_large_weights_have_the_bits_of_many(flags, depth, columns):
    a, b, bias = floats(20, depth), floats(depth, columns), floats(columns)
    cases = [Case("Gemm", [a[:count], Constant(b), bias]) for count in (20, 3, 4, 5, 6)]
    for threads in (1, 2):
        [whole], *few = run_cases(cases, *flags, "--threads", threads)
        np.testing.assert_allclose(whole, a.astype(np.float64) @ b + bias, atol=2e-7 * depth)
        for [found] in few:
            np.testing.assert_array_equal(found, whole[: len(found)])


@each_tier
def test_denormals_are_flushed_in_products_on_every_thread_and_nowhere_else(flags):
    tiny = np.full((300, 300), 1e-39, np.float32)
    ones = np.ones_like(tiny)
    cases = [Case("Mul", [tiny, ones]), Case("MatMul", [tiny, ones]), Case("Add", [tiny, tiny])]
    [before], [product], [after] = run_cases(cases, *flags, "--threads", 3)
    assert not product.any()
    np.testing.assert_array_equal(before, tiny)
    np.testing.assert_array_equal(after, 2 * tiny)


@pytest.mark.parametrize(
    ("op", "shapes", "message"),
    [
        ("MatMul", [(2, 3), (4, 5)], r"cannot multiply \[2,3\] by \[4,5\]"),
        ("MatMul", [(2, 2, 3), (3, 3, 5)], "leading axes"),
        ("MatMul", [(), (3,)], "at least one axis"),
        ("Gemm", [(3,), (3, 4)], "must be matrices"),
        ("Gemm", [(2, 3), (3, 4), (2,)], r"C is \[2\].*\[2,4\]"),
    ],
)
@each_backend
def test_wrong_shapes_are_named(op, shapes, message, flags):
    with pytest.raises(WeftError, match=message):
        run_cases([Case(op, [floats(*shape) for shape in shapes])], *flags)


@pytest.fixture
def product_model(tmp_path):
    """The arguments of `weft run` for one float32 product."""
    model, feeds = build([Case("MatMul", [floats(3, 4), Constant(floats(4, 5))])])
    onnx.save(model, tmp_path / "model.onnx")
    [(name, array)] = feeds.items()
    np.save(tmp_path / "a.npy", array)
    return ["run", tmp_path / "model.onnx", "--input", f"{name}={tmp_path}/a.npy",
            "--output-dir", tmp_path / "out"]  # fmt: skip


def test_openblas_is_loaded_only_when_it_is_needed(product_model):
    for setting, needed in [("isa=portable", False), ("gemm=openblas", True)]:
        result = weft(*product_model, "--set", f"cpu-blas.{setting}", env={"LD_DEBUG": "files"})
        assert result.returncode == 0
        assert ("libopenblas" in result.stderr) == needed


def test_a_broken_openblas_is_named(product_model, tmp_path):
    (tmp_path / "libopenblas.so.0").write_text("no library")
    arguments = [*product_model, "--set", "cpu-blas.gemm=openblas"]
    result = weft(*arguments, env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert result.returncode == 1
    assert "need OpenBLAS" in result.stderr
    assert str(tmp_path / "libopenblas.so.0") in result.stderr


def test_openblas_under_a_tight_address_space_limit_is_an_error_and_not_a_hang(product_model):
    result = subprocess.run(
        [PROGRAM, *product_model, "--set", "cpu-blas.gemm=openblas"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (150 << 20, 150 << 20)),
        capture_output=True,
        text=True,
        timeout=60,
    )
    if "san.so" in result.stderr or "Sanitizer" in result.stderr:
        pytest.skip("a sanitizer cannot start under the limit")
    assert result.returncode == 1
    assert "ulimit -v" in result.stderr
