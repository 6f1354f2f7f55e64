"""The voice activity detector silero-vad, on 32 ms of sound."""

from functools import partial
from pathlib import Path

import numpy as np

from contest import model_row, noise
from runtimes import Feeds
from support import published

TARGETS = {1: 2.0, 2: 2.0}


def silero(release: str) -> tuple[Path, Feeds]:
    return published.silero_vad(release), {
        "input": 0.1 * noise(1, 64 + 512),
        "state": 0.1 * noise(2, 1, 128),
        "sr": np.array(16000),
    }


ROWS = [
    model_row("silero-5", "silero-vad 5.1.2, one chunk", TARGETS, partial(silero, "5.1.2")),
    model_row("silero-6", "silero-vad 6.3, one chunk", TARGETS, partial(silero, "6.3")),
]
