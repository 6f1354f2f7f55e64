"""What the CUDA provider's products, attention and recurrences ask of the device."""

import gc

import numpy as np
import pytest

import weft
from support import stand_in
from support.cases import Case, Constant, build
from support.graphs import floats
from support.package import session_of
from support.recurrent import layer


def open_case(case, **options):
    model, feeds = build([case])
    return weft.InferenceSession(model.SerializeToString(), providers=[("cuda", options)]), feeds


def cost_of(case):
    """Of a run that is not the first."""
    session, feeds = open_case(case)
    session.run(None, feeds)
    gc.collect()
    with stand_in.counting() as counts:
        session.run(None, feeds)
    return counts


def attention(queries, keys):
    rows = np.array([1, 1, 0])
    inputs = [floats(3, 2, queries, 8), floats(2, 2, keys, 8), floats(2, 2, keys, 8, seed=1)]
    return Case("Attention", [*inputs, floats(keys), *[None] * 9, rows, rows], domain="weft")


def recurrence(cell, rows, frames):
    return layer(cell, np.random.default_rng(0), [frames] * rows, direction="bidirectional")


WEIGHTS = Constant(floats(40, 24))
FUSED = Case(
    "MatMul", [floats(5, 3, 40), WEIGHTS, floats(24)], {"activation": "Gelu"}, domain="weft"
)
AROUND_STEPS = 4  # the lengths, the initial states, the product with W and the final states


@pytest.mark.stand_in
@pytest.mark.parametrize(
    ("case", "launches"),
    [
        (Case("MatMul", [floats(5, 3, 40), WEIGHTS]), 1),
        (Case("MatMul", [floats(2, 3, 4, 5), floats(2, 3, 5, 6)]), 1),
        (FUSED, 2),
        (Case("Conv", [floats(2, 8, 30), floats(8, 1, 5), floats(8)], {"group": 8}), 1),
        (Case("Conv", [floats(2, 40, 30), floats(8, 40, 1)]), 1),
        (Case("LayerNormalization", [floats(5, 40), floats(40), floats(40)]), 1),
        (attention(1, 200), 1),
        (attention(1, 600), 2),
        (attention(70, 70), 1),
        (recurrence("LSTM", 8, 10), AROUND_STEPS + 10),
        (recurrence("linear-GRU", 8, 10), AROUND_STEPS + 10),
        (recurrence("GRU", 8, 10), AROUND_STEPS + 2 * 10),
        (recurrence("LSTM", 40, 3), AROUND_STEPS + 2 * 3),
    ],
    ids=lambda value: getattr(value, "op", None),
)
def test_a_node_takes_few_launches_and_waits_for_none(case, launches):
    counts = cost_of(case)
    assert counts.launches == launches
    assert counts.copies_to_host == len(case.outputs)
    assert counts.synchronizations == cost_of(Case("Neg", [floats(3)])).synchronizations


@pytest.mark.stand_in
@pytest.mark.parametrize("transposed", [False, True])
def test_a_tied_table_is_uploaded_once(transposed):
    table = floats(2100, 128)
    product = "MatMul(rows, other)" if transposed else "Gemm <transB = 1> (rows, other)"
    text = f"(int64[n] ids) => (float[n, 2100] y) {{ rows = Gather(table, ids) y = {product} }}"
    with stand_in.counting() as counts:
        session = session_of(text, ["cuda"], table=table, other=table.T if transposed else table)
        [found] = session.run(None, {"ids": [7, -1]})
    np.testing.assert_allclose(found, table[[7, -1]].astype(np.float64) @ table.T, atol=1e-4)
    assert table.nbytes <= counts.bytes_to_device < 2 * table.nbytes


def test_products_keep_all_of_float32_unless_tf32_is_allowed():
    x = 1 + np.abs(floats(256, 256))
    case = Case("MatMul", [x, Constant(np.eye(256, dtype=np.float32))])
    session, feeds = open_case(case)
    np.testing.assert_array_equal(session.run(None, feeds)[0], x)
    [rounded] = open_case(case, use_tf32=1)[0].run(None, feeds)
    np.testing.assert_allclose(rounded, x, rtol=2.0**-10)
    assert stand_in.ON_GPU or (rounded != x).any()  # a device need not have TF32


@pytest.mark.parametrize(
    "case",
    [FUSED, attention(1, 600), attention(70, 70), recurrence("LSTM", 9, 4)],
    ids=lambda c: c.op,
)
def test_every_run_gives_the_same_bits(case):
    session, feeds = open_case(case)
    first = session.run(None, feeds)
    for _ in range(3):
        np.testing.assert_equal(session.run(None, feeds), first)


@pytest.mark.stand_in
@pytest.mark.parametrize("function", ["cublasCreate_v2", "cublasSetStream_v2", "cublasGemmEx"])
def test_a_failure_of_cublas_is_named_and_the_session_stays_usable(function):
    """No other test keeps the second device open, so it has no idle stream with a handle."""
    gc.collect()
    session, feeds = open_case(Case("MatMul", [floats(3, 40), WEIGHTS]), device=1)
    with stand_in.failing(function), pytest.raises(weft.Error, match=r"MatMul.*cuBLAS status 13"):
        session.run(None, feeds)
    [x] = feeds.values()
    np.testing.assert_allclose(session.run(None, feeds)[0], x @ WEIGHTS.array, atol=1e-5)


@pytest.mark.stand_in
@pytest.mark.parametrize("providers", [["cuda"], ["cuda", "cpu-blas"]])
def test_a_scale_that_follows_from_shapes_is_computed_on_the_host(providers):
    """As PyTorch exports its scaled_dot_product_attention."""
    session = session_of(
        """(float[b, n, d] x) => (float[b, n, d] y) {
            size = Shape <start = -1> (x)
            depth = Cast <to = 1> (size)
            root = Sqrt(depth)
            scale = Div(one, root)
            half = Sqrt(scale)
            queries = Mul(x, half)
            turned = Transpose <perm = [0, 2, 1]> (x)
            keys = Mul(turned, half)
            scores = MatMul(queries, keys)
            weights = Softmax <axis = -1> (scores)
            y = MatMul(weights, x)
        }""",
        providers,
        one=np.float32([1]),
    )
    x = floats(2, 3, 16)
    with stand_in.counting() as counts:
        [found] = session.run(None, {"x": x})
    weights = np.exp(x @ x.swapaxes(1, 2) / 4)
    np.testing.assert_allclose(found, weights / weights.sum(-1, keepdims=True) @ x, atol=1e-5)
    assert (counts.launches, counts.copies_to_device, counts.copies_to_host) == (1, 1, 1)
