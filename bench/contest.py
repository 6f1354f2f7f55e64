"""What a row of the table is made of."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
import onnxruntime

import weft
from floors import Work, work_of
from runtimes import Feeds, Runner
from support.published import cache_folder

# Keys of weft.ini, from --set.
Settings = Mapping[str, str]

PRECISIONS: dict[str, Settings] = {
    "bf16": {"weights": "bf16"},
    "int8": {"weights": "int8"},
    "bf16-emulation": {"providers": "bf16-emulation, cpu-blas"},
}
WEIGHT_BYTES = {"bf16": 2, "int8": 1}
FLOAT32_ERROR = 1e-4  # more than the relative_error() between two runtimes


@dataclass(frozen=True)
class Contest:
    """Two calls that do the same work, ready to be timed. `check` raises unless they agree."""

    peer: Callable[[], object]
    weft: Callable[[], object]
    check: Callable[[], None]
    work: Sequence[Work] = ()  # in stages, for the floor
    times_itself: bool = False  # each call returns the seconds that count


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
    needed: float = 1,
) -> Row:
    """A plain run of a model, which `make` gives with its inputs.

    Only the `needed` share of its multiplications counts for the floor.
    """

    def prepare(threads: int, settings: Settings) -> Contest:
        model, feeds = make()
        peer = Runner(onnxruntime, model, feeds, threads, {})
        ours = Runner(weft, model, feeds, threads, settings)

        def check() -> None:
            for found, expected in zip(ours.run(), peer.run(), strict=True):
                np.testing.assert_allclose(
                    found, expected, rtol=1e-4, atol=absolute_error, strict=True
                )

        work = work_of(model, feeds)
        return Contest(peer.run, ours.run, check, [Work(needed * work.flops, work.bytes)])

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
        peer = Runner(peer_runtime, model, feeds, threads, settings if peer_runtime is weft else {})
        ours = Runner(weft, model, feeds, threads, {**precision, **settings})

        def check() -> None:
            error = max(map(relative_error, ours.run(), peer.run()))
            # Without any, the setting has had no effect.
            assert FLOAT32_ERROR < error < most_error, f"{key}: a relative error of {error:.2g}"

        share = WEIGHT_BYTES.get(precision.get("weights", ""), 0) / 4
        return Contest(peer.run, ours.run, check, [Work(0, share * work_of(model, feeds).bytes)])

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
