"""Edit ONNX models. Whatever an edit does not touch survives, unknown fields included."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field

from weft import _native
from weft._convert import float_type
from weft._options import FilePath, apply_settings, open_section
from weft._value import ElementType
from weft.errors import InvalidArgument

__all__ = ["Model", "Node", "ValueMap", "bundle", "merge_decoders"]


@dataclass(frozen=True, eq=False)
class Node:
    """`parent` is the node that holds this one in its attribute `branch`, if any does."""

    name: str
    domain: str
    op_type: str
    inputs: list[str]
    outputs: list[str]
    parent: Node | None = field(repr=False)
    branch: str | None


@dataclass(frozen=True)
class ValueMap:
    """Who writes and who reads each name, in subgraphs too. Two branches may write one name."""

    nodes: list[Node]
    producers: dict[str, list[Node]]
    consumers: dict[str, list[Node]]


class Model:
    """A model as it is stored. Edits change it in memory, and return how much they changed."""

    def __init__(self, path_or_bytes: FilePath | bytes | bytearray | memoryview) -> None:
        """A file is mapped: while the model lives it may be replaced, but not written to."""
        if isinstance(path_or_bytes, bytes | bytearray | memoryview):
            self._hold(_native.model_open_memory(bytes(path_or_bytes)))
        else:
            self._hold(_native.model_open(os.fsencode(path_or_bytes)))

    def _hold(self, native: _native.Model) -> None:
        self._native = native
        self._lock = threading.Lock()

    def save(self, path: FilePath) -> None:
        """Writes the model, and any external data beside it. A failure leaves `path` as it was."""
        with self._lock:
            _native.model_save(self._native, os.fsencode(path))

    def to_bytes(self) -> bytes:
        """The model with every tensor in it, for InferenceSession or onnx.load_from_string."""
        with self._lock:
            return _native.model_save_memory(self._native)

    def dedupe(self) -> int:
        """Makes initializers that are equal in type, shape and bytes one. Counts those removed."""
        with self._lock:
            return _native.model_dedupe(self._native)

    def slices_int32(self) -> int:
        """Clamps and narrows the constant int64 indices of Slice nodes. Counts the nodes."""
        with self._lock:
            return _native.model_slices_int32(self._native)

    def convert(self, to: ElementType, *, keep_io: bool = False, keep: Iterable[str] = ()) -> int:
        """Makes the model compute in "bf16", "f16" or "f32". Counts the tensors converted.

        `keep_io` leaves the types of inputs and outputs. `keep` has the operators, and the names or
        first outputs of nodes, that stay in float32.
        """
        number = float_type(to, "the type to convert to")
        names = (keep,) if isinstance(keep, str) else tuple(keep)
        with self._lock:
            return _native.model_convert(self._native, number, keep_io, names)

    def externalize(self, file_name: str | None = None, least_bytes: int = 1024) -> int:
        """Has `save` put the large tensors in one file, by default the model's name + ".data"."""
        if least_bytes < 0:
            raise InvalidArgument(f"least_bytes is {least_bytes}; it must be 0 or more")
        with self._lock:
            return _native.model_externalize(self._native, file_name, least_bytes)

    def embed(self) -> int:
        """Moves external tensors into the model."""
        with self._lock:
            return _native.model_embed(self._native)

    def value_map(self) -> ValueMap:
        with self._lock:
            described, links = _native.model_map_values(self._native)
        nodes: list[Node] = []
        for name, domain, op_type, inputs, outputs, position, branch in described:
            parent = nodes[position] if position >= 0 else None
            nodes.append(Node(name, domain, op_type, inputs, outputs, parent, branch))
        return ValueMap(
            nodes,
            {name: [nodes[i] for i in writers] for name, writers, _ in links if writers},
            {name: [nodes[i] for i in readers] for name, _, readers in links if readers},
        )


def merge_decoders(
    no_cache: Model | FilePath | bytes,
    with_cache: Model | FilePath | bytes,
    *,
    flag: str = "use_cache_branch",
    strict: bool = False,
) -> Model:
    """One If on a last input `flag`, which takes `with_cache` if true. The two stay as they are.

    `strict` refuses models whose outputs differ.
    """
    first, second = (m if isinstance(m, Model) else Model(m) for m in (no_cache, with_cache))
    merged = Model.__new__(Model)
    with ExitStack() as locks:
        for model in sorted({first, second}, key=id):
            locks.enter_context(model._lock)
        merged._hold(_native.model_merge_decoders(first._native, second._native, flag, strict))
    return merged


def bundle(source: FilePath, path: FilePath, *, decoder: str | None = None, **keys: object) -> None:
    """Saves what `Decoder(source, **keys)` reads as one file. A failure leaves `path` as it was.

    `decoder` picks a section where `source` is an INI file with several.
    """
    if decoder is None:
        options = _native.decoder_options(os.fsencode(source))
    else:
        options = open_section(source, "decoder", decoder)
    _native.decoder_bundle(apply_settings(options, keys), os.fsencode(path))
