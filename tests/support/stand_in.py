"""The CUDA provider on the host stand-in of tests/stand-in, and that stand-in's controls.

conftest.py makes it the provider that the name `cuda` finds. With $WEFT_TEST_GPU set, it is the
real one, and the tests marked `stand_in` are left out.
"""

import contextlib
import ctypes
import functools
import os
from collections.abc import Iterator

from support.cli import BUILD_DIR

ON_GPU = bool(os.environ.get("WEFT_TEST_GPU"))
OUT_OF_MEMORY = 2
UNKNOWN_ERROR = 999


class Counts(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_int64)
        for name in (
            "bytes_to_device",
            "bytes_to_host",
            "copies_to_device",
            "copies_to_host",
            "copies_within",
            "launches",
            "synchronizations",
            "allocations",
            "bytes_held",
            "streams_held",
        )
    ]


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(BUILD_DIR / "tests/stand-in/.libs/libcuda-stand-in.so"))
    loaded.stand_in_fail.argtypes = [ctypes.c_char_p, ctypes.c_long, ctypes.c_int]
    loaded.stand_in_will_fail.restype = ctypes.c_bool
    loaded.stand_in_set_capacity.argtypes = [ctypes.c_size_t]
    loaded.stand_in_take_misuse.restype = ctypes.c_char_p
    return loaded


def counts() -> Counts:
    """Since this process began."""
    read = Counts()
    library().stand_in_read_counts(ctypes.byref(read))
    return read


@contextlib.contextmanager
def counting() -> Iterator[Counts]:
    """After the block, what it added to each count."""
    before, added = counts(), Counts()
    yield added
    after = counts()
    for name, _ in Counts._fields_:
        setattr(added, name, getattr(after, name) - getattr(before, name))


@contextlib.contextmanager
def failing(function: str, successes: int = 0, error: int = UNKNOWN_ERROR) -> Iterator[None]:
    """Within the block, the CUDA function, or any for "", fails once after that many calls."""
    library().stand_in_fail(function.encode(), successes, error)
    try:
        yield
    finally:
        library().stand_in_fail(None, 0, 0)
