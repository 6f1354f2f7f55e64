"""Providers and devices, by Weft's names and by ONNX Runtime's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from weft import _native
from weft.errors import InvalidArgument

ProviderOptions = Mapping[str, Any]
Providers = Sequence[str | tuple[str, ProviderOptions]]

_CPU = "CPUExecutionProvider"
_NAMES = {"CUDAExecutionProvider": "cuda", _CPU: "cpu-blas"}
_ALIASES = {name: alias for alias, name in _NAMES.items()}

# Options that only tune ONNX Runtime's allocator and its use of cuDNN.
_FOREIGN_PREFIXES = ("arena_", "cudnn_", "do_copy_in_default_stream", "use_arena")

# Options of the CUDA provider that ONNX Runtime has under other names.
_CUDA_KEYS = {"device_id": "device", "gpu_mem_limit": "memory_limit", "use_tf32": "tf32"}


def get_available_providers() -> list[str]:
    """The providers that can be used here, best first. Two have ONNX Runtime's names."""
    usable = _native.usable_providers()
    known = [alias for alias, name in _NAMES.items() if name in usable]
    return known + [name for name in usable if name not in _ALIASES]


def get_device() -> str:
    return "GPU" if "cuda" in _native.usable_providers() else "CPU"


def provider_name(spelling: str) -> str:
    return _NAMES.get(spelling, spelling)


def _cuda_option(option: tuple[str, Any]) -> tuple[str, Any]:
    key, value = option
    if key == "use_tf32":
        value = {"0": False, "1": True}.get(str(value), value)
    return _CUDA_KEYS.get(key, key), value


class ProviderList:
    """The `providers` and `provider_options` of a call. Empty leaves them to the configuration."""

    def __init__(
        self, providers: Providers | None, provider_options: Sequence[ProviderOptions] | None = None
    ) -> None:
        if isinstance(providers, str):
            raise TypeError(f"providers must be a list, such as [{providers!r}]")
        entries = list(providers or ())
        if provider_options:
            names = [entry for entry in entries if isinstance(entry, str)]
            if not len(names) == len(entries) == len(provider_options):
                raise InvalidArgument("provider_options needs as many plain names in providers")
            entries = list(zip(names, provider_options, strict=True))

        self.options: dict[str, dict[str, Any]] = {}
        for entry in entries:
            match entry:
                case str():
                    self.options.setdefault(entry, {})
                case (str() as spelling, Mapping() as options):
                    self.options.setdefault(spelling, dict(options))
                case _:
                    raise InvalidArgument(f"a provider is a name or (name, options), not {entry!r}")
        # Under ONNX Runtime's names its rule holds too: the CPU takes what the others leave.
        if any(spelling.endswith("ExecutionProvider") for spelling in self.options):
            self.options.setdefault(self.spelling("cpu-blas"), {})

    def spelling(self, name: str) -> str:
        """A provider's name as the caller gave it, or else as ONNX Runtime would."""
        return name if name in self.options else _ALIASES.get(name, name)

    def settings(self) -> dict[str, object]:
        settings: dict[str, object] = {}
        if self.options:
            settings["providers"] = [provider_name(spelling) for spelling in self.options]
        for spelling, options in self.options.items():
            is_cuda = provider_name(spelling) == "cuda"
            for key, value in map(_cuda_option, options.items()) if is_cuda else options.items():
                is_foreign = spelling in _NAMES and key.startswith(_FOREIGN_PREFIXES)
                if not is_foreign and (key, str(value)) != ("device_id", "0"):
                    settings[f"{provider_name(spelling)}.{key}"] = value
        return settings


def memory_in(options: _native.Options, provider: str, device_id: int) -> _native.Memory:
    """Sets the provider's `device` key, which one with a single device need not have."""
    if device_id != 0 or provider == "cuda":
        _native.options_set(options, f"{provider}.device", b"%d" % device_id)
    return _native.memory_open(provider, options)


@cache
def open_memory(device_type: str, device_id: int) -> _native.Memory | None:
    """The memory of a device type, which is "cpu" (None) or a provider's name."""
    if device_type == "cpu":
        return None
    return memory_in(_native.options_open(), device_type, device_id)
