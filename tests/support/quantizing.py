"""Quantised arrays in numpy, and models from ONNX Runtime's quantisers."""

import contextlib
import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx
from onnxruntime import quantization

from support import hub_models

MICROSOFT = "com.microsoft"


def codes(random: np.random.Generator, shape: Sequence[int], dtype: Any) -> np.ndarray:
    """Integers from all over the type, half of them at its limits, where sums would saturate."""
    limits = ml_dtypes.iinfo(dtype)
    plain = random.integers(limits.min, limits.max + 1, shape)
    extreme = random.choice([limits.min, limits.max], shape)
    return np.where(random.random(shape) < 0.5, plain, extreme).astype(dtype)


def scales(random: np.random.Generator, shape: Sequence[int]) -> np.ndarray:
    return np.asarray(random.uniform(0.01, 0.03, shape), np.float32)


def packed(rows: np.ndarray, bits: int) -> np.ndarray:
    """Codes of so many bits, with each row of the last axis in bytes of its own, low bits first."""
    spread = np.unpackbits(rows.astype(np.uint8)[..., None], -1, bits, "little")
    return np.packbits(spread.reshape(*rows.shape[:-1], -1), -1, "little")


def spread(parameter: np.ndarray, shape: Sequence[int], axis: int, block_size: int) -> np.ndarray:
    """Scales or zero points, in float64 and for each element."""
    wide = parameter.astype(np.float64)
    if wide.size == 1:
        return wide.reshape(())
    if block_size:
        return wide.take(np.arange(shape[axis]) // block_size, axis)
    return wide.reshape(-1, *[1] * (len(shape) - 1 - axis % len(shape)))


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """The quantisers log a line for each node."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


@quietly()
def dynamic(source: Path | onnx.ModelProto, target: Path, **options: Any) -> Path:
    extra = {"EnableSubgraph": True, "DefaultTensorType": onnx.TensorProto.FLOAT}
    quantization.quantize_dynamic(source, target, extra_options=extra, **options)
    return target


@quietly()
def static(source: Path, target: Path, feeds: Mapping[str, Any], **options: Any) -> Path:
    """Calibrated on the one set of inputs."""
    remaining = iter([dict(feeds)])

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> Any:
            return next(remaining, None)

    quantization.quantize_static(source, target, Reader(), **options)
    return target


@quietly()
def blockwise(source: Path, target: Path, **options: Any) -> Path:
    """This quantiser needs onnx-ir, which only the models' environment has."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(onnx.load(source), **options)
    quantizer.process()
    onnx.save(quantizer.model.model, target)
    return target


def quantized_folder(source: Path, target: Path, quantize: Any, ending: str = ".onnx") -> Path:
    """A copy of an export, with each model as `quantize(source, target)` writes it."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.onnx"))
    for model in source.glob("*.onnx"):
        quantize(model, target / (model.stem + ending))
    return target


def cached(name: str, source: Path, quantize: Any) -> Path:
    """A large model, quantised once."""
    return hub_models.made_once(hub_models.CACHE / f"{name}.onnx", lambda to: quantize(source, to))
