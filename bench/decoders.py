"""Published models behind one interface, in Weft, Optimum on ONNX Runtime and CTranslate2.

Each takes a list of texts or recordings, and tokenizes, searches and detokenizes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import onnxruntime

import weft
from contest import Settings, cached
from evaluate import edit_distance
from support import hub_models
from support.audio import RATE


@dataclass(frozen=True)
class Task:
    key: str
    model: str
    beams: int
    most_tokens: int
    least_tokens: int = 0


T5 = Task("t5", "google-t5/t5-small", beams=4, most_tokens=64)
GPT2 = Task("gpt2", "distilbert/distilgpt2", beams=5, most_tokens=48, least_tokens=48)
WHISPER = Task("whisper", "openai/whisper-tiny", beams=5, most_tokens=64)

TRANSLATE = "translate English to German: "
WHISPER_PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
ENGLISH = {"language": "en", "task": "transcribe"}

Decode = Callable[[Sequence[Any]], list[str]]


def preprocessors(task: Task) -> tuple[Any, Any]:
    """The tokenizer, and what makes a model's inputs of some sources."""
    import transformers

    transformers.logging.set_verbosity_error()
    folder = hub_models.exported(task.model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        folder, clean_up_tokenization_spaces=False
    )
    if task is not WHISPER:
        return tokenizer, tokenizer
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
    return tokenizer, partial(extractor, sampling_rate=RATE)


def texts_of(tokenizer: Any, ids: Any) -> list[str]:
    return [text.strip() for text in tokenizer.batch_decode(ids, skip_special_tokens=True)]


def open_optimum(task: Task, threads: int) -> Decode:
    from optimum import onnxruntime as optimum

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    kind = {
        T5.key: optimum.ORTModelForSeq2SeqLM,
        GPT2.key: optimum.ORTModelForCausalLM,
        WHISPER.key: optimum.ORTModelForSpeechSeq2Seq,
    }[task.key]
    tokenizer, prepare = preprocessors(task)
    model = kind.from_pretrained(hub_models.exported(task.model), session_options=options)

    def decode(sources: Sequence[Any]) -> list[str]:
        inputs = prepare(sources, return_tensors="pt")
        ids = model.generate(
            **inputs,
            **(ENGLISH if task is WHISPER else {}),
            num_beams=task.beams,
            max_new_tokens=task.most_tokens,
            min_new_tokens=task.least_tokens,
            early_stopping=True,
        )
        skipped = inputs.input_ids.shape[1] if task.key == GPT2.key else 0
        return texts_of(tokenizer, ids[:, skipped:])

    return decode


def ctranslate2_model(task: Task, threads: int, compute_type: str) -> Any:
    """One float32 conversion serves every `compute_type`: it is quantised as it loads."""
    import ctranslate2
    from ctranslate2.converters import TransformersConverter

    def write(folder: Path) -> None:
        TransformersConverter(task.model).convert(str(folder), force=True)

    kind = {
        T5.key: ctranslate2.Translator,
        GPT2.key: ctranslate2.Generator,
        WHISPER.key: ctranslate2.models.Whisper,
    }[task.key]
    folder = cached(f"ctranslate2-{task.key}", write)
    return kind(str(folder), compute_type=compute_type, intra_threads=threads)


def open_ctranslate2(task: Task, threads: int, compute_type: str = "float32") -> Decode:
    import ctranslate2

    model = ctranslate2_model(task, threads, compute_type)
    tokenizer, prepare = preprocessors(task)

    def search(sources: Sequence[Any]) -> list[list[int]]:
        if task is WHISPER:
            results = model.generate(
                ctranslate2.StorageView.from_array(
                    prepare(sources, return_tensors="np").input_features
                ),
                [WHISPER_PROMPT] * len(sources),
                beam_size=task.beams,
                max_length=2 * task.most_tokens,  # of which it generates at most half
            )
            return [result.sequences_ids[0] for result in results]
        tokens = [tokenizer.convert_ids_to_tokens(ids) for ids in prepare(sources).input_ids]
        if task is T5:
            results = model.translate_batch(
                tokens, beam_size=task.beams, max_decoding_length=task.most_tokens
            )
            return [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
        results = model.generate_batch(
            tokens,
            beam_size=task.beams,
            max_length=task.most_tokens,
            min_length=task.least_tokens,
            include_prompt_in_result=False,
        )
        return [result.sequences_ids[0] for result in results]

    return lambda sources: texts_of(tokenizer, search(sources))


def weft_decoder(task: Task, threads: int, settings: Settings) -> weft.Decoder:
    keys = {
        "threads": threads,
        "beams": task.beams,
        "max_new_tokens": task.most_tokens,
        "min_new_tokens": task.least_tokens,
        "early_stopping": "true",
        **(ENGLISH if task is WHISPER else {}),
        **settings,
    }
    return weft.Decoder(hub_models.exported(task.model), settings=keys)


def open_weft(task: Task, threads: int, settings: Settings) -> Decode:
    decoder = weft_decoder(task, threads, settings)

    def decode(sources: Sequence[Any]) -> list[str]:
        if task is WHISPER:
            results = decoder.decode(audio=sources, sample_rate=RATE)
        else:
            results = decoder.decode(sources)
        return [hypotheses[0].text.strip() for hypotheses in results]

    return decode


def changed_words(found: Sequence[str], exact: Sequence[str]) -> float:
    """The edit distance in words between two lists of texts, over the words of the second."""
    pairs = [(tuple(a.split()), tuple(b.split())) for a, b in zip(found, exact, strict=True)]
    return sum(edit_distance(a, b) for a, b in pairs) / sum(len(b) for _, b in pairs)
