"""Text or audio to text with published models, beside Optimum on ONNX Runtime and CTranslate2.

Each side tokenizes, searches and detokenizes in the timed call, and all must give the same text.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

import weft
from contest import Contest, Row, Settings, cached
from support import hub_models
from support.audio import RATE, spoken

SENTENCE = (
    "The council voted on Tuesday to reopen the harbour, which has been closed since a storm "
    "tore away its wooden pier three winters ago."
)


@dataclass(frozen=True)
class Task:
    key: str
    title: str
    model: str
    source: Callable[[], Any]  # text or samples
    beams: int
    most_tokens: int
    least_tokens: int = 0


T5 = Task(
    "t5",
    "t5-small, beam 4, a sentence of 24 words",
    "google-t5/t5-small",
    lambda: f"translate English to German: {SENTENCE}",
    beams=4,
    most_tokens=64,
)
GPT2 = Task(
    "gpt2",
    "distilgpt2, beam 5, 48 tokens after 29 words",
    "distilbert/distilgpt2",
    lambda: SENTENCE.replace(".", ", and the mayor said that"),
    beams=5,
    most_tokens=48,
    least_tokens=48,
)
WHISPER = Task(
    "whisper",
    "whisper-tiny, beam 5, 24 spoken words",
    "openai/whisper-tiny",
    lambda: spoken(SENTENCE),
    beams=5,
    most_tokens=64,
)
WHISPER_PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
ENGLISH = {"language": "en", "task": "transcribe"}

Decode = Callable[[Any], str]


def preprocessors(task: Task) -> tuple[Any, Any]:
    """The tokenizer, and what makes a model's inputs of a source."""
    import transformers

    folder = hub_models.exported(task.model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        folder, clean_up_tokenization_spaces=False
    )
    if task is not WHISPER:
        return tokenizer, tokenizer
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
    return tokenizer, partial(extractor, sampling_rate=RATE)


def open_optimum(task: Task, threads: int) -> Decode:
    from optimum import onnxruntime as optimum

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    kind = {
        T5: optimum.ORTModelForSeq2SeqLM,
        GPT2: optimum.ORTModelForCausalLM,
        WHISPER: optimum.ORTModelForSpeechSeq2Seq,
    }[task]
    model = kind.from_pretrained(hub_models.exported(task.model), session_options=options)
    tokenizer, prepare = preprocessors(task)

    def decode(source: Any) -> str:
        inputs = prepare(source, return_tensors="pt")
        (ids,) = model.generate(
            **inputs,
            **(ENGLISH if task is WHISPER else {}),
            num_beams=task.beams,
            max_new_tokens=task.most_tokens,
            min_new_tokens=task.least_tokens,
            early_stopping=True,
        )
        skipped = inputs.input_ids.shape[1] if task is GPT2 else 0
        return str(tokenizer.decode(ids[skipped:], skip_special_tokens=True))

    return decode


def converted(task: Task) -> str:
    from ctranslate2.converters import TransformersConverter

    def write(folder: Path) -> None:
        TransformersConverter(task.model).convert(str(folder), force=True)

    return str(cached(f"ctranslate2-{task.key}", write))


def open_ctranslate2(task: Task, threads: int) -> Decode:
    import ctranslate2

    kind = {
        T5: ctranslate2.Translator,
        GPT2: ctranslate2.Generator,
        WHISPER: ctranslate2.models.Whisper,
    }[task]
    model = kind(converted(task), compute_type="float32", intra_threads=threads)
    tokenizer, prepare = preprocessors(task)

    def search(source: Any) -> Any:
        if task is WHISPER:
            features = ctranslate2.StorageView.from_array(
                prepare(source, return_tensors="np").input_features
            )
            (result,) = model.generate(features, [WHISPER_PROMPT], beam_size=task.beams)
            return result.sequences_ids[0]
        tokens = tokenizer.convert_ids_to_tokens(tokenizer.encode(source))
        if task is T5:
            (result,) = model.translate_batch(
                [tokens], beam_size=task.beams, max_decoding_length=task.most_tokens
            )
            return tokenizer.convert_tokens_to_ids(result.hypotheses[0])
        (result,) = model.generate_batch(
            [tokens],
            beam_size=task.beams,
            max_length=task.most_tokens,
            min_length=task.least_tokens,
            include_prompt_in_result=False,
        )
        return result.sequences_ids[0]

    return lambda source: str(tokenizer.decode(search(source), skip_special_tokens=True))


def open_weft(task: Task, threads: int, settings: Settings) -> Decode:
    keys = {
        "threads": threads,
        "beams": task.beams,
        "max_new_tokens": task.most_tokens,
        "min_new_tokens": task.least_tokens,
        "early_stopping": "true",
        **(ENGLISH if task is WHISPER else {}),
        **settings,
    }
    decoder = weft.Decoder(hub_models.exported(task.model), settings=keys)
    if task is WHISPER:
        return lambda samples: decoder.decode(audio=samples, sample_rate=RATE)[0].text
    return lambda text: decoder.decode(text)[0].text


def prepare_row(
    task: Task, open_peer: Callable[[Task, int], Decode], threads: int, settings: Settings
) -> Contest:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    torch.set_num_threads(threads)
    source = task.source()
    peer = partial(open_peer(task, threads), source)
    ours = partial(open_weft(task, threads, settings), source)
    return Contest(peer, ours, lambda: np.testing.assert_equal(ours().strip(), peer().strip()))


PEERS = {"optimum": ("Optimum", open_optimum), "ct2": ("CTranslate2", open_ctranslate2)}

ROWS = [
    Row(
        f"{task.key}-{key}",
        task.title,
        {1: 1.3, 2: 1.3},
        partial(prepare_row, task, open_peer),
        peer=name,
    )
    for task in [T5, GPT2, WHISPER]
    for key, (name, open_peer) in PEERS.items()
]
