"""Run, decode with and edit ONNX models, with the interface that ONNX Runtime's users know."""

from weft import _native, edit
from weft._binding import IOBinding
from weft._convert import convert
from weft._decoder import Decoder, Hypothesis, Segment, Token
from weft._no_effect import disable_telemetry_events, preload_dlls, set_default_logger_verbosity
from weft._options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
)
from weft._providers import get_available_providers, get_device
from weft._session import InferenceSession
from weft._signature import ModelMetadata, NodeArg
from weft._stream import Stream
from weft._value import OrtValue
from weft.errors import (
    Cancelled,
    ConfigError,
    DeadlineExceeded,
    Error,
    FileError,
    InvalidArgument,
    InvalidGraph,
    ProviderError,
    Unsupported,
    WeftWarning,
    set_default_logger_severity,
)

__version__ = _native.version

__all__ = [
    "Cancelled",
    "ConfigError",
    "DeadlineExceeded",
    "Decoder",
    "Error",
    "ExecutionMode",
    "ExecutionOrder",
    "FileError",
    "GraphOptimizationLevel",
    "Hypothesis",
    "IOBinding",
    "InferenceSession",
    "InvalidArgument",
    "InvalidGraph",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "ProviderError",
    "RunOptions",
    "Segment",
    "SessionOptions",
    "Stream",
    "Token",
    "Unsupported",
    "WeftWarning",
    "convert",
    "disable_telemetry_events",
    "edit",
    "get_available_providers",
    "get_device",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
]
