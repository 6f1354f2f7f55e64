"""Single matrix products with constant weights, beside the system's OpenBLAS."""

import ctypes
from functools import partial

import numpy as np

import weft
from contest import Contest, Row, Settings, noise
from floors import Work
from runtimes import Runner
from support.graphs import parse

ROW_MAJOR, AS_STORED = 101, 111


def openblas_product(a: np.ndarray, b: np.ndarray, out: np.ndarray, threads: int) -> None:
    library = ctypes.CDLL("libopenblas.so.0")
    library.openblas_set_num_threads(threads)
    (rows, depth), columns = a.shape, b.shape[1]
    at_a, at_b, at_out = (ctypes.c_void_p(x.ctypes.data) for x in (a, b, out))
    one, zero = ctypes.c_float(1), ctypes.c_float(0)
    if rows == 1:
        sizes = (ROW_MAJOR, AS_STORED + 1, depth, columns)
        library.cblas_sgemv(*sizes, one, at_b, columns, at_a, 1, zero, at_out, 1)
    else:
        layout = (ROW_MAJOR, AS_STORED, AS_STORED, rows, columns, depth)
        library.cblas_sgemm(*layout, one, at_a, depth, at_b, columns, zero, at_out, columns)


def prepare(rows: int, depth: int, columns: int, threads: int, settings: Settings) -> Contest:
    a, b, out = noise(rows, depth), noise(depth, columns), np.empty((rows, columns), np.float32)
    model = parse("(float[m, k] a) => (float[m, n] y) { y = MatMul(a, b) }", b=b)
    ours = Runner(weft, model.SerializeToString(), {"a": a}, threads, settings)
    peer = partial(openblas_product, a, b, out, threads)

    def check() -> None:
        peer()
        np.testing.assert_allclose(ours.run()[0], out, atol=1e-5 * depth**0.5 * 4)

    return Contest(peer, ours.run, check, [Work(2 * rows * b.size, b.nbytes)])


def product(rows: int, depth: int, columns: int) -> Row:
    return Row(
        f"product-{rows}x{depth}",
        f"MatMul of {rows}×{depth} and {depth}×{columns}",
        {1: 1.0, 2: 1.0},
        partial(prepare, rows, depth, columns),
        "OpenBLAS",
    )


ROWS = [
    product(2048, 2048, 2048),
    product(512, 768, 3072),
    *(product(rows, 2048, 32768) for rows in (1, 2, 5, 8)),
]
