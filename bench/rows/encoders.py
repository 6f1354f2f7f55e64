"""Published encoders that keep no state."""

from pathlib import Path

import numpy as np

from contest import model_row, noise
from runtimes import Feeds
from support import hub_models, published


def minilm(rows: int = 1) -> tuple[Path, Feeds]:
    tokens = np.random.default_rng(0).integers(1000, 30000, (rows, 128))
    return published.minilm(), {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }


def whisper_encoder() -> tuple[Path, Feeds]:
    folder = hub_models.exported("openai/whisper-tiny")
    return folder / "encoder_model.onnx", {"input_features": noise(1, 80, 3000) / 4}


ROWS = [
    model_row("minilm", "all-MiniLM-L6-v2, 128 tokens", {1: 1.1, 2: 1.15}, minilm),
    # Its outputs reach 19. Beside float64, ONNX Runtime is off by 2e-4 and Weft by 6e-4.
    model_row(
        "whisper-encoder",
        "whisper-tiny's encoder, 30 s",
        {1: 1.0, 2: 1.0},
        whisper_encoder,
        absolute_error=1e-3,
    ),
]
