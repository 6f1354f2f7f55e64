"""Published encoders that keep no state."""

from pathlib import Path

import numpy as np

from contest import model_row
from runtimes import Feeds
from support import published


def minilm() -> tuple[Path, Feeds]:
    tokens = np.random.default_rng(0).integers(1000, 30000, (1, 128))
    return published.minilm(), {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }


ROWS = [model_row("minilm", "all-MiniLM-L6-v2, 128 tokens", {1: 1.1, 2: 1.15}, minilm)]
