"""Single decoding steps. A plain run keeps no state, and so copies the caches."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

import weft
from contest import Contest, Row, Settings, model_row
from floors import Work, work_of
from fresh import start_afresh
from runtimes import Feeds, Runner, open_session
from support import hub_models, perplexity, tiny_models

GPT2 = "distilbert/distilgpt2"
BEAMS, TOKENS, STEPS = 5, 256, 16


def gpt2_step(rows: int, tokens: int, is_tiny: bool = False) -> tuple[Path, Feeds]:
    """The last of `tokens` random tokens, with the caches that the others leave."""
    model = (tiny_models.folder("gpt2") if is_tiny else hub_models.exported(GPT2)) / "model.onnx"
    peer = open_session(onnxruntime, model, 0, {})
    ids = np.random.default_rng(0).integers(
        *((3, 300) if is_tiny else (1000, 30000)), (rows, tokens)
    )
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


def beam_step(threads: int, settings: Settings) -> Contest:
    """The peer runs and reorders its caches. Weft's decoder also chooses the tokens."""
    model, feeds = gpt2_step(BEAMS, TOKENS)
    peer = Runner(onnxruntime, model, feeds, threads, {})
    prompt = np.random.default_rng(0).integers(1000, 30000, TOKENS - STEPS // 2).tolist()
    decoder = weft.Decoder(model.parent, settings={"threads": threads, "beams": BEAMS, **settings})

    def run_peer() -> float:
        start = time.perf_counter()
        for cache in peer.run()[1:]:
            cache.take([1, 0, 0, 3, 1], axis=0)
        return time.perf_counter() - start

    def decode(count: int) -> tuple[weft.Hypothesis, float]:
        start = time.perf_counter()
        best = decoder.decode(np.array(prompt), min_new_tokens=count, max_new_tokens=count)[0]
        return best, time.perf_counter() - start

    def check() -> None:
        best, _ = decode(STEPS)
        scores = perplexity.log_probabilities(peer.session, prompt + best.tokens)
        np.testing.assert_allclose(best.score, scores[-STEPS:].mean(), atol=1e-4)

    def run_weft() -> float:
        return (decode(1 + STEPS)[1] - decode(1)[1]) / STEPS

    return Contest(run_peer, run_weft, check, [work_of(model, feeds)], times_itself=True)


def first_result(threads: int, settings: Settings) -> Contest:
    model, feeds = gpt2_step(1, 128)

    def check() -> None:
        ours, peer = (Runner(side, model, feeds, threads, {}).run() for side in (weft, onnxruntime))
        np.testing.assert_allclose(ours[0], peer[0], rtol=1e-4, atol=1e-5)

    return Contest(
        lambda: start_afresh("onnxruntime", model, feeds, threads, {}).seconds,
        lambda: start_afresh("weft", model, feeds, threads, settings).seconds,
        check,
        [Work(bytes=model.stat().st_size)],
        times_itself=True,
    )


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
    Row(
        "gpt2-reordered",
        "distilgpt2, a step of 5 beams at 256 tokens, with reordering",
        {1: 1.6, 2: 1.6},
        beam_step,
    ),
    model_row(
        "tiny-step",
        "GPT-2 of width 32, a step at 24 tokens, plain run",
        {1: 3.0, 2: 3.0},
        partial(gpt2_step, 1, 24, is_tiny=True),
    ),
    Row("gpt2-open", "distilgpt2, from open to the first result", {1: 3.0, 2: 3.0}, first_result),
]
