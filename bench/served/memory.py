"""The daemon's resident memory over a long mixture of good, bad and abandoned requests."""

import itertools
import json
import random
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from contest import cached, noise
from served.load import Answer, Conditions, Figure, Manner, Request, infer, post, replay
from served.lstm import Streams
from support.cli import SOURCE_DIR, weft
from support.daemon import Daemon
from support.graphs import parse

CLIENTS = 8
ROUND = 10_000  # requests, after which memory is read
WARM_ROUNDS = 2
ROUNDS = 10
IDLE_SECONDS = 2  # after which an abandoned stream must be gone

G2P = SOURCE_DIR / "examples/g2p"
WORDS = ["hello", "world", "weaving", "loom", "phonetically", "a", "shuttle", "snorfle"]


@dataclass(frozen=True)
class Visit:
    """Some requests of one client, and what raises unless their answers are right."""

    requests: list[Request]
    check: Callable[[list[Answer]], None] | None = None


class Mixture:
    def __init__(self) -> None:
        def write(folder: Path) -> None:
            model = parse("(float[n, m] x) => (float[n, m] y) { y = Neg(x) }")
            onnx.save(model, folder / "model.onnx")

        self.random = random.Random(0)
        self.lstm = Streams(width=128, count=CLIENTS, frames=6)
        self.phonemes = weft("decode", G2P, *WORDS).stdout.splitlines()
        self.unused_ids = itertools.count(CLIENTS + 1)
        self.ini = (
            f"[server]\nstream_idle_seconds = {IDLE_SECONDS}\n"
            f"[session negate]\nmodel = {cached('negate', write)}/model.onnx\n"
            f"{self.lstm.section('lstm', CLIENTS)}"
            f"[decoder g2p]\nmodel = {G2P}\n"
        )

    def plain(self) -> Visit:
        x = noise(self.random.randint(1, 8), 16)

        def check(answers: list[Answer]) -> None:
            np.testing.assert_array_equal(answers[0].tensor(), -x.ravel())

        return Visit([infer("negate", x, is_binary=self.random.random() < 0.5)], check)

    def stream(self, client: int) -> Visit:
        return Visit(self.lstm.requests("lstm", client), partial(self.lstm.check, client))

    def decode(self) -> Visit:
        word, phonemes = self.random.choice(list(zip(WORDS, self.phonemes, strict=True)))
        route = self.random.choice(["generate", "generate_stream"])

        def check(answers: list[Answer]) -> None:
            np.testing.assert_equal(answers[0].text(), phonemes)

        return Visit([post("g2p", route, {"text_input": word})], check)

    def bad(self) -> Visit:
        frame = self.lstm.frames(0)[0]
        start = {"sequence_id": next(self.unused_ids), "sequence_start": True}
        status, request = self.random.choice(
            [
                (400, post("negate", "infer", b'{"inputs": [{"name": "x", "shape": [1')),
                (400, infer("negate", frame)),
                (400, infer("lstm", frame[..., :5], is_binary=True, **start)),
                (404, infer("lstm", frame, sequence_id="unknown")),
                (404, infer("missing", frame)),
                (400, post("g2p", "generate", {"text_input": "naïve"})),
                (400, post("g2p", "generate_stream", {"text_input": "loom", "beams": "many"})),
            ]
        )

        def check(answers: list[Answer]) -> None:
            assert json.loads(answers[0].body(status))["error"]

        return Visit([request], check)

    def dropped(self) -> Visit:
        """A connection that ends in a body, before an answer or in one; its stream stays open."""
        start = infer(
            "lstm", self.lstm.frames(0)[0], sequence_id=next(self.unused_ids), sequence_start=True
        )
        word = {"text_input": "phonetically", "beams": 1}
        choices = [
            Request(start.message[:-100], Manner.LEAVE_AT_ONCE),
            replace(start, manner=Manner.LEAVE_AT_ONCE),
            replace(start, manner=Manner.LEAVE_AT_FIRST_BYTES),
            replace(post("g2p", "generate", word), manner=Manner.LEAVE_AT_ONCE),
            replace(post("g2p", "generate_stream", word), manner=Manner.LEAVE_AT_FIRST_BYTES),
        ]
        return Visit([self.random.choice(choices)])

    def visits(self, client: int, requests: int) -> Iterator[Visit]:
        """Of 100 requests, some 42 are plain, 42 steps, 4 decodes, 8 bad and 4 dropped."""
        kinds: list[Callable[[], Visit]] = [
            self.plain,
            partial(self.stream, client),
            self.decode,
            self.bad,
            self.dropped,
        ]
        while requests > 0:
            visit = self.random.choices(kinds, [42, 7, 4, 8, 4])[0]()
            if len(visit.requests) <= requests:
                requests -= len(visit.requests)
                yield visit

    def play_round(self, daemon: Daemon) -> None:
        clients = [list(self.visits(client, ROUND // CLIENTS)) for client in range(CLIENTS)]
        requests = [[one for visit in visits for one in visit.requests] for visits in clients]
        for visits, answers in zip(clients, map(iter, replay(daemon, requests)), strict=True):
            for visit in visits:
                own = [next(answers) for _ in visit.requests]
                if visit.check:
                    visit.check(own)


def resident_megabytes(daemon: Daemon) -> float:
    """From smaps_rollup, since the kernel only estimates the figure in `status`."""
    text = Path(f"/proc/{daemon.process.pid}/smaps_rollup").read_text()
    return int(re.findall(r"^Rss:\s+(\d+) kB", text, re.M)[0]) * 1024 / 1e6


def check_nothing_is_left(daemon: Daemon) -> None:
    time.sleep(IDLE_SECONDS + 2)
    metrics = daemon.request("/metrics").body.decode()
    gauges = re.findall(r"^(weftd_(?:streams|pending_requests)\{.*\}) (\S+)$", metrics, re.M)
    assert gauges and not any(float(value) for _, value in gauges), gauges


def memory(conditions: Conditions) -> Iterator[Figure]:
    mixture = Mixture()
    sizes = []
    with conditions.daemon(mixture.ini) as daemon:
        for _ in range(WARM_ROUNDS + ROUNDS):
            mixture.play_round(daemon)
            sizes.append(resident_megabytes(daemon))
        check_nothing_is_left(daemon)
    warm, *later = sizes[WARM_ROUNDS - 1 :]
    farthest = max(later, key=lambda size: abs(size - warm))
    yield Figure(
        f"Resident memory over {ROUNDS * ROUND:,} mixed requests",
        f"{warm:.1f} MB after {WARM_ROUNDS * ROUND:,}",
        f"{min(later):.1f} to {max(later):.1f} MB, {later[-1]:.1f} at the end",
        f"{farthest / warm - 1:+.1%}",
        "within 5%",
    )
