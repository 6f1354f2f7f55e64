"""The decoders that the daemon is tested with, and how its answers are read."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from support import tiny_models
from support.cli import SOURCE_DIR
from support.daemon import Answer
from support.toy_decoder import END, Toy, save_ensemble

TOY = Toy(seed=3, layers=4)
G2P = SOURCE_DIR / "examples/g2p"

# With the toy this takes far longer than a test does.
ENDLESS = {"max_new_tokens": 1000000, "min_new_tokens": 1000000}
NO_TOKEN_LIMIT = "[server]\nmax_tokens = 1000000\n"

MULTIPART = {"Content-Type": "multipart/form-data; boundary=cut"}


def export_section(name: str, folder: Path | None = None, keys: str = "") -> str:
    """For a tiny model's family, unless `folder` is given."""
    return f"[decoder {name}]\nmodel = {folder or tiny_models.folder(name)}\nthreads = 1\n{keys}\n"


def toy_section(folder: Path, keys: str = "beams = 1") -> str:
    """[decoder toy], whose texts are decimal ids, with its files in `folder`."""
    text = (save_ensemble(folder, TOY) / "weft.ini").read_text()
    for name in ("encoder0.onnx", "step0.onnx"):
        text = text.replace(name, str(folder / name))
    return f"{text}threads = 1\n{keys}\n"


def as_text(ids: Sequence[int]) -> str:
    return " ".join(map(str, ids))


def toy_greedy(source: list[int], count: int) -> list[int]:
    """From numpy: `count` tokens, none of which may be the end."""
    tokens = [END]
    for _ in range(count):
        scores = TOY.predict(source, tokens)[0]
        scores[END] = -np.inf
        tokens.append(int(scores.argmax()))
    return tokens[1:]


def exactly(count: int) -> dict[str, int]:
    return {"max_new_tokens": count, "min_new_tokens": count}


def form(*fields: tuple[str, bytes]) -> bytes:
    """A body of the type MULTIPART."""
    head = '--cut\r\nContent-Disposition: form-data; name="{}"\r\n\r\n'
    parts = [head.format(name).encode() + value + b"\r\n" for name, value in fields]
    return b"".join(parts) + b"--cut--\r\n"


def events_of(answer: Answer) -> list[Any]:
    """Each event must be one line of data."""
    assert answer.status == 200, answer.body
    assert answer.headers.get_content_type() == "text/event-stream"
    *events, rest = answer.body.decode().split("\n\n")
    assert rest == ""
    assert all(each.startswith("data: ") and not {*each} & {*"\r\n"} for each in events)
    return [json.loads(each.removeprefix("data: ")) for each in events]
