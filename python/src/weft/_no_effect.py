"""Calls that programs written for ONNX Runtime start with, and that Weft has no need of."""


def disable_telemetry_events() -> None:
    """Has no effect, since Weft sends nothing."""


def preload_dlls(
    cuda: bool = True, cudnn: bool = True, msvc: bool = True, directory: str | None = None
) -> None:
    """Has no effect, since each provider loads its own libraries."""


def set_default_logger_verbosity(verbosity: int) -> None:
    """Has no effect, since the package passes on only warnings."""
