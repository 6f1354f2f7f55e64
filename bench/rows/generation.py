"""Text or audio to text with published models, beside Optimum on ONNX Runtime and CTranslate2.

Each side tokenizes, searches and detokenizes in the timed call.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import onnxruntime

from contest import PRECISIONS, WEIGHT_BYTES, Contest, Row, Settings
from decoders import (
    GPT2,
    T5,
    TRANSLATE,
    WHISPER,
    Decode,
    Task,
    changed_words,
    open_ctranslate2,
    open_optimum,
    open_weft,
    preprocessors,
    weft_decoder,
)
from floors import Work
from runtimes import open_session
from support import hub_models, perplexity
from support.audio import RATE, spoken

SENTENCE = (
    "The council voted on Tuesday to reopen the harbour, which has been closed since a storm "
    "tore away its wooden pier three winters ago."
)
# After most prompts distilgpt2 ends the sentence, and then gives nothing but newlines.
PROMPT = (
    "The history of the town begins in the twelfth century, when a group of monks built a church "
    "beside the river. In the years that followed, the town became one of the"
)

MOST_CHANGED_WORDS = 0.15
MOST_SCORE_ERROR = 0.05  # in the mean log-probability of a token


@dataclass(frozen=True)
class Job:
    key: str
    title: str
    task: Task
    source: Callable[[], Any]  # text or samples


BEAM_SEARCHES = [
    Job("t5", "t5-small, beam 4, a sentence of 24 words", T5, lambda: TRANSLATE + SENTENCE),
    Job("gpt2", "distilgpt2, beam 5, 48 tokens after 32 words", GPT2, lambda: PROMPT),
    Job("whisper", "whisper-tiny, beam 5, 24 spoken words", WHISPER, lambda: spoken(SENTENCE)),
]
GREEDY = Job(
    "gpt2-greedy",
    "distilgpt2, greedy, 48 tokens after 32 words",
    replace(GPT2, beams=1),
    lambda: PROMPT,
)


@dataclass(frozen=True)
class Peer:
    name: str
    open: Callable[[Task, int], Decode]  # for a number of threads


OPTIMUM = Peer("Optimum", open_optimum)
CTRANSLATE2 = Peer("CTranslate2", open_ctranslate2)
CTRANSLATE2_INT8 = Peer("CTranslate2 int8", partial(open_ctranslate2, compute_type="int8"))


def check_continuation(task: Task, threads: int, settings: Settings) -> None:
    """Free text parts ways at the first close call, so ONNX Runtime scores Weft's in float32."""
    best = weft_decoder(task, threads, settings).decode(PROMPT)[0]
    model = hub_models.exported(task.model) / "model.onnx"
    ids = perplexity.tokenizer().encode(PROMPT).ids + best.tokens
    scores = perplexity.log_probabilities(open_session(onnxruntime, model, threads, {}), ids)
    np.testing.assert_equal(len(best.tokens), task.most_tokens)
    np.testing.assert_allclose(
        best.score, scores[-task.most_tokens :].mean(), atol=MOST_SCORE_ERROR
    )


def stages_of(task: Task, source: Any, weight_bytes: int) -> list[Work]:
    """The prompt or the source, and then a step for each token of the result."""
    config = json.loads((hub_models.exported(task.model) / "config.json").read_text())
    width = config.get("n_embd") or config["d_model"]
    layers = config.get("n_layer") or config.get("num_layers") or config["decoder_layers"]
    decoder = weft_decoder(task, 1, {})
    if task is WHISPER:
        length, best = (
            config["max_source_positions"],
            decoder.decode(audio=source, sample_rate=RATE)[0],
        )
    else:
        length, best = len(preprocessors(task)[0].encode(source)), decoder.decode(source)[0]
    # Each layer has 12 squares of weights, and 2 more on each side of a cross-attention.
    crosses = task.model != GPT2.model
    matrices = layers * (14 if crosses else 12) * width**2
    first = 2 * length * (matrices + layers * 2 * length * width) * (weight_bytes > 1)
    read = matrices + config["vocab_size"] * width
    step = Work(
        2 * task.beams * read * (weight_bytes > 1),
        weight_bytes * read + layers * 8 * length * width,
    )
    return [Work(first, weight_bytes * matrices), *[step] * len(best.tokens)]


def prepare_row(
    job: Job, peer: Peer, precision: Settings, threads: int, settings: Settings
) -> Contest:
    import torch

    torch.set_num_threads(threads)
    task, sources, keys = job.task, [job.source()], {**precision, **settings}
    theirs = partial(peer.open(task, threads), sources)
    ours = partial(open_weft(task, threads, keys), sources)

    def check() -> None:
        if not precision:
            np.testing.assert_equal(ours(), theirs())
        elif task.model == GPT2.model:
            check_continuation(task, threads, keys)
        else:
            found, exact = ours(), open_ctranslate2(task, threads)(sources)
            assert changed_words(found, exact) <= MOST_CHANGED_WORDS, f"{found}, not {exact}"

    weight_bytes = WEIGHT_BYTES.get(precision.get("weights", ""), 4)
    return Contest(theirs, ours, check, stages_of(task, sources[0], weight_bytes))


def row(job: Job, key: str, peer: Peer, target: float, weights: str | None = None) -> Row:
    return Row(
        f"{job.key}-{key}",
        f"{job.title}, {weights}" if weights else job.title,
        {1: target, 2: target},
        partial(prepare_row, job, peer, PRECISIONS[weights] if weights else {}),
        peer.name,
    )


ROWS = [
    *(
        row(job, key, peer, 1.3)
        for job in BEAM_SEARCHES
        for key, peer in [("optimum", OPTIMUM), ("ct2", CTRANSLATE2)]
    ),
    *(row(job, "int8", CTRANSLATE2_INT8, 1.2, "int8") for job in BEAM_SEARCHES),
    row(GREEDY, "bf16", replace(OPTIMUM, name="Optimum float32"), 2.0, "bf16"),
    row(GREEDY, "int8", replace(OPTIMUM, name="Optimum float32"), 3.5, "int8"),
]
