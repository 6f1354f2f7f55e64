"""What a row of the table is made of."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
import onnxruntime

import weft
from runtimes import Bound, Feeds
from support.published import cache_folder

# Keys of weft.ini, from --set.
Settings = Mapping[str, str]

PRECISIONS: dict[str, Settings] = {
    "bf16": {"weights": "bf16"},
    "int8": {"weights": "int8"},
    "bf16-emulation": {"providers": "bf16-emulation, cpu-blas"},
}
FLOAT32_ERROR = 1e-4  # more than the relative_error() between two runtimes


@dataclass(frozen=True)
class Contest:
    """Two calls that do the same work, ready to be timed. `check` raises unless they agree."""

    peer: Callable[[], object]
    weft: Callable[[], object]
    check: Callable[[], None]


@dataclass(frozen=True)
class Row:
    key: str
    title: str
    targets: dict[int, float]  # by number of threads
    prepare: Callable[[int, Settings], Contest]  # for a number of threads
    peer: str = "ONNX Runtime"


def model_row(
    key: str,
    title: str,
    targets: dict[int, float],
    make: Callable[[], tuple[Path, Feeds]],
    absolute_error: float = 1e-5,
    *,
    binds: bool = True,
) -> Row:
    """One run of a model, which `make` gives with its inputs.

    Unless it `binds` them beforehand, each call is a plain `run`, with arrays in and out.
    """

    def prepare(threads: int, settings: Settings) -> Contest:
        model, feeds = make()
        peer = Bound(onnxruntime, model, feeds, threads, {})
        ours = Bound(weft, model, feeds, threads, settings)

        def check() -> None:
            for found, expected in zip(ours.results(), peer.results(), strict=True):
                np.testing.assert_allclose(
                    found, expected, rtol=1e-4, atol=absolute_error, strict=True
                )

        if binds:
            return Contest(peer.run, ours.run, check)
        return Contest(
            partial(peer.session.run, None, feeds), partial(ours.session.run, None, feeds), check
        )

    return Row(key, title, targets, prepare)


def relative_error(found: np.ndarray, expected: np.ndarray) -> float:
    """Once each row has lost its mean: logits have a large one, which means nothing."""
    found, expected = (rows - rows.mean(axis=-1, keepdims=True) for rows in (found, expected))
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def precision_row(
    key: str,
    title: str,
    targets: dict[int, float],
    make: Callable[[], tuple[Path, Feeds]],
    precision: Settings,
    most_error: float,
    peer_runtime: ModuleType = onnxruntime,
) -> Row:
    """One run of a model under a setting of `precision`, against a runtime in float32."""

    def prepare(threads: int, settings: Settings) -> Contest:
        model, feeds = make()
        peer = Bound(peer_runtime, model, feeds, threads, settings if peer_runtime is weft else {})
        ours = Bound(weft, model, feeds, threads, {**precision, **settings})

        def check() -> None:
            error = max(map(relative_error, ours.results(), peer.results()))
            # Without any, the setting has had no effect.
            assert FLOAT32_ERROR < error < most_error, f"{key}: a relative error of {error:.2g}"

        return Contest(peer.run, ours.run, check)

    name = "Weft" if peer_runtime is weft else "ONNX Runtime"
    return Row(key, title, targets, prepare, peer=f"{name} float32")


def cached(name: str, write: Callable[[Path], object]) -> Path:
    """A folder that `write` fills the first time. A write that is cut short leaves none."""
    folder = cache_folder() / "bench" / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            staged = Path(scratch) / name
            staged.mkdir()
            write(staged)
            staged.rename(folder)
    return folder


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
