"""Beam search over three attentional LSTMs, exported in the manner of pytorch/translate."""

from pathlib import Path

import numpy as np
import onnxruntime

import weft
from contest import Contest, Row, Settings, cached
from floors import work_of
from runtimes import Feeds, open_session

WORDS = 16000
HIDDEN = 512
MEMBERS = 3
END = 2
SOURCE_LENGTH = 20
MOST_TOKENS = 24

Result = tuple[list[int], float]


def export(folder: Path) -> None:
    from support import translate_export

    translate_export.write_decoder(folder, WORDS, HIDDEN)


class NumpyDriver:
    """The same search around ONNX Runtime. It tiles the memories once and copies no state."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.encoder = open_session(onnxruntime, folder / "encoder.onnx", threads, {})
        self.step = open_session(onnxruntime, folder / "step.onnx", threads, {})
        self.names = [port.name for port in self.step.get_inputs()]

    def decode(self, source: np.ndarray) -> Result:
        lengths = np.array([len(source)], np.int32)
        self.source_feeds: Feeds = {"src_tokens": source[:, None], "src_lengths": lengths}
        self.step_feeds: list[Feeds] = []
        encoded = self.encoder.run(None, self.source_feeds)
        memories, states = encoded[:MEMBERS], encoded[MEMBERS:]
        tokens, scores = np.array([END]), np.zeros(1, np.float32)
        paths, running = np.zeros((1, 0), np.int64), np.ones(1, bool)
        ended: list[Result] = []
        while running.any():
            timestep = paths.shape[1]
            inputs = [tokens, scores, np.array([timestep]), *memories, *states]
            self.step_feeds.append(dict(zip(self.names, inputs, strict=True)))
            outputs = self.step.run(None, self.step_feeds[-1])
            tokens, scores, parents, _, *states = outputs
            if timestep == 0:
                memories = [memory.repeat(len(tokens), axis=1) for memory in memories]
            paths = np.column_stack([paths[parents], tokens])
            ends = (tokens == END) | (timestep + 1 == MOST_TOKENS)
            for row in np.flatnonzero(running[parents] & ends):
                ended.append((paths[row].tolist(), float(scores[row])))
            running = running[parents] & ~ends
        return max(ended, key=lambda result: result[1])


def prepare(threads: int, settings: Settings) -> Contest:
    folder = cached(f"ensemble-{WORDS}x{HIDDEN}", export)
    source = np.random.default_rng(0).integers(4, WORDS, SOURCE_LENGTH)
    peer = NumpyDriver(folder, threads)
    keys = {"threads": threads, "max_new_tokens": MOST_TOKENS, **settings}
    ours = weft.Decoder(folder, settings=keys)

    def check() -> None:
        tokens, score = peer.decode(source)
        (found,) = ours.decode(source)
        np.testing.assert_equal(found.tokens, tokens)
        np.testing.assert_allclose(found.score, score, rtol=1e-4)

    peer.decode(source)
    work = [work_of(folder / "encoder.onnx", peer.source_feeds)]
    work += [work_of(folder / "step.onnx", peer.step_feeds[-1])] * len(peer.step_feeds)
    return Contest(lambda: peer.decode(source), lambda: ours.decode(source), check, work)


ROWS = [
    Row(
        "ensemble",
        f"Three LSTMs, hidden {HIDDEN}, 16k words, beam 5, a sentence of {SOURCE_LENGTH} words",
        {1: 1.8, 2: 1.8},
        prepare,
    )
]
