"""`weights = bf16` and `int8`, against numpy and ml_dtypes."""

import ml_dtypes
import numpy as np
import onnx
import pytest

from support.cases import Case, Constant, any_form, build, each_tier, run_cases
from support.cli import WeftError
from support.memory import peak_bytes

BF16 = ("--set", "weights=bf16")
INT8 = ("--set", "weights=int8")
SHAPES = [(1, 64, 64), (2, 17, 16), (3, 255, 33), (4, 258, 130), (5, 700, 500), (6, 1100, 333)]
SHAPES += [(7, 16, 47), (29, 530, 150), (401, 90, 40), (70, 2100, 40)]  # rows, depth, columns


def normal(random, *shape):
    return random.standard_normal(shape, np.float32)


def as_bfloat16(array):
    return array.astype(ml_dtypes.bfloat16).astype(np.float32)


def products(seed, change=lambda weights: weights):
    """Cases of each form of product, each with its operands."""
    random = np.random.default_rng(seed)
    for rows, depth, columns in SHAPES:
        a, b = normal(random, rows, depth), change(normal(random, depth, columns))
        c = normal(random, columns)
        given = any_form(random, a, constant=False)
        yield Case("MatMul", [given, Constant(b)]), a, b, 0
        yield Case("Gemm", [a.T, Constant(b.T), c], {"transA": 1, "transB": 1}), a, b, c


def results_of(cases, *flags):
    return [found for (found,) in run_cases(cases, *flags)]


def int8_product(a, b, *flags):
    return results_of([Case("MatMul", [a, Constant(b)])], *INT8, *flags)[0]


def half_steps(b):
    """The most that rounding to 8 bits by column may change each weight."""
    return np.broadcast_to(np.abs(b).max(axis=0) / 254 * 1.001, b.shape)


@each_tier
def test_bf16_has_the_bits_of_float32_on_rounded_weights(flags):
    narrow = results_of([case for case, *_ in products(1)], *BF16, *flags)
    rounded = results_of([case for case, *_ in products(1, as_bfloat16)], *flags)
    for found, same, (case, a, b, c) in zip(narrow, rounded, products(1, as_bfloat16), strict=True):
        np.testing.assert_array_equal(found, same, str(case))
        np.testing.assert_allclose(found, a.astype(np.float64) @ b + c, atol=1e-3)


@pytest.mark.parametrize("setting", ["isa=auto", "isa=portable", "gemm=openblas"])
def test_int8_errs_as_rounding_by_column_does(setting):
    cases = [case for case, *_ in products(2)]
    results = results_of(cases, *INT8, "--set", f"cpu-blas.{setting}")
    for found, (case, a, b, c) in zip(results, products(2), strict=True):
        error = found - (a.astype(np.float64) @ b + c)
        expected = np.sqrt(a**2 @ half_steps(b) ** 2 / 3)
        assert 0.5 < np.sqrt(np.mean((error / expected) ** 2)) < 1.2, str(case)
        assert np.abs(error / expected).max() < 6, str(case)


@each_tier
def test_no_weight_moves_by_more_than_half_a_step_of_its_column(flags):
    random = np.random.default_rng(3)
    b = normal(random, 300, 50) * np.float32(10) ** random.integers(-6, 7, 50).astype(np.float32)
    b[7] = np.abs(b[7])
    b[:, 20] = 0
    found = int8_product(np.eye(300, dtype=np.float32), b, *flags)
    assert (np.abs(found - b) <= half_steps(b)).all()


@each_tier
def test_huge_activations_on_steady_weights_cost_no_accuracy(flags):
    random = np.random.default_rng(4)
    a, b = normal(random, 9, 300), normal(random, 300, 1003)
    a[:, [5, 290]] = [300, -200]
    b[[5, 290]] = b[[5, 290]] * 0.003 + np.float32([[2], [-1.5]])
    error = int8_product(a, b, *flags) - a.astype(np.float64) @ b
    assert error.std() < 0.2  # by column alone it would be 2.5


@each_tier
def test_extreme_values_do_not_saturate(flags):
    signs = np.float32([1, -1] * 16)
    b = np.tile(signs * 3, (4100, 1))
    a = np.tile(signs[:8, None] * 1e30, (1, 4100))
    np.testing.assert_allclose(int8_product(a, b, *flags), a.astype(np.float64) @ b, rtol=1e-5)


@each_tier
def test_what_is_not_finite_stays_in_its_row_or_column(flags):
    random = np.random.default_rng(5)
    a, b = normal(random, 8, 70), normal(random, 70, 40)
    clean = int8_product(a, b, *flags)
    a[1, 69], a[2, 0], a[3] = np.nan, -np.inf, 0
    found = int8_product(a, b, *flags)
    assert np.isnan(found[1:3]).all()
    assert (found[3] == 0).all()
    np.testing.assert_array_equal(found[[0, 4, 5, 6, 7]], clean[[0, 4, 5, 6, 7]])

    b[3, 0], b[4, 33] = np.inf, np.nan
    found = int8_product(a[4:], b, *flags)
    assert np.isnan(found[:, [0, 33]]).all()
    np.testing.assert_allclose(
        np.delete(found, [0, 33], 1), np.delete(clean[4:], [0, 33], 1), atol=0.2
    )


@each_tier
@pytest.mark.parametrize("setting", [BF16, INT8], ids=["bf16", "int8"])
def test_a_row_has_the_same_bits_in_any_batch_and_on_any_threads(setting, flags):
    random = np.random.default_rng(6)
    a, b = normal(random, 230, 600), normal(random, 600, 520)
    a *= np.float32(10) ** random.integers(-3, 4, (230, 1)).astype(np.float32)
    b[100] += 9
    counts = [230, 1, 2, 3, 4, 5, 6, 7]
    cases = [Case("MatMul", [a[-count:], Constant(b)]) for count in counts]
    whole = results_of(cases[:1], *setting, *flags, "--threads", 1)[0]
    for found in results_of(cases, *setting, *flags, "--threads", 3):
        np.testing.assert_array_equal(found, whole[-len(found) :])


@pytest.mark.parametrize("setting", [BF16, INT8], ids=["bf16", "int8"])
def test_small_matrices_and_those_given_at_run_time_stay_float32(setting):
    random = np.random.default_rng(7)
    a = normal(random, 3, 64)
    cases = [
        Case("MatMul", [a, Constant(normal(random, 64, 15))]),
        Case("MatMul", [a[:, :15], Constant(normal(random, 15, 64))]),
        Case("MatMul", [a, normal(random, 64, 64)]),
        Case("Gather", [Constant(normal(random, 1000, 64)), np.arange(9)]),
    ]
    for found, plain in zip(results_of(cases, *setting), results_of(cases), strict=True):
        np.testing.assert_array_equal(found, plain)


def convolutions(change=lambda weights: weights):
    """One that is pointwise, one with a window, and one with groups."""
    random = np.random.default_rng(10)
    x, bias = normal(random, 2, 40, 70), normal(random, 36)
    return [
        Case("Conv", [x, Constant(change(normal(random, 36, 40 // n, taps))), bias], {"group": n})
        for n, taps in [(1, 1), (1, 3), (2, 1)]
    ]


@each_tier
def test_bf16_applies_to_any_convolution_and_int8_to_pointwise_ones(flags):
    rounded = results_of(convolutions(as_bfloat16), *flags)
    for found, same in zip(results_of(convolutions(), *BF16, *flags), rounded, strict=True):
        np.testing.assert_array_equal(found, same)

    pointwise, *others = results_of(convolutions(), *INT8, *flags)
    x, weights, bias = convolutions()[0].inputs
    assert 0.01 < (pointwise - weights.array[..., 0] @ x - bias[:, None]).std() < 0.05
    for found, same in zip(others, results_of(convolutions()[1:], *flags), strict=True):
        np.testing.assert_array_equal(found, same)


def gathers(table, indices):
    """Of a table alone, and of the copies that products have packed."""
    return [
        Case("Gather", [Constant(table), indices]),
        Case("Gather", [Constant(table), indices.astype(np.int32)], {"axis": -2}),
        Case("Gather", [Constant(table), indices], domain="weft"),
        Case("Gather", [Constant(table.T), indices], {"transposed": 1}, domain="weft"),
    ]


@each_tier
def test_embeddings_are_read_from_the_narrow_copy(flags):
    random = np.random.default_rng(8)
    table = normal(random, 251, 270)
    table[:, 260] += 5
    indices = np.array([[0, 250, -1], [17, -251, 240]])
    cases = gathers(table, indices)
    for found in results_of(cases, *flags):
        np.testing.assert_array_equal(found, table[indices])
    for found in results_of(cases, *BF16, *flags):
        np.testing.assert_array_equal(found, as_bfloat16(table)[indices])
    for found in results_of(cases, *INT8, *flags):
        share = np.abs(found - table[indices]) / half_steps(table.T).T[indices]
        assert 0.3 < share.max() <= 1


@pytest.mark.parametrize("setting", [BF16, INT8])
def test_a_table_of_masks_stays_exact(setting):
    distances = np.arange(300)[:, None] - np.arange(300)
    fills = [-np.inf, np.inf, np.finfo(np.float32).min, -1e9, -1e4]
    tables = [np.where(distances >= 0, -0.1 * distances, fill).astype(np.float32) for fill in fills]
    positions = np.array([0, 7, 299])
    cases = [Case("Gather", [Constant(table), positions]) for table in tables]
    for found, table in zip(results_of(cases, *setting), tables, strict=True):
        np.testing.assert_array_equal(found, table[positions])


def test_chosen_columns_are_those_of_the_narrow_product():
    b = normal(np.random.default_rng(9), 40, 90)
    columns = np.array([89, 3, 16])
    cases = [
        Case("Gather", [Constant(b), columns], {"axis": 1}, domain="weft"),
        Case("MatMul", [np.eye(40, dtype=np.float32), Constant(b)]),
    ]
    chosen, whole = results_of(cases, *INT8)
    np.testing.assert_allclose(chosen, whole[:, columns], atol=1e-5)
    assert np.abs(chosen - b[:, columns]).max() > 1e-3


@pytest.mark.parametrize("setting", [(), BF16, INT8], ids=["f32", "bf16", "int8"])
def test_an_index_outside_a_table_is_named(setting):
    table = np.zeros((1024, 64), np.float32)
    with pytest.raises(WeftError, match=r"\(Gather\): ind.* 1024\b.*axis.*1024"):
        run_cases([Case("Gather", [Constant(table), np.array([0, 1024])])], *setting)


@pytest.mark.parametrize("op", ["MatMul", "Gather"])
def test_narrow_weights_take_less_memory(tmp_path, op):
    random = np.random.default_rng(11)
    matrix = normal(random, 512, 4096)
    matrices = [Constant(matrix + np.float32(i)) for i in range(7)]
    x = normal(random, 1, 512) if op == "MatMul" else np.array([3])
    model, feeds = build([Case(op, [x, b] if op == "MatMul" else [b, x]) for b in matrices])
    onnx.save(model, tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", x)
    command = ["run", tmp_path / "m.onnx", "--threads", 1, "--output-dir", tmp_path]
    command += [f"--input={name}={tmp_path / 'x.npy'}" for name in feeds]
    wide = peak_bytes(*command)
    total = len(matrices) * matrix.nbytes
    assert wide - peak_bytes(*command, *BF16) > 0.35 * total
    assert wide - peak_bytes(*command, *INT8) > 0.55 * total
