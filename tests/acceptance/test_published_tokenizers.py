"""The tokenizers of pretrained models, against `tokenizers` and `transformers`."""

import shutil
from pathlib import Path

import pytest
from tokenizers import Tokenizer

from support.tokenizing import assert_same_tokenizer, varied_lines

pytestmark = pytest.mark.models

NAMES = [
    "distilbert/distilgpt2",
    "google-t5/t5-small",
    "facebook/bart-large-cnn",
    "openai/whisper-tiny",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google-bert/bert-base-uncased",
    "FacebookAI/xlm-roberta-base",
]


def some_added_tokens(tokenizer: Tokenizer) -> list[str]:
    return [token.content for token in tokenizer.get_added_tokens_decoder().values()][:20]


@pytest.mark.parametrize("name", NAMES)
def test_the_file_alone_equals_tokenizers(name, tmp_path):
    from huggingface_hub import hf_hub_download

    path = Path(shutil.copy(hf_hub_download(name, "tokenizer.json"), tmp_path))
    peer = Tokenizer.from_file(str(path))
    lines = varied_lines(10_000, some_added_tokens(peer))
    assert_same_tokenizer(path, peer, lines, peer.get_vocab_size())


# Whisper's class also takes prompts and timestamps out of a text, which is its driver's job here.
@pytest.mark.parametrize("name", [name for name in NAMES if "whisper" not in name])
def test_a_saved_folder_equals_transformers(name, tmp_path):
    from transformers import AutoTokenizer

    AutoTokenizer.from_pretrained(name).save_pretrained(tmp_path)
    peer = AutoTokenizer.from_pretrained(tmp_path)
    lines = varied_lines(1000, some_added_tokens(peer.backend_tokenizer), seed=1)
    assert_same_tokenizer(tmp_path / "tokenizer.json", peer, lines, len(peer))
