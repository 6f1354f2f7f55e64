"""The two runtimes behind one interface."""

from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

Feeds = dict[str, np.ndarray]


def open_session(
    runtime: ModuleType, model: Path | bytes, threads: int, settings: Mapping[str, str]
) -> Any:
    """A session of `weft` or `onnxruntime`, with its default optimisations."""
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    for key, value in settings.items():
        options.add_session_config_entry(key, value)
    return runtime.InferenceSession(model, options)


class Runner:
    """A session and its feeds."""

    def __init__(
        self,
        runtime: ModuleType,
        model: Path | bytes,
        feeds: Feeds,
        threads: int,
        settings: Mapping[str, str],
    ) -> None:
        self.session = open_session(runtime, model, threads, settings)
        self.feeds = feeds

    def run(self) -> list[np.ndarray]:
        outputs: list[np.ndarray] = self.session.run(None, self.feeds)
        return outputs
