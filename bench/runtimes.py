"""The two runtimes behind one interface.

Both get their inputs once and leave their outputs where they are, so that a timed call holds as
little Python as each allows.
"""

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


class Bound:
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
        self.binding = self.session.io_binding()
        for name, array in feeds.items():
            self.binding.bind_cpu_input(name, array)
        for output in self.session.get_outputs():
            self.binding.bind_output(output.name)

    def run(self) -> None:
        self.session.run_with_iobinding(self.binding)

    def results(self) -> list[np.ndarray]:
        return list(self.session.run(None, self.feeds))
