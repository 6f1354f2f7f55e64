"""From what Decoder.decode is given to the requests that the extension takes."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from weft import _native
from weft._feeds import plain_array
from weft._options import FilePath
from weft.errors import InvalidArgument

Ids = Sequence[int] | NDArray[Any]
Audio = FilePath | NDArray[Any]

_MOST_CHANNELS = 8


class Request(NamedTuple):
    """The fields of a weft_request, in the order in which decoder.c reads them."""

    text: str | None = None
    ids: _native.Value | None = None
    audio_path: bytes | None = None
    samples: _native.Value | None = None
    sample_rate: int = 0
    features: _native.Value | None = None
    prefix: str | None = None
    prefix_ids: _native.Value | None = None
    shortlist: _native.Value | None = None
    attention: bool = False
    on_token: Callable[[int, str, float], bool] | None = None


def is_many(given: object) -> bool:
    """Whether this is a list of inputs, and not one input's ids or samples."""
    if not isinstance(given, list | tuple):
        return False
    return len(given) == 0 or isinstance(given[0], str | os.PathLike) or np.ndim(given[0]) > 0


def _ids_value(name: str, given: Ids) -> _native.Value:
    try:
        ids = plain_array(given, np.dtype(np.int64))
    except (OverflowError, TypeError, ValueError) as error:
        raise InvalidArgument(f"the {name} is not a list of ids: {error}") from None
    if ids.ndim != 1:
        raise InvalidArgument(f"the {name}'s ids have shape {list(ids.shape)}, not one axis")
    return _native.from_array(ids)


def common_request(prefix: str | Ids | None, shortlist: Ids | None, attention: bool) -> Request:
    """What all inputs of a call share."""
    request = Request(attention=attention)
    if isinstance(prefix, str):
        request = request._replace(prefix=prefix)
    elif prefix is not None:
        request = request._replace(prefix_ids=_ids_value("prefix", prefix))
    if shortlist is not None:
        request = request._replace(shortlist=_ids_value("shortlist", shortlist))
    return request


def with_source(request: Request, source: str | Ids) -> Request:
    if isinstance(source, str):
        return request._replace(text=source)
    if isinstance(source, bytes | os.PathLike):
        raise InvalidArgument("the source is a str or ids; a recording is given as audio=")
    return request._replace(ids=_ids_value("source", source))


def _one_channel(audio: NDArray[Any]) -> NDArray[np.float32]:
    """soundfile has the channels last and torchaudio first, so the short axis is theirs."""
    samples = np.asarray(audio)
    if samples.dtype in (np.int16, np.int32):
        samples = samples / -np.iinfo(samples.dtype).min
    if samples.dtype.kind != "f":
        raise InvalidArgument(f"the samples are {samples.dtype}, not floats, int16 or int32")
    if samples.ndim == 2 and 0 < min(samples.shape) <= _MOST_CHANNELS:
        samples = samples.mean(axis=int(np.argmin(samples.shape)))
    if samples.ndim != 1:
        raise InvalidArgument(
            f"the samples have shape {list(samples.shape)}, not one axis and perhaps channels"
        )
    return samples.astype(np.float32, copy=False)


def with_audio(request: Request, audio: Audio, sample_rate: int | None) -> Request:
    if isinstance(audio, str | os.PathLike):
        return request._replace(audio_path=os.fsencode(audio))
    if sample_rate is None or operator.index(sample_rate) < 1:
        raise InvalidArgument("an array of samples needs its sample_rate, such as 16000")
    samples = _native.from_array(_one_channel(audio))
    return request._replace(samples=samples, sample_rate=sample_rate)


def with_features(request: Request, features: NDArray[Any]) -> Request:
    return request._replace(features=_native.from_array(np.asarray(features, np.float32)))
