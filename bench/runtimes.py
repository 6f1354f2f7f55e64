"""The two runtimes behind one interface.

Both get their inputs once and leave their outputs where they are, so that a timed call holds as
little Python as each allows.
"""

import ctypes
import os
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from rows import Feeds
from support.cli import BUILD_DIR, PROVIDER_PATH


class Peer:
    """ONNX Runtime with its default optimisations."""

    def __init__(self, model: Path, feeds: Feeds, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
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


class Signature(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("input_count", c_size_t),
        ("inputs", c_void_p),
        ("output_count", c_size_t),
    )


HANDLES = POINTER(c_void_p)
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "weft_version": (c_char_p,),
    "weft_last_error": (c_char_p,),
    "weft_options_open": (c_int, c_char_p, HANDLES),
    "weft_options_set": (c_int, c_void_p, c_char_p, c_char_p),
    "weft_options_free": (None, c_void_p),
    "weft_session_open": (c_int, c_char_p, c_void_p, HANDLES),
    "weft_session_signature": (POINTER(Signature), c_void_p),
    "weft_session_find_input": (c_int, c_void_p, c_char_p, POINTER(c_size_t)),
    "weft_session_run": (c_int, c_void_p, HANDLES, c_size_t, HANDLES, c_size_t),
    "weft_session_free": (None, c_void_p),
    "weft_value_create": (c_int, c_int, c_size_t, POINTER(c_int64), c_void_p, HANDLES),
    "weft_value_type": (c_int, c_void_p),
    "weft_value_rank": (c_size_t, c_void_p),
    "weft_value_dims": (POINTER(c_int64), c_void_p),
    "weft_value_data": (c_void_p, c_void_p),
    "weft_value_release": (None, c_void_p),
}


@cache
def libweft() -> ctypes.CDLL:
    os.environ["WEFT_PROVIDER_PATH"] = PROVIDER_PATH
    library = ctypes.CDLL(str(BUILD_DIR / ".libs" / "libweft.so.0"))
    for name, (result, *arguments) in PROTOTYPES.items():
        function = getattr(library, name)
        function.restype = result
        function.argtypes = arguments
    return library


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(libweft().weft_last_error().decode())


class Weft:
    """A session of the library in $WEFT_BUILD_DIR. `settings` are keys of its configuration."""

    def __init__(self, model: Path, feeds: Feeds, settings: dict[str, str]) -> None:
        self.library = library = libweft()
        options = c_void_p()
        check(library.weft_options_open(None, byref(options)))
        for key, value in settings.items():
            check(library.weft_options_set(options, key.encode(), value.encode()))
        self.session = c_void_p()
        check(library.weft_session_open(bytes(model), options, byref(self.session)))
        library.weft_options_free(options)

        signature = library.weft_session_signature(self.session).contents
        self.inputs = (c_void_p * signature.input_count)()
        self.outputs = (c_void_p * signature.output_count)()
        for name, array in feeds.items():
            index = c_size_t()
            check(library.weft_session_find_input(self.session, name.encode(), byref(index)))
            self.inputs[index.value] = self.to_value(array)

    def to_value(self, array: np.ndarray) -> c_void_p:
        value = c_void_p()
        kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        dims = (c_int64 * array.ndim)(*array.shape)
        check(self.library.weft_value_create(kind, array.ndim, dims, array.tobytes(), byref(value)))
        return value

    def to_array(self, value: c_void_p) -> np.ndarray:
        library = self.library
        shape = library.weft_value_dims(value)[: library.weft_value_rank(value)]
        array = np.empty(
            shape, onnx.helper.tensor_dtype_to_np_dtype(library.weft_value_type(value))
        )
        ctypes.memmove(array.ctypes.data, library.weft_value_data(value), array.nbytes)
        return array

    def run(self) -> None:
        library, inputs, outputs = self.library, self.inputs, self.outputs
        for value in outputs:
            library.weft_value_release(value)
        check(library.weft_session_run(self.session, inputs, len(inputs), outputs, len(outputs)))

    def results(self) -> list[np.ndarray]:
        self.run()
        return [self.to_array(value) for value in self.outputs]

    def close(self) -> None:
        for value in [*self.inputs, *self.outputs]:
            self.library.weft_value_release(value)
        self.library.weft_session_free(self.session)
