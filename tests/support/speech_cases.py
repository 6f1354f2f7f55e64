"""The inputs whose answers tests/fixtures/speech holds."""

from typing import Any

import numpy as np

from support.audio import melody

# A preprocessor's settings, the seconds of sound, and the first frames of some windows.
FEATURE_CASES: dict[str, tuple[dict[str, int], float, list[int]]] = {
    "padded": ({"feature_size": 80, "chunk_length": 1}, 0.43, [0]),
    "exact": ({"feature_size": 128, "chunk_length": 1}, 1, [0]),
    "long": ({"feature_size": 23, "chunk_length": 1}, 2.571, [0, 1, 130, 200]),
    "other": (
        {"feature_size": 40, "chunk_length": 1, "n_fft": 512, "hop_length": 250},
        1.5,
        [0, 50],
    ),
    "fast": ({"feature_size": 20, "chunk_length": 1, "sampling_rate": 24000}, 0.7, [0]),
}

# The seconds of sound for the tiny Whisper, whose window is one, and the decoder's keys.
WHISPER_CASES: list[tuple[float, dict[str, Any]]] = [
    *((seconds, {"beams": beams}) for seconds in (0.3, 0.6, 0.8, 1) for beams in (1, 4)),
    (0.7, {"language": "de"}),
    (0.7, {"language": "French", "task": "translate", "beams": 3}),
    (0.9, {"task": "transcribe"}),
    (1, {"timestamps": True}),
    (1, {"timestamps": True, "beams": 4}),
    (1, {"timestamps": True, "language": "en", "max_new_tokens": 5}),
    *((seconds, {"timestamps": True}) for seconds in (1.01, 2.5, 3.333, 7)),
    (4.2, {"timestamps": True, "beams": 3}),
    (5.1, {"timestamps": True, "language": "fr", "max_new_tokens": 12}),
    (6.4, {"timestamps": True, "language": "de", "max_new_tokens": 3}),
]

# The last answer is for the first case, with these changes to generation_config.json.
ENGLISH_ONLY = {
    "is_multilingual": False,
    "lang_to_id": None,
    "task_to_id": None,
    "forced_decoder_ids": [[1, 310]],
}


def feature_input(name: str) -> np.ndarray:
    """With a little noise in its second half, so that both loud and clipped bins occur."""
    settings, seconds, _ = FEATURE_CASES[name]
    samples = melody(seconds, seed=1, rate=settings.get("sampling_rate", 16000))
    half = len(samples) // 2
    samples[half:] += np.random.RandomState(2).normal(0, 0.003, len(samples) - half)
    return samples


def whisper_input(index: int) -> np.ndarray:
    return melody(WHISPER_CASES[index][0], seed=index)
