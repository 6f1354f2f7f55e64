"""Stream: a session's states, carried from one chunk to the next."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from weft import _native
from weft._options import RunOptions
from weft.errors import InvalidArgument

# As the keys of the same names are written in weft.ini, or as a mapping or its items.
StatePairs = str | Mapping[str, str] | Iterable[tuple[str, str]]
RowAxes = str | Mapping[str, int] | Iterable[tuple[str, int]]


def _pairs(key: str, given: Any) -> list[Any]:
    pairs = list(given.items() if isinstance(given, Mapping) else given)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise TypeError(f"{key} must be text, a dict or a list of pairs, not {given!r}")
    return pairs


def stream_settings(state: StatePairs | None, row_axes: RowAxes | None) -> dict[str, object]:
    settings: dict[str, object] = {}
    for key, given, link in [("state", state, " -> "), ("row_axes", row_axes, "=")]:
        if isinstance(given, str):
            settings[key] = ",".join(given.splitlines())
        elif given is not None:
            settings[key] = [f"{name}{link}{item}" for name, item in _pairs(key, given)]
    return settings


class Stream:
    """Made by `InferenceSession.stream`, which it keeps alive. One thread uses it at a time."""

    __slots__ = ("__weakref__", "_convert", "_native")

    def __init__(
        self, native: _native.Stream, convert: Callable[[int, Any], _native.Value | None]
    ) -> None:
        self._native = native
        self._convert = convert

    def feed(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """As `InferenceSession.run`, without the states' inputs and outputs.

        A feed that fails or is stopped leaves the stream as it was.
        """
        feeds = input_feed if type(input_feed) is dict else {**input_feed}
        return self._native.feed(output_names, feeds, self._convert, run_options)

    def reset(self) -> None:
        """Makes it as it was when opened."""
        self._native.reset()

    def copy(self) -> Stream:
        """A stream that goes on from the same point, and shares only the session."""
        return Stream(self._native.copy(), self._convert)

    def __copy__(self) -> Stream:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Stream:
        return self.copy()

    def get_state(self, name: str) -> NDArray[Any] | None:
        """A copy of the state that feeds the input `name`, or None until it is set or fed."""
        return self._native.get(name)

    def set_state(self, name: str, value: Any) -> None:
        """Gives that state a copy of anything that could be fed to the input."""
        if value is None:
            raise InvalidArgument(f'state "{name}" needs a tensor, not None; see reset()')
        self._native.set(name, value, self._convert)

    def save(self) -> bytes:
        """All of the states, for `restore` in any process."""
        return self._native.save()

    def restore(self, saved: bytes | bytearray | memoryview) -> None:
        """Goes on from what `save` gave, unless that is for a model with other states."""
        self._native.restore(bytes(memoryview(saved)))
