"""One decoding step through a plain run, which keeps no state and so copies the caches."""

from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from contest import model_row
from runtimes import Feeds, open_session
from support import hub_models


def gpt2_step(rows: int, tokens: int) -> tuple[Path, Feeds]:
    """The last of `tokens` random tokens, with the caches that the others leave."""
    model = hub_models.exported("distilbert/distilgpt2") / "model.onnx"
    peer = open_session(onnxruntime, model, 0, {})
    ids = np.random.default_rng(0).integers(1000, 30000, (rows, tokens))
    positions = np.tile(np.arange(tokens), (rows, 1))

    def feeds(first: int, end: int, caches: Feeds) -> Feeds:
        return {
            "input_ids": np.ascontiguousarray(ids[:, first:end]),
            "position_ids": np.ascontiguousarray(positions[:, first:end]),
            "attention_mask": np.ones((rows, end), np.int64),
            **caches,
        }

    empty = {
        port.name: np.zeros((rows, port.shape[1], 0, port.shape[3]), np.float32)
        for port in peer.get_inputs()
        if port.name.startswith("past_key_values")
    }
    presents = [name.replace("past_key_values", "present") for name in empty]
    caches = peer.run(presents, feeds(0, tokens - 1, empty))
    return model, feeds(tokens - 1, tokens, dict(zip(empty, caches, strict=True)))


TARGETS = {1: 1.15, 2: 1.15}
ROWS = [
    model_row(
        "gpt2-step",
        "distilgpt2, a greedy step at 128 tokens, plain run",
        TARGETS,
        partial(gpt2_step, 1, 128),
    ),
    model_row(
        "gpt2-beam-step",
        "distilgpt2, a step of 5 beams at 256 tokens, plain run",
        TARGETS,
        partial(gpt2_step, 5, 256),
    ),
]
