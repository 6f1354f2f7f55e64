"""Puts a daemon under load. Requests are made before the clock runs, and answers read after it."""

import enum
import json
import re
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from support.cli import BUILD_DIR
from support.daemon import Daemon, serving

# As replay.c has them.
CUE = struct.Struct("=III")
ENTRY = struct.Struct("=IIdd")


class Manner(enum.IntEnum):
    AWAIT_ANSWER = 0
    LEAVE_AT_ONCE = 1
    LEAVE_AT_FIRST_BYTES = 2


@dataclass(frozen=True)
class Request:
    message: bytes
    manner: Manner = Manner.AWAIT_ANSWER


@dataclass(frozen=True)
class Answer:
    message: bytes
    sent: float
    answered: float

    def body(self, status: int = 200) -> bytes:
        assert self.message.startswith(b"HTTP/1.1 %d " % status), self.message
        return self.message.partition(b"\r\n\r\n")[2]

    def tensor(self) -> np.ndarray:
        """The elements of its one output, whether that is JSON or binary."""
        if length := re.search(rb"Inference-Header-Content-Length: (\d+)", self.message):
            return np.frombuffer(self.body()[int(length[1]) :], np.float32)
        return np.array(json.loads(self.body())["outputs"][0]["data"], np.float32)

    def text(self) -> str:
        """What has been generated, whether at once or in events."""
        if b"text/event-stream" not in self.message:
            return str(json.loads(self.body())["text_output"])
        events = b"".join(self.body().split(b"\r\n")[1::2]).split(b"\n\n")[:-1]
        return "".join(json.loads(event.removeprefix(b"data:"))["text_output"] for event in events)


def post(model: str, route: str, body: dict[str, Any] | bytes, binary: bytes = b"") -> Request:
    text = body if isinstance(body, bytes) else json.dumps(body).encode()
    lines = [
        f"POST /v2/models/{model}/{route} HTTP/1.1",
        "Host: localhost",
        f"Content-Length: {len(text) + len(binary)}",
        *([f"Inference-Header-Content-Length: {len(text)}"] if binary else []),
    ]
    return Request("\r\n".join([*lines, "", ""]).encode() + text + binary)


def infer(model: str, x: np.ndarray, *, is_binary: bool = True, **parameters: object) -> Request:
    """A request with the one input "x"."""
    data = {"parameters": {"binary_data_size": x.nbytes}} if is_binary else {"data": x.tolist()}
    body = {
        "inputs": [{"name": "x", "datatype": "FP32", "shape": x.shape, **data}],
        "parameters": {"binary_data_output": is_binary, **parameters},
    }
    return post(model, "infer", body, x.tobytes() if is_binary else b"")


def replay(daemon: Daemon, clients: Sequence[Sequence[Request]]) -> list[list[Answer]]:
    """The clients run at once, and each sends a request when it has the answer to the last."""
    with tempfile.TemporaryFile() as script, tempfile.TemporaryFile() as record:
        for client, requests in enumerate(clients):
            for request in requests:
                script.write(CUE.pack(client, request.manner, len(request.message)))
                script.write(request.message)
        script.flush()
        command = [str(BUILD_DIR / "bench/served/replay"), daemon.address.rpartition(":")[2]]
        subprocess.run(command, stdin=script, stdout=record, check=True)
        record.seek(0)
        answers: list[list[Answer]] = [[] for _ in clients]
        while entry := record.read(ENTRY.size):
            client, size, sent, answered = ENTRY.unpack(entry)
            answers[client].append(Answer(record.read(size), sent, answered))
    assert list(map(len, answers)) == list(map(len, clients))
    return answers


def seconds_of(answers: Sequence[Sequence[Answer]]) -> float:
    """From the first request to the last answer."""
    return max(own[-1].answered for own in answers) - min(own[0].sent for own in answers)


@dataclass(frozen=True)
class Conditions:
    threads: int
    settings: Sequence[str]  # for weftd's --set

    @contextmanager
    def daemon(self, ini: str) -> Iterator[Daemon]:
        flags = [f"--set={pair}" for pair in [f"threads={self.threads}", *self.settings]]
        with tempfile.TemporaryDirectory() as folder, serving(Path(folder), ini, *flags) as daemon:
            yield daemon


@dataclass(frozen=True)
class Figure:
    """A line of the table."""

    work: str
    baseline: str
    found: str
    result: str
    target: str
