"""Random settings of the search, and what `transformers` generates with them on a tiny model."""

import random
from typing import Any

from support import tiny_models as tiny
from support.generation import generate

FAMILIES = ["gpt2", "llama", "t5", "bart"]

# Weft's key for each of those in transformers that is spelt differently.
KEYS = {
    "num_beams": "beams",
    "num_return_sequences": "n_best",
    "eos_token_id": "end_id",
    "encoder_no_repeat_ngram_size": "source_no_repeat_ngram_size",
    "forced_bos_token_id": "forced_first_id",
    "forced_eos_token_id": "forced_last_id",
    "suppress_tokens": "suppress_ids",
    "begin_suppress_tokens": "begin_suppress_ids",
    "bad_words_ids": "bad_word_ids",
    "renormalize_logits": "renormalize",
}


def in_weft_keys(settings: dict[str, Any]) -> dict[str, Any]:
    return {KEYS.get(key, key): value for key, value in settings.items()}


def draw_settings(chance: random.Random, prompt_length: int, liked: list[int]) -> dict[str, Any]:
    """`liked` is what the model generates when left alone, so rules about it have an effect."""
    beams = chance.choice([1, 1, 2, 3, 4, 5])
    most = chance.randint(4, 14)
    word = chance.randrange(len(liked) - 2)
    settings = {
        "num_beams": beams,
        "num_return_sequences": chance.randint(1, beams),
        "eos_token_id": sorted({tiny.END, *chance.sample(liked[1:], chance.randint(0, 3))}),
        **chance.choice([{"max_new_tokens": most}, {"max_length": prompt_length + most}]),
    }
    least = chance.randint(2, most - 1)
    sometimes = {
        **chance.choice([{"min_new_tokens": least}, {"min_length": prompt_length + least}]),
        "repetition_penalty": chance.choice([0.7, 1.3, 2.5]),
        "no_repeat_ngram_size": chance.randint(1, 3),
        "encoder_no_repeat_ngram_size": chance.randint(1, 2),
        "forced_bos_token_id": chance.randrange(3, tiny.VOCABULARY),
        "forced_eos_token_id": tiny.END,
        "suppress_tokens": chance.sample(liked, 2),
        "begin_suppress_tokens": liked[:2],
        "bad_words_ids": [liked[word : word + chance.randint(1, 3)], [tiny.END]],
        "renormalize_logits": True,
    }
    settings |= {key: value for key, value in sometimes.items() if chance.random() < 0.3}
    if beams > 1:
        settings["length_penalty"] = chance.choice([-0.5, 0.0, 0.6, 1.0, 2.0])
        settings["early_stopping"] = chance.choice([False, True, "never"])
    # A token that is both forced and suppressed leaves transformers with nothing to choose from.
    for key in {"suppress_tokens", "begin_suppress_tokens"} & set(settings):
        forced = {tiny.END, settings.get("forced_bos_token_id")}
        settings[key] = [token for token in settings[key] if token not in forced]
    return settings


def draw_case(model: Any, seed: str) -> dict[str, Any]:
    chance = random.Random(seed)
    ids = [chance.randrange(3, tiny.VOCABULARY) for _ in range(chance.choice([1, 3, 8]))]
    liked = generate(model, ids, min_new_tokens=9, max_new_tokens=9)[0]["tokens"][:-1]
    if chance.random() < 0.3:
        ids += liked[:3]
    settings = draw_settings(chance, 1 if model.config.is_encoder_decoder else len(ids), liked)
    return {"ids": ids, "settings": settings, "answer": generate(model, ids, **settings)}


def draw_cases(family: str, seeds: range) -> list[dict[str, Any]]:
    model = tiny.pytorch_model(family)
    return [draw_case(model, f"{family} {seed}") for seed in seeds]
