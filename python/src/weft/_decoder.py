"""Decoder: text or audio in, text out."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from weft import _native, _requests
from weft._options import FilePath, RunOptions, apply_settings, open_section, setting_text
from weft._providers import ProviderList, Providers
from weft._requests import Audio, Ids, Request
from weft.errors import InvalidArgument


@dataclass(frozen=True)
class Segment:
    """A stretch of a recording, in seconds."""

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Hypothesis:
    """`tokens` has the end token and `text` has not. `attention` has a row for each token."""

    text: str
    tokens: list[int]
    score: float
    attention: NDArray[np.float32] | None = field(compare=False, repr=False)
    segments: list[Segment] = field(default_factory=list)
    language: str | None = None


@dataclass(frozen=True)
class Token:
    """One that is now certain. `id` is None if there is only held-back text or progress."""

    id: int | None
    text: str
    progress: float
    input: int


TokenCallback = Callable[[Token], object]


def _tell(callback: TokenCallback, position: int, token: int, text: str, progress: float) -> bool:
    """Only True cancels, so that a callback may return what `write` did."""
    answer = callback(Token(token if token >= 0 else None, text, progress, position))
    return isinstance(answer, bool | np.bool_) and bool(answer)


def _hypothesis(found: _native._Hypothesis) -> Hypothesis:
    text, tokens, score, attention, segments, language = found
    return Hypothesis(text, tokens, score, attention, [Segment(*s) for s in segments], language)


class Decoder:
    """Many threads may use one decoder at once."""

    def __init__(
        self,
        path: FilePath,
        *,
        providers: Providers | None = None,
        settings: Mapping[str, object] | None = None,
        **keys: object,
    ) -> None:
        """Opens a Hugging Face export, a bundle, or an INI file with one [decoder] section.

        `settings` and further keywords override the keys of that section, as in `beams=4`.
        """
        options = _native.decoder_options(os.fsencode(path))
        self._open(options, providers, {**(settings or {}), **keys})

    @classmethod
    def from_config(
        cls,
        config: FilePath | None,
        name: str,
        *,
        providers: Providers | None = None,
        settings: Mapping[str, object] | None = None,
        **keys: object,
    ) -> Decoder:
        """Opens [decoder NAME] of an INI file. None is $WEFT_CONFIG, or the installed weft.ini."""
        decoder = cls.__new__(cls)
        options = open_section(config, "decoder", name)
        decoder._open(options, providers, {**(settings or {}), **keys})
        return decoder

    def _open(
        self, options: _native.Options, providers: Providers | None, settings: Mapping[str, object]
    ) -> None:
        given = {key: value for key, value in settings.items() if value is not None}
        apply_settings(options, {**given, **ProviderList(providers).settings()})
        self._native = _native.decoder_open(options)

    @overload
    def decode(self, source: str | Ids, **keywords: Any) -> list[Hypothesis]: ...
    @overload
    def decode(self, source: Sequence[str | Ids], **keywords: Any) -> list[list[Hypothesis]]: ...
    @overload
    def decode(self, *, audio: Audio, **keywords: Any) -> list[Hypothesis]: ...
    @overload
    def decode(self, *, audio: Sequence[Audio], **keywords: Any) -> list[list[Hypothesis]]: ...
    @overload
    def decode(self, *, features: NDArray[Any], **keywords: Any) -> list[Hypothesis]: ...

    def decode(
        self,
        source: Any = None,
        *,
        audio: Any = None,
        sample_rate: int | None = None,
        features: Any = None,
        prefix: str | Ids | None = None,
        shortlist: Ids | None = None,
        attention: bool = False,
        on_token: TokenCallback | None = None,
        run_options: RunOptions | None = None,
        **settings: Any,
    ) -> list[Any]:
        """The best hypotheses, best first, for a text or its ids, a recording or its features.

        A list of inputs runs in batches, and gives a list for each. `on_token` gets each Token of
        the best hypothesis, and cancels by returning True. Further keywords are keys of the
        search, such as `beams`, `top_p` and `language`; None takes the decoder's own.
        """
        kinds: list[tuple[Any, Callable[[Request, Any], Request]]] = [
            (source, _requests.with_source),
            (audio, partial(_requests.with_audio, sample_rate=sample_rate)),
            (features, _requests.with_features),
        ]
        kinds = [kind for kind in kinds if kind[0] is not None]
        if len(kinds) != 1:
            raise InvalidArgument("give one of a source, audio= and features=")
        given, with_input = kinds[0]
        many = _requests.is_many(given)

        common = _requests.common_request(prefix, shortlist, attention)
        requests = tuple(
            with_input(common, each)._replace(on_token=on_token and partial(_tell, on_token, index))
            for index, each in enumerate(given if many else [given])
        )
        pairs = [(key, setting_text(value)) for key, value in settings.items() if value is not None]
        results = _native.decoder_run(self._native, requests, sum(pairs, ()), run_options)
        hypotheses = [list(map(_hypothesis, result)) for result in results]
        return hypotheses if many else hypotheses[0]
