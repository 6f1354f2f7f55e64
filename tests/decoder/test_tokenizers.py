"""Small trained tokenizers of each kind, against the `tokenizers` library."""

import base64
import json
from pathlib import Path

import pytest
from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

from support.cli import WeftError, run_check
from support.tokenizing import ask, assert_same_tokenizer, character_map, varied_lines

SPECIAL = ["<unk>", "<s>", "</s>"]
CORPUS = varied_lines(150, seed=7)
LINES = varied_lines(300, [*SPECIAL, "<mask>", "Weft", "weft", "ab", "abc", "naïve"])
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]

CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
REST = r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
QWEN = CONTRACTIONS + r"\p{N}" + REST
LLAMA_3 = CONTRACTIONS + r"\p{N}{1,3}" + REST
BLOOM = r" ?[^(\s|[.,!?…。，、।۔،])]+"


def trained(model, trainer, **parts) -> Tokenizer:
    tokenizer = Tokenizer(model)
    for name, part in parts.items():
        setattr(tokenizer, name, part)
    tokenizer.train_from_iterator(CORPUS, trainer)
    return tokenizer


def framed(template: str):
    return processors.TemplateProcessing(template, special_tokens=[("<s>", 1), ("</s>", 2)])


def byte_level(*before, whole_words=False, prefix_space=False, **parts) -> Tokenizer:
    spell = pre_tokenizers.ByteLevel(add_prefix_space=prefix_space, use_regex=not whole_words)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    return trained(
        models.BPE(ignore_merges=whole_words),
        trainers.BpeTrainer(vocab_size=700, special_tokens=SPECIAL, initial_alphabet=alphabet),
        pre_tokenizer=pre_tokenizers.Sequence([*before, spell]) if before else spell,
        decoder=decoders.ByteLevel(),
        **parts,
    )


def with_byte_tokens(tokenizer: Tokenizer) -> Tokenizer:
    stored = json.loads(tokenizer.to_str())
    model = stored["model"] | {"byte_fallback": True}
    if model["type"] == "BPE":
        model["vocab"] |= {token: len(model["vocab"]) + i for i, token in enumerate(BYTES)}
    else:
        model["vocab"] += [[token, 0.0] for token in BYTES]
    return Tokenizer.from_str(json.dumps(stored | {"model": model}))


def llama(**parts) -> Tokenizer:
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    return with_byte_tokens(
        trained(
            models.BPE(unk_token="<unk>", fuse_unk=True),
            trainers.BpeTrainer(vocab_size=500, special_tokens=SPECIAL, limit_alphabet=120),
            post_processor=framed("<s> $A"),
            decoder=decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)]),
            **parts,
        )
    )


def t5() -> Tokenizer:
    mapping = {"ﬁ": "fi", "e\u0301": "é", "\x01": "", "\xa0": " ", "ｶﾞ": "ガ", "ｶ": "カ", "\r": " "}
    steps = [
        normalizers.Precompiled(character_map(mapping)),
        normalizers.Strip(left=False, right=True),
        normalizers.Replace(Regex(" {2,}"), "▁"),
    ]
    return trained(
        models.Unigram(),
        trainers.UnigramTrainer(vocab_size=1200, special_tokens=SPECIAL, unk_token="<unk>"),
        normalizer=normalizers.Sequence(steps),
        pre_tokenizer=pre_tokenizers.Metaspace(),
        post_processor=framed("$A </s>"),
        decoder=decoders.Metaspace(),
    )


def bert(**flags) -> Tokenizer:
    return trained(
        models.WordPiece(unk_token="<unk>", max_input_chars_per_word=11),
        trainers.WordPieceTrainer(vocab_size=900, special_tokens=SPECIAL, limit_alphabet=300),
        normalizer=normalizers.BertNormalizer(**flags),
        pre_tokenizer=pre_tokenizers.BertPreTokenizer(),
        post_processor=processors.BertProcessing(("</s>", 2), ("<s>", 1)),
        decoder=decoders.WordPiece(),
    )


def marked_bpe(unknown: str | None, **marks) -> Tokenizer:
    return trained(
        models.BPE(**({"unk_token": unknown} if unknown else {}), **marks),
        trainers.BpeTrainer(vocab_size=600, special_tokens=SPECIAL, limit_alphabet=99, **marks),
        pre_tokenizer=pre_tokenizers.Whitespace(),
        decoder=decoders.BPEDecoder(),
    )


def split(expression: str):
    return pre_tokenizers.Split(Regex(expression), "isolated")


KINDS = {
    "gpt2": byte_level,
    "bart": lambda: byte_level(
        prefix_space=True, post_processor=processors.RobertaProcessing(("</s>", 2), ("<s>", 1))
    ),
    "smollm": lambda: byte_level(pre_tokenizers.Digits(individual_digits=True)),
    "qwen": lambda: byte_level(split(QWEN), whole_words=True, normalizer=normalizers.NFC()),
    "llama-3": lambda: byte_level(
        split(LLAMA_3),
        whole_words=True,
        post_processor=processors.Sequence([processors.ByteLevel(), framed("<s> </s> $A <s>")]),
    ),
    "bloom": lambda: byte_level(split(BLOOM), whole_words=True),
    "llama-2": lambda: llama(
        normalizer=normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    ),
    "mistral": lambda: llama(
        pre_tokenizer=pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    ),
    "t5": t5,
    "unigram-bytes": lambda: with_byte_tokens(t5()),
    "bert": bert,
    "bert-cased": lambda: bert(lowercase=False, handle_chinese_chars=False, clean_text=False),
    "word-ends": lambda: marked_bpe("<unk>", end_of_word_suffix="</w>"),
    "continuations": lambda: marked_bpe(None, continuing_subword_prefix="##"),
    "words": lambda: trained(
        models.WordLevel(unk_token="<unk>"),
        trainers.WordLevelTrainer(special_tokens=SPECIAL),
        pre_tokenizer=pre_tokenizers.WhitespaceSplit(),
    ),
}


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "tokenizer.json"


def compare(tokenizer: Tokenizer, path: Path, lines=LINES) -> None:
    tokenizer.save(str(path))
    peer = Tokenizer.from_file(str(path))
    assert_same_tokenizer(path, peer, lines, peer.get_vocab_size())


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_equals_the_library(kind, path):
    tokenizer = KINDS[kind]()
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True)])
    tokenizer.add_tokens(
        [
            AddedToken("Weft", rstrip=True),
            AddedToken("ab", single_word=True, normalized=False),
            AddedToken("abc", normalized=False),
            AddedToken("naïve", single_word=True, lstrip=True, rstrip=True),
        ]
    )
    compare(tokenizer, path)


@pytest.fixture(scope="module")
def plain() -> str:
    """It loses no character, and its merges cross spaces, so each change and each cut shows."""
    return llama().to_str()


FORMS = ["NFC", "NFD", "NFKC", "NFKD"]
BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
PARTS = [
    *(
        ("normalizer", getattr(normalizers, name)())
        for name in [*FORMS, "Nmt", "Lowercase", "Strip", "StripAccents", "ByteLevel"]
    ),
    ("normalizer", normalizers.BertNormalizer(strip_accents=True, lowercase=False)),
    ("normalizer", normalizers.Replace(Regex(r"\w\W|\h\h|[[:upper:]\s]$"), "_")),
    *(
        ("pre_tokenizer", pre_tokenizers.Split(pattern, behavior, invert))
        for pattern in ("e", Regex(r"\s|t*"))
        for behavior in BEHAVIORS
        for invert in (False, True)
    ),
    ("pre_tokenizer", pre_tokenizers.Punctuation("contiguous")),
    ("pre_tokenizer", pre_tokenizers.Digits()),
    ("pre_tokenizer", pre_tokenizers.CharDelimiterSplit("o")),
    ("pre_tokenizer", pre_tokenizers.Metaspace(prepend_scheme="never")),
    (
        "pre_tokenizer",
        pre_tokenizers.Sequence(
            [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace(prepend_scheme="first")]
        ),
    ),
    ("decoder", decoders.Metaspace("e", prepend_scheme="never")),
    ("decoder", decoders.WordPiece("t", cleanup=False)),
    ("decoder", decoders.Strip("t", 2, 0)),
    ("decoder", decoders.Sequence([decoders.Fuse(), decoders.Replace("e t", "-")])),
    ("decoder", decoders.Sequence([decoders.Fuse(), decoders.Metaspace(" ")])),
]


@pytest.mark.parametrize(("name", "part"), PARTS)
def test_each_component_equals_the_library(name, part, plain, path):
    tokenizer = Tokenizer.from_str(plain)
    setattr(tokenizer, name, part)
    compare(tokenizer, path, LINES[:120])


def test_any_allocation_may_fail(plain, tmp_path):
    tokenizers = [make() for make in KINDS.values()]
    for name, part in PARTS:
        tokenizers.append(Tokenizer.from_str(plain))
        setattr(tokenizers[-1], name, part)
    paths = [tmp_path / f"{number}.json" for number in range(len(tokenizers))]
    for tokenizer, path in zip(tokenizers, paths, strict=True):
        tokenizer.save(str(path))
    added = {"added_tokens_decoder": {"3": {"content": "<mask>", "special": True}}}
    config = {"bos_token": "<s>", "additional_special_tokens": ["Weft"], "do_lower_case": True}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config | added))
    run_check("tests/decoder/starve_tokenizers", " ".join(LINES[:6]), *paths)


def test_a_stream_waits_only_for_the_rest_of_a_character(path):
    tokenizer = byte_level()
    tokenizer.save(str(path))
    ids = [tokenizer.token_to_id(letter) for letter in "aðŁĺĢb"]
    assert ask(path, [ids])[0][2] == ["a", "", "", "", "😀", "b", ""]


@pytest.mark.parametrize("kind", ["gpt2", "qwen", "llama-2", "t5", "bert"])
def test_long_runs_equal_the_library(kind, path):
    runs = [" ", "e", "the", "\n ", "7", "<", "\u0307\u0323", "語"]
    compare(KINDS[kind](), path, ["a" + run * 5000 + "b" for run in runs])


def test_every_way_of_saving_gives_the_same_ids(path):
    tokenizer = byte_level()
    stored = json.loads(tokenizer.to_str())
    old = {"vocab": stored["model"]["vocab"]}
    old["merges"] = ["#version: 0.2", *map(" ".join, stored["model"]["merges"])]
    for text in (
        json.dumps(stored, sort_keys=True),
        "\ufeff" + json.dumps(stored, indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
        json.dumps(stored | {"model": old, "truncation": {"max_length": 2**64 - 1}}),
    ):
        path.write_bytes(text.encode())
        assert_same_tokenizer(path, tokenizer, LINES[:40], tokenizer.get_vocab_size())


def test_the_config_has_the_last_word(path):
    tokenizer = byte_level()
    tokenizer.save(str(path))
    size = tokenizer.get_vocab_size()
    config = {
        "tokenizer_class": "LlamaTokenizerFast",
        "add_eos_token": True,
        "model_max_length": int(1e30),
        "limits": [-float("inf"), 'a " and', float("inf")],
        "add_prefix_space": True,
        "clean_up_tokenization_spaces": True,
        "added_tokens_decoder": {str(size): {"content": "<new>", "lstrip": True, "special": False}},
        "pad_token": {"content": "<pad>"},
    }
    path.with_name("tokenizer_config.json").write_text(json.dumps(config))
    ids = [1, *tokenizer.encode(" I do n't , no .").ids, size, size + 1, 2]
    assert ask(path, ["I do n't , no . <new><pad>"])[0][0] == ids
    assert ask(path, [ids])[0][1] == " I don't, no.<new>"


def test_a_ctc_vocabulary_has_a_token_between_words(tmp_path):
    path = tmp_path / "vocab.json"
    path.write_text(json.dumps({"<pad>": 0, "|": 1, "A": 2, "É": 3, "model": 4}))
    assert ask(path, ["A  ÉA", [1, 2, 1, 1, 3, 2, 1]]) == [
        [[2, 1, 3, 2], [2, 1, 3, 2]],
        ["A  ÉA", "A  ÉA", ["", "A", "", "", "  É", "A", "", ""]],
    ]
    config = {"pad_token": "<pad>", "do_lower_case": True}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    assert ask(path, [[2, 0, 3]])[0][:2] == ["a<pad>é", "aé"]
    (tmp_path / "merges.txt").touch()
    with pytest.raises(WeftError, match=r"use its tokenizer\.json"):
        ask(path, [])


def bpe(**fields):
    return {"model": {"type": "BPE", "vocab": {"a": 0, "aa": 1}, "merges": [["a", "a"]]} | fields}


def regex(text):
    return {"pre_tokenizer": {"type": "Split", "pattern": {"Regex": text}}}


def precompiled(data):
    charsmap = base64.b64encode(data).decode()
    return {"normalizer": {"type": "Precompiled", "precompiled_charsmap": charsmap}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"normalizer": {"type": "Stem"}}, 'normalizer: the type "Stem" is not supported'),
        (
            {"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "UnicodeScripts"}]}},
            'pre_tokenizer: the type "UnicodeScripts" is not',
        ),
        ({"post_processor": {"type": "Pad"}}, 'post_processor: the type "Pad" is not'),
        ({"decoder": {"type": "CTC"}}, 'decoder: the type "CTC" is not'),
        ({"decoder": {}}, 'decoder: "type" is missing'),
        ({"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFC"}] * 33}}, "32 steps"),
        ({"added_tokens": [{"content": "x", "id": -1}]}, '"x" has no id'),
        ({"version": 2**64}, "a number is too large"),
        (bpe(type="Morfessor"), 'model: the type "Morfessor" is not'),
        (bpe(dropout=0.1), "BPE: dropout is not supported"),
        (bpe(merges=[["a", "b"]]), 'merge 1 needs "b"'),
        (bpe(merges=[["a"]]), "not a list of pairs"),
        (bpe(vocab={"a": 2**40}), '"a" has no id'),
        (bpe(vocab=[]), '"vocab" is not a list of tokens and their ids'),
        (bpe(type="Unigram", vocab=[["a", -1]], unk_id=1), "unk_id is not in the vocabulary"),
        (bpe(type="WordPiece"), '"b" is not in the vocabulary'),
        (regex("(a"), r"Split: \(a: .*missing closing"),
        (regex("[a&&b]"), '"&&" within a class'),
        (precompiled(b"\xff\0\0\0abcd"), "precompiled_charsmap is damaged"),
        ({"model": "BPE"}, "neither a tokenizer"),
    ],
)
def test_an_error_names_what_is_wrong(change, message, path):
    path.write_text(json.dumps(bpe() | change))
    with pytest.raises(WeftError, match=message):
        ask(path, ["b"])


def test_a_file_that_is_cut_or_is_not_json_gives_the_line(path):
    text = json.dumps(bpe(), indent=1)
    wrong = [text[:length] for length in range(1, len(text), 9)]
    wrong += [text + "}", text.replace('"a": 0,', '"a": 0'), "version https://git-lfs"]
    for content in wrong:
        path.write_text(content)
        with pytest.raises(WeftError, match=r"tokenizer.json:\d+:\d+: not JSON"):
            ask(path, [])
