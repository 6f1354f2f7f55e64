"""distilgpt2's likelihood of a text, and prose that every Debian system has."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from support import hub_models

MODEL = "distilbert/distilgpt2"
LICENCES = ["GPL-3", "GFDL-1.3", "Apache-2.0", "MPL-2.0", "Artistic", "CC0-1.0"]
WINDOW = 256


def prose() -> str:
    """Licences of the base-files package, with single spaces in place of their layout."""
    texts = [Path("/usr/share/common-licenses", name).read_text() for name in LICENCES]
    words = " ".join(texts).split()
    return " ".join(word for word in words if any(letter.isalnum() for letter in word))


def tokenizer() -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(hub_models.exported(MODEL) / "tokenizer.json"))


def windows(count: int) -> list[list[int]]:
    """Runs of WINDOW tokens, spread evenly over the prose."""
    ids = tokenizer().encode(prose()).ids
    starts = np.linspace(0, len(ids) - WINDOW, count, dtype=int)
    return [ids[start : start + WINDOW] for start in starts]


def log_probabilities(session: Any, ids: Sequence[int]) -> np.ndarray:
    """Of each token but the first, by a session of Weft or ONNX Runtime."""
    feeds = {
        port.name: np.zeros((1, port.shape[1], 0, port.shape[3]), np.float32)
        for port in session.get_inputs()
        if port.name.startswith("past_key_values")
    }
    given = np.array([ids[:-1]])
    feeds |= {
        "input_ids": given,
        "position_ids": np.arange(given.size)[None],
        "attention_mask": np.ones_like(given),
    }
    logits = session.run(["logits"], feeds)[0][0]
    logits = logits - logits.max(axis=1, keepdims=True)
    return logits[np.arange(given.size), ids[1:]] - np.log(np.exp(logits).sum(axis=1))


def perplexity(session: Any, runs: Sequence[Sequence[int]]) -> float:
    scores = [log_probabilities(session, ids) for ids in runs]
    return float(np.exp(-np.mean(scores, dtype=np.float64)))
