"""InferenceSession: a model that is ready to run."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from weft import _native
from weft._binding import IOBinding
from weft._feeds import feed_value
from weft._options import FilePath, RunOptions, SessionOptions, apply_settings, open_section
from weft._providers import ProviderList, ProviderOptions, Providers, memory_in
from weft._signature import ModelMetadata, NodeArg, Port
from weft._stream import RowAxes, StatePairs, Stream, stream_settings
from weft._value import OrtValue
from weft.errors import InvalidArgument

ModelSource = FilePath | bytes | bytearray | memoryview


def _load(model: ModelSource | None, options: _native.Options) -> _native.Session:
    """None is the model that the options name."""
    if model is None:
        return _native.session_open(options)
    if isinstance(model, bytes | bytearray | memoryview):
        return _native.session_open_memory(options, bytes(model))
    return _native.session_open(options, os.fsencode(model))


class InferenceSession:
    """Many threads may run one session at once. What it returns outlives it."""

    def __init__(
        self,
        path_or_bytes: ModelSource,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[ProviderOptions] | None = None,
        *,
        state: StatePairs | None = None,
        row_axes: RowAxes | None = None,
        disabled_optimizers: Iterable[str] | None = None,
        enable_fallback: bool = True,
    ) -> None:
        """`state` maps outputs to the inputs that they feed in a stream, and `row_axes` inputs to
        their batch axes. Each may also be text, as in weft.ini.

        The last two arguments are accepted for ONNX Runtime's users, and have no effect.
        """
        if not isinstance(path_or_bytes, str | os.PathLike | bytes | bytearray | memoryview):
            raise TypeError(f"a model is a path or its serialised bytes, not {type(path_or_bytes)}")
        self._model: ModelSource | None = path_or_bytes
        self._read_config: Callable[[], _native.Options] = _native.options_open
        self._settings = stream_settings(state, row_axes)
        self._open(sess_options, ProviderList(providers, provider_options))

    @classmethod
    def from_config(
        cls,
        config: FilePath | None,
        name: str,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
    ) -> InferenceSession:
        """Opens [session NAME] of an INI file. None is $WEFT_CONFIG, or the installed weft.ini."""
        session = cls.__new__(cls)
        session._model = None
        session._read_config = partial(open_section, config, "session", name)
        session._settings = {}
        session._open(sess_options, ProviderList(providers))
        return session

    def _open(self, options: SessionOptions | None, providers: ProviderList) -> None:
        if options is None:
            options = SessionOptions()
        if not isinstance(options, SessionOptions):
            raise TypeError(f"sess_options must be a weft.SessionOptions, not {type(options)}")
        settings = options._settings() | providers.settings() | self._settings
        config = apply_settings(self._read_config(), settings)
        self._native = _load(self._model, config)
        self._config = config
        self._memories: dict[tuple[str, int], _native.Memory] = {}
        self._options = options
        self._providers = providers
        self._inputs = [Port(*port) for port in self._native.inputs()]
        self._outputs = [Port(*port) for port in self._native.outputs()]
        self._convert = partial(feed_value, self._inputs)

    def set_providers(
        self,
        providers: Providers | None = None,
        provider_options: Sequence[ProviderOptions] | None = None,
    ) -> None:
        """Loads the model again, for other providers."""
        self._open(self._options, ProviderList(providers, provider_options))

    def _memory(self, device_type: str, device_id: int) -> _native.Memory | None:
        """A device's memory, found and opened with the session's configuration."""
        key = device_type, device_id
        if device_type != "cpu" and key not in self._memories:
            self._memories[key] = memory_in(self._config, *key)
        return self._memories.get(key)

    # ---- Running ----

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """The named outputs, or all: arrays, lists of them for sequences, and None if absent.

        A feed is an array, an OrtValue, anything with `__dlpack__`, or plain lists and scalars,
        which take the declared type.
        """
        feeds = input_feed if type(input_feed) is dict else {**input_feed}
        return self._native.run(output_names, feeds, self._convert, run_options)

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        """As `run`, with the outputs as values on the host."""
        if isinstance(output_names, str):
            raise TypeError(f"output_names must be a list, such as [{output_names!r}]")
        wanted = [self._native.find_output(name) for name in output_names or ()]
        inputs = {}
        for name, feed in input_dict_ort_values.items():
            index = self._native.find_input(name)
            inputs[index] = self._convert(index, feed)
        values = self._native.run_bound(inputs, {}, run_options)
        return [OrtValue(values[index]) for index in wanted or range(len(values))]

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        iobinding._run(self, run_options)

    def trim(self) -> None:
        """Gives back the memory that the session keeps for its next runs."""
        self._native.trim()

    def disable_fallback(self) -> None:
        """Has no effect, since Weft never changes providers after a failed run."""

    enable_fallback = disable_fallback

    # ---- Streaming ----

    def stream(self) -> Stream:
        """A new stream, which carries the session's states from each feed to the next."""
        return Stream(self._native.stream(), self._convert)

    def feed_streams(
        self,
        streams: Iterable[Stream],
        output_names: Sequence[str] | None,
        input_feeds: Iterable[Mapping[str, Any]],
        run_options: RunOptions | None = None,
    ) -> list[list[Any]]:
        """Feeds each stream its own inputs, all or none, and gives each one's outputs.

        Those whose inputs agree in shape run as one batch.
        """
        listed, feeds = list(streams), list(input_feeds)
        if not all(isinstance(stream, Stream) for stream in listed):
            raise TypeError("streams must be a list of weft.Stream")
        if not all(isinstance(feed, Mapping) for feed in feeds):
            raise TypeError("input_feeds must be a list with a dict for each stream")
        if len(listed) != len(feeds):
            raise InvalidArgument(f"there are {len(listed)} streams, but {len(feeds)} feeds")
        pairs = tuple((each._native, {**feed}) for each, feed in zip(listed, feeds, strict=True))
        return self._native.feed(output_names, pairs, self._convert, run_options)

    def get_states(self) -> list[tuple[str | None, str]]:
        """Each state's output, if it has one, and the input that it feeds."""
        return self._native.states()

    # ---- What it is ----

    def get_inputs(self) -> list[NodeArg]:
        """The inputs that have no default."""
        return [port.node_arg() for port in self._inputs if not port.has_default]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """The inputs that have one."""
        return [port.node_arg() for port in self._inputs if port.has_default]

    def get_outputs(self) -> list[NodeArg]:
        return [port.node_arg() for port in self._outputs]

    def get_modelmeta(self) -> ModelMetadata:
        metadata = self._native.metadata()
        return ModelMetadata(*metadata[:6], dict(metadata[6]))

    def get_providers(self) -> list[str]:
        """Those in use, spelt as they were given, and else as ONNX Runtime spells them."""
        return [self._providers.spelling(name) for name in self._native.providers()]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        """The options that were given for each provider in use."""
        given = self._providers.options
        return {
            name: {key: str(value) for key, value in given.get(name, {}).items()}
            for name in self.get_providers()
        }

    def get_session_options(self) -> SessionOptions:
        return self._options
