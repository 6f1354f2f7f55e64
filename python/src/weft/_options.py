"""The settings of sessions and runs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from weft import _native
from weft.errors import InvalidArgument, _warn

FilePath = str | os.PathLike[str]

# Where ONNX Runtime's own configuration entries are.
_FOREIGN_PREFIXES = ("ep.", "mlas.", "optimization.", "session.")


class GraphOptimizationLevel(IntEnum):
    """Weft has two levels: ORT_DISABLE_ALL, and all the others."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


@dataclass(slots=True, kw_only=True)
class SessionOptions:
    """The first two attributes take effect. The rest are accepted for ONNX Runtime's users."""

    intra_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL

    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    inter_op_num_threads: int = 0
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    optimized_model_filepath: str = ""
    profile_file_prefix: str = "onnxruntime_profile_"
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True

    _entries: dict[str, str] = field(default_factory=dict, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Sets a key of weft.ini, such as "check_shapes". ONNX Runtime's own have no effect."""
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise InvalidArgument(f'the options have no entry "{key}"')
        return self._entries[key]

    def _settings(self) -> dict[str, object]:
        """The keys that override the configuration. An attribute at its default overrides none."""
        if self.enable_profiling:
            _warn("enable_profiling has no effect; `weft bench --profile FILE` writes a profile")
        if self.optimized_model_filepath:
            _warn("optimized_model_filepath has no effect; Weft optimises a model as it loads")
        settings: dict[str, object] = {}
        if self.intra_op_num_threads != 0:
            settings["threads"] = self.intra_op_num_threads
        if self.graph_optimization_level == GraphOptimizationLevel.ORT_DISABLE_ALL:
            settings["optimize"] = False
        for key, value in self._entries.items():
            if not key.startswith(_FOREIGN_PREFIXES):
                settings[key] = value
        return settings


@dataclass(slots=True, kw_only=True, eq=False)
class RunOptions(_native.RunControl):
    """Stops the runs that it is given to, from any thread, by `terminate` or `set_deadline`."""

    # Accepted for ONNX Runtime's users.
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    only_execute_path_to_fetches: bool = False

    def add_run_config_entry(self, key: str, value: str) -> None:
        """Has no effect. In place of shrinking an arena, call `InferenceSession.trim`."""


def setting_text(value: object, between: str = ", ") -> str:
    """As an INI file has it. A list within a list, as `bad_word_ids` takes, has blanks between."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, np.ndarray | np.generic):
        return setting_text(value.tolist())
    if isinstance(value, list | tuple):
        return between.join(_quoted(setting_text(item, " ")) for item in value)
    return str(value)


def _quoted(item: str) -> str:
    """Only quotes keep the commas of a path in a list."""
    quote = "'" if '"' in item else '"'
    return f"{quote}{item}{quote}" if "," in item else item


def apply_settings(options: _native.Options, settings: Mapping[str, object]) -> _native.Options:
    for key, value in settings.items():
        _native.options_set(options, key, os.fsencode(setting_text(value)))
    return options


def open_section(config: FilePath | None, kind: str, name: str) -> _native.Options:
    """[kind name] of a file, or of $WEFT_CONFIG and the installed weft.ini if that is None."""
    options = (
        _native.options_open() if config is None else _native.options_open(os.fsencode(config))
    )
    _native.options_select(options, kind, os.fsencode(name))
    return options
