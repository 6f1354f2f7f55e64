"""Decoder: beam search over an encoder and a step model, or an ensemble of them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weft import _native
from weft._feeds import plain_array
from weft._options import FilePath, RunOptions, apply_settings, open_section
from weft._providers import ProviderList, Providers
from weft.errors import InvalidArgument


@dataclass(frozen=True)
class Hypothesis:
    """`tokens` has the end token and `text` has not. `attention` has a row for each token."""

    text: str
    tokens: list[int]
    score: float
    attention: NDArray[np.float32] | None = field(compare=False, repr=False)


def _source_ids(source: Sequence[int] | NDArray[Any]) -> _native.Value:
    try:
        ids = plain_array(source, np.dtype(np.int64))
    except (OverflowError, TypeError, ValueError) as error:
        raise InvalidArgument(f"the source is one text, or a list of ids: {error}") from None
    if ids.ndim != 1:
        raise InvalidArgument(f"the source's ids have shape {list(ids.shape)}, not one axis")
    return _native.from_array(ids)


def _count(name: str, given: int | None) -> int:
    if given is not None and given < 1:
        raise InvalidArgument(f"{name} is {given}; it must be 1 or more")
    return given or 0


class Decoder:
    """Many threads may use one decoder at once."""

    def __init__(
        self,
        path: FilePath,
        *,
        providers: Providers | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        """Opens an INI file with one [decoder] section, or a folder with such a weft.ini.

        `settings` override its keys, as in `{"length_penalty": 0.6}`.
        """
        self._open(_native.decoder_options(os.fsencode(path)), providers, settings)

    @classmethod
    def from_config(
        cls,
        config: FilePath | None,
        name: str,
        *,
        providers: Providers | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> Decoder:
        """Opens [decoder NAME] of an INI file. None is $WEFT_CONFIG, or the installed weft.ini."""
        decoder = cls.__new__(cls)
        decoder._open(open_section(config, "decoder", name), providers, settings)
        return decoder

    def _open(
        self,
        options: _native.Options,
        providers: Providers | None,
        settings: Mapping[str, object] | None,
    ) -> None:
        apply_settings(options, {**(settings or {}), **ProviderList(providers).settings()})
        self._native = _native.decoder_open(options)

    def decode(
        self,
        source: str | Sequence[int] | NDArray[Any],
        *,
        beams: int | None = None,
        n_best: int | None = None,
        max_new_tokens: int | None = None,
        attention: bool = False,
        run_options: RunOptions | None = None,
    ) -> list[Hypothesis]:
        """The best hypotheses for a text or its ids, best first. None takes the decoder's own."""
        found = _native.decoder_run(
            self._native,
            source if isinstance(source, str) else _source_ids(source),
            _count("beams", beams),
            _count("n_best", n_best),
            _count("max_new_tokens", max_new_tokens),
            attention,
            run_options,
        )
        return [Hypothesis(*hypothesis) for hypothesis in found]
