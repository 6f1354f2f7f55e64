"""Published text models, as optimum-cli exports them, give the tokens of `transformers`."""

import functools
import itertools
import resource
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import weft
from support import hub_models
from support.generation import assert_same, decode_texts, generate, scores_of

pytestmark = pytest.mark.models

GPT2 = "distilbert/distilgpt2"
T5 = "google-t5/t5-small"
LLAMA = "HuggingFaceTB/SmolLM2-135M-Instruct"
BART = "facebook/bart-large-cnn"

SUBJECTS = [
    "The old weaver",
    "A student from Zürich",
    "Nobody",
    "My neighbour's youngest daughter, who is 12,",
    "The government",
]
DEEDS = [
    "opened the door",
    "bought three red apples at the market",
    "said that the river would rise before morning",
    "won",
    "has never been to Japan",
    "paid $4.50 for a café au lait",
    "wrote a long letter about the price of wool, and then tore it up",
    "was asleep",
    "asked why the train was late again",
    "will build a bridge over the valley next year",
]
CLAUSES = [f"{subject} {deed}" for deed, subject in itertools.product(DEEDS, SUBJECTS)]
LANGUAGES = itertools.cycle(["German", "French", "Romanian"])

INPUTS = {
    GPT2: CLAUSES,
    T5: [f"translate English to {next(LANGUAGES)}: {clause}." for clause in CLAUSES],
    LLAMA: [
        *CLAUSES[::9],
        "<|im_start|>user\nWhat is the capital of France?<|im_end|>\n<|im_start|>assistant\n",
    ],
    BART: [
        "The town council of Marlow Bay voted on Tuesday to reopen the harbour's wooden pier, "
        "which has been closed since a storm tore away its outer forty metres three winters ago. "
        "Repairs will cost 2.4 million pounds, half of it from a regional fund and the rest from "
        "a rise in mooring fees. Fishermen, who have had to land their catch at a port twelve "
        "miles away, welcomed the decision but said that the new fees could drive the smallest "
        "boats out of business. The mayor, Helen Okafor, promised to review them after a year. "
        "Work is due to begin in March, and the pier should be open by the following summer, when "
        "the town marks its 400th anniversary with a regatta.",
        "Researchers at a textile institute have woven a cloth that stays several degrees cooler "
        "than cotton in direct sunlight. Its fibres are filled with tiny pockets of air, which "
        "scatter sunlight while letting the body's heat escape. In a trial last August, thirty "
        "road workers who wore shirts of the new cloth reported less fatigue than colleagues in "
        "ordinary uniforms, and drank a fifth less water. The team warns that the effect fades "
        "after about fifty washes, and that dyes weaken it, so the cloth is so far made only in "
        "white. Two manufacturers have licensed the process and hope to sell work clothes within "
        "three years.",
    ],
}

# Float32 sums in another order move a log-probability by less than this.
TIE = 1e-4


@functools.lru_cache(maxsize=1)
def pretrained(name):
    return hub_models.pretrained(name)


def answers(name, **settings):
    def work():
        model, tokenizer = pretrained(name)
        found = [generate(model, tokenizer.encode(text), **settings)[0] for text in INPUTS[name]]
        text_of = functools.partial(
            tokenizer.decode, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return [{**each, "text": text_of(each["tokens"])} for each in found]

    question = [INPUTS[name], settings, version("transformers")]
    return hub_models.remembered(name.split("/")[-1], question, work)


def assert_tie(name, text, found, expected):
    """By PyTorch's own numbers, Weft's tokens must be as good as those that it chose."""
    model, tokenizer = pretrained(name)
    scores = scores_of(model, tokenizer.encode(text), found["tokens"])
    if "score" in expected:
        mean = np.mean([row[token] for row, token in zip(scores, found["tokens"], strict=True)])
        assert abs(mean - expected["score"]) < TIE, (text, found, expected)
    else:
        for row, token in zip(scores, found["tokens"], strict=True):
            assert row.max() - row[token] < TIE, (text, found, expected)


def check(name, folder, expected, *flags):
    texts = INPUTS[name][: len(expected)]
    found = decode_texts(folder, texts, *flags)
    for text, (best,), wanted in zip(texts, found, expected, strict=True):
        if best["tokens"] == wanted["tokens"]:
            assert_same([best], [wanted])
        else:
            assert_tie(name, text, best, wanted)


@pytest.mark.parametrize("beams", [1, 4])
@pytest.mark.parametrize("name", [GPT2, T5, LLAMA])
def test_tokens_are_those_of_transformers(name, beams):
    expected = answers(name, num_beams=beams, max_new_tokens=16)
    check(name, hub_models.exported(name), expected, f"--beams={beams}", "--max-new-tokens=16")


@pytest.mark.parametrize("name", [GPT2, T5])
def test_exports_by_the_newer_exporter(name):
    expected = answers(name, num_beams=4, max_new_tokens=16)[:10]
    check(name, hub_models.exported_by_dynamo(name), expected, "--beams=4", "--max-new-tokens=16")


@pytest.mark.parametrize("name", [GPT2, T5])
def test_optimised_exports(name):
    expected = answers(name, num_beams=4, max_new_tokens=16)[:10]
    check(name, hub_models.exported(name, "O2"), expected, "--beams=4", "--max-new-tokens=16")


def test_summaries_follow_the_models_own_settings():
    """BART asks for 4 beams, a length penalty, a least length, forced ends and no repeats."""
    check(BART, hub_models.exported(BART), answers(BART))


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def test_the_halves_of_a_split_decoder_share_their_weights(tmp_path):
    for path in hub_models.exported(T5).iterdir():
        if "merged" not in path.name:
            (tmp_path / path.name).symlink_to(path)
    before = resident_bytes()
    decoder = weft.Decoder(tmp_path)
    assert decoder.decode("translate English to German: Good morning")[0].text == "Guten Morgen"
    once = [tmp_path / "encoder_model.onnx", tmp_path / "decoder_model.onnx"]
    assert resident_bytes() - before < sum(path.stat().st_size for path in once)
