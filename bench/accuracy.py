"""Measures what each setting of precision costs in accuracy, and prints Markdown tables."""

import argparse
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

import evaluate as g2p
import lexicon
import weft
from contest import PRECISIONS, Settings
from decoders import (
    GPT2,
    T5,
    TRANSLATE,
    WHISPER,
    Task,
    changed_words,
    ctranslate2_model,
    open_ctranslate2,
    open_weft,
)
from runtimes import open_session
from support import hub_models, perplexity
from support.audio import spoken

WINDOWS = 16
TRANSLATIONS = 96
RECORDINGS = 32
BATCH = 8

# The heading and then the lines of a table, for some settings and a number of threads.
Table = Callable[[dict[str, Settings], int], Iterator[Sequence[str]]]


def remembered(question: Any, answer: Callable[[str], Any]) -> tuple[Any, Any]:
    """CTranslate2's answers in float32 and in int8."""
    import ctranslate2

    asked = [ctranslate2.__version__, question]
    exact, narrow = (
        hub_models.remembered(f"ctranslate2-{kind}", asked, partial(answer, kind))
        for kind in ("float32", "int8")
    )
    return exact, narrow


def perplexities(settings: dict[str, Settings], threads: int) -> Iterator[Sequence[str]]:
    runs = perplexity.windows(WINDOWS)

    def of_peer(compute_type: str) -> float:
        tokenizer = perplexity.tokenizer()
        results = ctranslate2_model(GPT2, threads, compute_type).score_batch(
            [list(map(tokenizer.id_to_token, ids)) for ids in runs], max_batch_size=1
        )
        return float(np.exp(-np.mean([result.log_probs for result in results])))

    yield "distilgpt2", "Perplexity", "Change"
    model = hub_models.exported(GPT2.model) / "model.onnx"
    found = {}
    for name, keys in settings.items():
        found[name] = perplexity.perplexity(open_session(weft, model, threads, keys), runs)
        yield name, f"{found[name]:.2f}", f"{found[name] / found['float32'] - 1:+.2%}"
    exact, narrow = remembered(runs, of_peer)
    yield "CTranslate2 float32", f"{exact:.2f}", f"{exact / found['float32'] - 1:+.2%}"
    yield "CTranslate2 int8", f"{narrow:.2f}", f"{narrow / exact - 1:+.2%}"


def sentences(count: int) -> list[str]:
    """Plain ones of 6 to 30 words, spread evenly over the prose."""
    pieces = dict.fromkeys(re.split(r"(?<=[.;:]) ", perplexity.prose()))
    plain = [text for text in pieces if 6 <= len(text.split()) <= 30 and not text.isupper()]
    return [plain[i] for i in np.linspace(0, len(plain) - 1, count, dtype=int)]


def agreement(
    task: Task, count: int, settings: dict[str, Settings], threads: int
) -> Iterator[Sequence[str]]:
    """Each runtime is held against its own float32, since their searches differ in details."""
    texts = sentences(count)
    sources = [spoken(text) if task is WHISPER else TRANSLATE + text for text in texts]

    def of_peer(compute_type: str) -> list[str]:
        decode = open_ctranslate2(task, threads, compute_type)
        return [text for i in range(0, count, BATCH) for text in decode(sources[i : i + BATCH])]

    def line(name: str, found: list[str], exact: list[str]) -> Sequence[str]:
        same = sum(a == b for a, b in zip(found, exact, strict=True))
        return name, f"{same} of {count}", f"{changed_words(found, exact):.2%}"

    yield f"{task.model.split('/')[1]}, beam {task.beams}", "Same text", "Words changed"
    exact = open_weft(task, threads, {})(sources)
    for name, keys in settings.items():
        if keys:
            yield line(name, open_weft(task, threads, keys)(sources), exact)
    exact, narrow = remembered([repr(task), texts], of_peer)
    yield line("CTranslate2 int8", narrow, exact)


def pronunciations(settings: dict[str, Settings], threads: int) -> Iterator[Sequence[str]]:
    held_out = lexicon.load()[1]
    yield "examples/g2p, beam 5", "Word errors", "Phoneme errors"
    for name, keys in settings.items():
        results = weft.Decoder(g2p.FOLDER, settings=keys, threads=threads).decode(list(held_out))
        words, phonemes = g2p.accuracy([tuple(best.text.split()) for (best,) in results], held_out)
        yield name, f"{1 - words:.2%}", f"{1 - phonemes:.2%}"


TABLES: dict[str, Table] = {
    "gpt2": perplexities,
    "t5": partial(agreement, T5, TRANSLATIONS),
    "whisper": partial(agreement, WHISPER, RECORDINGS),
    "g2p": pronunciations,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run accuracy", description=__doc__)
    for flag, choices in [("--models", list(TABLES)), ("--settings", list(PRECISIONS))]:
        parser.add_argument(flag, nargs="+", choices=choices, default=choices, help="default: all")
    parser.add_argument(
        "--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all processors"
    )
    options = parser.parse_args()
    settings = {"float32": {}, **{name: PRECISIONS[name] for name in options.settings}}
    for model in options.models:
        lines = TABLES[model](settings, options.threads)
        print(f"| {' | '.join(next(lines))} |\n|---|--:|--:|")
        for cells in lines:
            print(f"| {' | '.join(cells)} |", flush=True)
        print()


if __name__ == "__main__":
    main()
