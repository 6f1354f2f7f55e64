"""Tokenizers and bundles past their limits, with little memory and a small stack."""

import json
import struct
import zipfile

import pytest

from support.cli import BUILD_DIR, PROGRAM, SOURCE_DIR
from support.memory import confined

STORED = SOURCE_DIR / "tests/fixtures/bundle/version1.weft"
MODEL = {"type": "BPE", "vocab": {"a": 0, "é": 1}, "merges": [], "unk_token": "a"}
TOO_LONG = "the tokenizer's steps make the text over 64 times as long"


def refusal(*command, stdin=""):
    result = confined(*command, stdin=stdin)
    assert result.returncode == 1, result.stderr
    return result.stderr


@pytest.fixture
def tokenize(tmp_path):
    """Why a tokenizer.json with these parts fails to load, to encode a text or to decode ids."""

    def tokenize(parts):
        text = parts if isinstance(parts, str) else json.dumps({"model": MODEL} | parts)
        (tmp_path / "tokenizer.json").write_text(text)
        program = BUILD_DIR / "tests/decoder/tokenize"
        return refusal(program, tmp_path / "tokenizer.json", stdin='"a é a"\n[0, 0, 1]')

    return tokenize


def replace(times):
    return {"type": "Replace", "pattern": {"String": "a"}, "content": "a" * times}


@pytest.mark.parametrize(
    ("part", "key", "steps"),
    [
        ("normalizer", "normalizers", [replace(3)] * 32),
        ("normalizer", "normalizers", [replace(10**5)] * 2),
        ("normalizer", "normalizers", [{"type": "ByteLevel"}] * 32),
        ("pre_tokenizer", "pretokenizers", [{"type": "ByteLevel", "use_regex": False}] * 16),
        ("pre_tokenizer", "pretokenizers", [{"type": "ByteLevel"}] * 10),
        ("decoder", "decoders", [replace(3)] * 32),
        ("decoder", "decoders", [replace(10**5)] * 2),
    ],
)
def test_steps_may_not_multiply_a_text(tokenize, part, key, steps):
    assert TOO_LONG in tokenize({part: {"type": "Sequence", key: steps}})


def test_a_template_may_not_multiply_its_tokens(tokenize):
    template = {
        "type": "TemplateProcessing",
        "single": [{"Sequence": {"id": "A"}}] + [{"SpecialToken": {"id": "a"}}] * 20_000,
        "special_tokens": {"a": {"ids": [0] * 20_000}},
    }
    assert "more than 64 tokens frame a text" in tokenize({"post_processor": template})


def test_nesting_and_ids_are_limited(tokenize):
    def nested(depth):
        opening = '{"type": "Sequence", "normalizers": [' * depth
        return f'{{"model": {json.dumps(MODEL)}, "normalizer": {opening} {{}} {"]}" * depth}}}'

    assert '"type" is missing' in tokenize(nested(1000))
    assert "maximum parsing depth" in tokenize(nested(100_000))
    assert "no id from 0 to 16777215" in tokenize({"model": MODEL | {"vocab": {"a": 2**24}}})


def test_a_regular_expression_may_not_backtrack_for_ever(tokenize):
    parts = {
        "normalizer": replace(60),
        "pre_tokenizer": {"type": "Split", "pattern": {"Regex": "(a|aa)+$x|(a+)+[xy]"}},
    }
    assert "match limit exceeded" in tokenize(parts)


# ---- Bundles ----


def bundle_with(path, changes, compressed=None):
    with zipfile.ZipFile(STORED) as stored, zipfile.ZipFile(path, "w") as archive:
        for name, content in (
            {each: stored.read(each) for each in stored.namelist()} | changes
        ).items():
            archive.writestr(name, content, zipfile.ZIP_DEFLATED if name == compressed else None)
    return path


def test_nothing_in_a_bundle_is_unpacked(tmp_path):
    path = bundle_with(tmp_path / "x.weft", {"1/words.txt": bytes(10**7)}, "1/words.txt")
    assert "not a plain file" in refusal(PROGRAM, "decode", path, "one")


def test_a_declared_size_takes_no_memory(tmp_path):
    path = bundle_with(tmp_path / "x.weft", {"1/words.txt": bytes(12345)})
    sizes = struct.pack("<II", 12345, 12345)
    path.write_bytes(path.read_bytes().replace(sizes, struct.pack("<II", 2**32 - 2, 2**32 - 2)))
    assert "would end after the bundle" in refusal(PROGRAM, "decode", path, "one")


@pytest.mark.parametrize("model", [".", "weft.ini", "inner.weft"])
def test_a_bundle_leads_neither_to_itself_nor_into_another(model, tmp_path):
    config = f"[decoder again]\nmodel = {model}\nend_id = 0\n"
    path = bundle_with(tmp_path / "x.weft", {"weft.ini": config, "inner.weft": STORED.read_bytes()})
    assert str(path) in refusal(PROGRAM, "decode", path, "one")
