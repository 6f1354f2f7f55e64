"""What `transformers` makes of recordings. Its answers for published models are cached."""

import functools
import zlib
from importlib.metadata import version
from typing import Any

import numpy as np

from support.audio import RATE
from support.hub_models import remembered

WHISPER = "openai/whisper-tiny"
WAV2VEC2 = "facebook/wav2vec2-base-960h"


def generate(model: Any, extractor: Any, samples: np.ndarray, **settings: Any) -> dict[str, Any]:
    """Whisper's tokens with the prompt, and its score; or with timestamps, its segments."""
    is_long = len(samples) > extractor.n_samples
    whole = {"truncation": False, "padding": "longest"} if is_long else {}
    features = extractor(samples, sampling_rate=RATE, return_tensors="pt", **whole).input_features
    if is_long or settings.get("return_timestamps"):
        settings = {**settings, "return_timestamps": True, "return_segments": True}
        segments = model.generate(features, **settings)["segments"][0]
        return {
            "segments": [
                [round(float(s["start"]), 3), round(float(s["end"]), 3), s["tokens"].tolist()]
                for s in segments
            ]
        }
    output = model.generate(
        features,
        return_dict_in_generate=True,
        output_scores=True,
        force_unique_generate_call=True,
        **settings,
    )
    answer = {"tokens": output["sequences"][0].tolist()}
    if "sequences_scores" in output:
        answer["score"] = float(output["sequences_scores"][0])
    return answer


@functools.cache
def pretrained(name: str) -> tuple[Any, Any]:
    import transformers

    kind = "WhisperForConditionalGeneration" if name == WHISPER else "Wav2Vec2ForCTC"
    model = getattr(transformers, kind).from_pretrained(name).eval()
    return model, transformers.AutoProcessor.from_pretrained(name)


def question(samples: np.ndarray, settings: dict[str, Any]) -> list[Any]:
    return [zlib.crc32(samples.tobytes()), settings, version("transformers")]


def whisper_answer(samples: np.ndarray, **settings: Any) -> Any:
    """As generate(), with the text, which each segment has too."""

    def work() -> dict[str, Any]:
        model, processor = pretrained(WHISPER)
        answer = generate(model, processor.feature_extractor, samples, **settings)
        text_of = functools.partial(processor.decode, skip_special_tokens=True)
        for segment in answer.get("segments", []):
            answer.setdefault("tokens", []).extend(segment[2])
            segment.append(text_of(segment[2]))
        return {**answer, "text": text_of(answer["tokens"])}

    return remembered("whisper", question(samples, settings), work)


def wav2vec2_answer(samples: np.ndarray) -> Any:
    """The text of the best path, and that path's log-probability."""

    def work() -> dict[str, Any]:
        import torch

        model, processor = pretrained(WAV2VEC2)
        with torch.no_grad():
            logits = model(**processor(samples, sampling_rate=RATE, return_tensors="pt")).logits
        best = logits[0].log_softmax(-1).max(-1)
        return {"text": processor.decode(best.indices), "score": float(best.values.sum())}

    return remembered("wav2vec2", question(samples, {}), work)
