"""What the library's failures and warnings are raised as."""

import sys
import warnings
from types import FrameType


class Error(RuntimeError):
    """The base of every failure that the library reports, but for MemoryError."""


class InvalidArgument(Error, ValueError):
    """A wrong call, or input that the model cannot take."""


class InvalidGraph(Error):
    """A damaged or inconsistent model."""


class Unsupported(Error, NotImplementedError):
    """A valid model that nothing here runs."""


class ConfigError(Error, ValueError):
    """A wrong setting, in a file or a call."""


class ProviderError(Error):
    """A provider is missing or cannot be used."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class Cancelled(Error):
    """`RunOptions.terminate`, or a token callback, has ended the run."""


class DeadlineExceeded(Error, TimeoutError):
    """The deadline of the `RunOptions` has ended the run."""


class WeftWarning(UserWarning):
    """The category of the library's warnings."""


_BY_STATUS: dict[int, type[Exception]] = {
    1: InvalidArgument,
    2: InvalidGraph,
    3: Unsupported,
    4: ConfigError,
    5: ProviderError,
    6: FileError,
    7: MemoryError,
    8: Cancelled,
    9: DeadlineExceeded,
}

_WARNING_SEVERITY = 2
_least_severity = _WARNING_SEVERITY


def set_default_logger_severity(severity: int) -> None:
    """3 (errors) and 4 (fatal) silence warnings, and 0 to 2 bring them back."""
    global _least_severity
    if not 0 <= severity <= 4:
        raise InvalidArgument(f"the severity is {severity}; it must be from 0 to 4")
    _least_severity = severity


def _warn(message: str) -> None:
    """Warns in the name of the nearest caller outside this package."""
    if _least_severity > _WARNING_SEVERITY:
        return
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level += 1
        frame = frame.f_back
    warnings.warn(message, WeftWarning, stacklevel=level)


def _report(status: int, message: bytes, notes: list[bytes]) -> None:
    """The extension calls this after the library has failed or warned."""
    for note in notes:
        _warn(note.decode(errors="backslashreplace"))
    if status != 0:
        raise _BY_STATUS.get(status, Error)(message.decode(errors="backslashreplace"))
