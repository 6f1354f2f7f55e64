"""What `transformers` generates from token ids, and how Weft's hypotheses are compared with it."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from support.cli import weft


def scores_of(model: Any, ids: list[int], tokens: list[int]) -> Any:
    """The log-probabilities of all words before each of `tokens`, in one pass with no cache."""
    import torch

    with torch.no_grad():
        if model.config.is_encoder_decoder:
            before = [model.generation_config.decoder_start_token_id, *tokens[:-1]]
            logits = model(torch.tensor([ids]), decoder_input_ids=torch.tensor([before])).logits
        else:
            logits = model(torch.tensor([ids + tokens[:-1]])).logits[:, len(ids) - 1 :]
    return logits[0].double().log_softmax(-1).numpy()


def generate(model: Any, ids: list[int], **settings: Any) -> list[dict[str, Any]]:
    """Each hypothesis's new tokens, and its score if there are several beams."""
    import torch

    source = torch.tensor([ids])
    output = model.generate(
        source,
        attention_mask=torch.ones_like(source),
        return_dict_in_generate=True,
        output_scores=True,
        **settings,
    )
    skipped = output.sequences.shape[1] - len(output.scores)
    if "sequences_scores" not in output:
        return [{"tokens": output.sequences[0, skipped:].tolist()}]
    prompt = settings.get("decoder_input_ids", [[0]] if model.config.is_encoder_decoder else [ids])
    lengths = (output.beam_indices >= 0).sum(1)
    return [
        {"tokens": row[len(prompt[0]) :][:length].tolist(), "score": float(score)}
        for row, length, score in zip(
            output.sequences, lengths, output.sequences_scores, strict=True
        )
    ]


def decode_texts(model: object, texts: Sequence[str], *flags: object) -> list[list[Any]]:
    """Each text's hypotheses from `weft decode`, as parsed JSON."""
    result = weft("decode", model, "--json", *flags, "--", *texts)
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line)["hypotheses"] for line in result.stdout.splitlines()]


def assert_same(found: list[Any], expected: list[Any]) -> None:
    """Compares one input's hypotheses in all that `expected` has."""
    assert [each["tokens"] for each in found] == [each["tokens"] for each in expected]
    for actual, wanted in zip(found, expected, strict=True):
        if "score" in wanted:
            np.testing.assert_allclose(actual["score"], wanted["score"], rtol=1e-4, atol=1e-5)
        if "text" in wanted:
            assert actual["text"] == wanted["text"]
