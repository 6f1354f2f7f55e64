"""Varied lines of text, and Weft's tokenizer beside the `tokenizers` library."""

import json
import random
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from support.cli import BUILD_DIR, SOURCE_DIR, WeftError

WORDS = (
    "café cafe\u0301 Ångström naïve Übergröße İstanbul ışık ΣΊΣΥΦΟΣ ǅungla ſ ẞ Tiếng Việt",
    "q\u0323\u0307 q\u0307\u0323 Привет ёлка שָׁלוֹם مَرْحَبًا नमस्ते क्षि สวัสดี ﬁn ½ x² ™ ㎏ ﷺ Ⅻ ٣٤",
    "你好，世界。 漢字かなカナ ｶﾞｷﾞ ＡＢＣ１２３ 한국어 \u1112\u1161\u11ab 𠮷野家 か\u3099",
    "😀 👩\u200d👩\u200d👧 👍🏽 🇩🇪🇫🇷 ❤\ufe0f 1\ufe0f\u20e3 🤖🤖 ©",
    "I'm don't IT'S we've 'RE n't 's do not ' . , ! ? ... 3.14 1000000 ##s a_b ▁ Ġ <0x41>",
)
BLANKS = ["", "  ", "   ", " " * 9, "\t", "\n", "\r\n", " \n ", "\n\n", "\xa0", "\u3000", "\u2009"]
CONTROLS = "\x01\x07\x0b\x0c\x1b\x1c\x7f\x85\x9f\xad\u180e\u200b\u200e\u2028\ufeff\ufffd\ue000"

# Unicode has not changed these since before the oldest tables that either side uses.
BLOCKS = [
    (0x20, 0x17F),
    (0x180, 0x36F),
    (0x400, 0x4FF),
    (0x1E00, 0x1EFF),
    (0x2000, 0x2064),
    (0x2100, 0x2182),
    (0x2460, 0x27BF),
    (0x3001, 0x303F),
    (0x3041, 0x3096),
    (0x4E00, 0x9FA5),
    (0xAC00, 0xD7A3),
    (0xFF01, 0xFFBE),
    (0x1F300, 0x1F64F),
]


def varied_lines(count: int, tokens: Sequence[str] = (), seed: int = 0) -> list[str]:
    """Prose mixed with accents, CJK, emoji, blanks, controls and the given tokens."""
    chance = random.Random(seed)
    prose = (SOURCE_DIR / "LICENSE").read_text().split()

    def word() -> str:
        kind = chance.random()
        if kind < 0.4:
            return chance.choice(prose)
        if kind < 0.55:
            first, last = chance.choice(BLOCKS)
            return "".join(chr(chance.randint(first, last)) for _ in range(chance.randint(1, 5)))
        if kind < 0.6:
            return chance.choice("ael.-=0*é語") * chance.randint(2, 12)
        lists = [*(words.split() for words in WORDS), CONTROLS, tokens or prose]
        return chance.choice(chance.choice(lists))

    def line() -> str:
        parts = [chance.choice(BLANKS) if chance.random() < 0.2 else ""]
        for _ in range(chance.randint(0, 12)):
            parts += [word(), " " if chance.random() < 0.6 else chance.choice(["", *BLANKS])]
        return "".join(parts if chance.random() < 0.3 else parts[:-1])

    return [line() for _ in range(count)]


def character_map(mapping: dict[str, str]) -> bytes:
    """SentencePiece's format, with a block of 256 units for each node's children."""
    units, texts, blocks = [256 << 10] + [0] * 511, b"", {b"": 256}
    for old, new in mapping.items():
        key = old.encode()
        for length in range(1, len(key) + 1):
            place = blocks[key[: length - 1]] ^ key[length - 1]
            if key[:length] not in blocks:
                blocks[key[:length]] = len(units)
                units[place] = (place ^ len(units)) << 10 | key[length - 1]
                units += [0] * 256
        units[place] |= 1 << 8
        units[blocks[key]] = 1 << 31 | len(texts)
        texts += new.encode() + b"\0"
    return struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + texts


def ask(path: Path, questions: Sequence[Any]) -> list[Any]:
    """The answers of tests/decoder/tokenize.c. A crash never passes for a refusal."""
    result = subprocess.run(
        [BUILD_DIR / "tests/decoder/tokenize", path],
        input="\n".join(map(json.dumps, questions)).encode(),
        capture_output=True,
        check=False,
    )
    if result.returncode == 1 and b"Sanitizer" not in result.stderr:
        raise WeftError(result.stderr.decode(errors="replace"))
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def assert_same_tokenizer(path: Path, peer: Any, lines: Sequence[str], size: int) -> None:
    """Compares ids, texts and streams. `peer` is from `tokenizers` or from `transformers`."""
    sequences = []
    for line, found in zip(lines, ask(path, lines), strict=True):
        encoded = [peer.encode(line, add_special_tokens=special) for special in (True, False)]
        expected = [getattr(encoding, "ids", encoding) for encoding in encoded]
        assert found == expected, ascii(line)
        sequences.append(expected[0])

    # A model can stop within a character, and give ids in any order or beyond the vocabulary.
    chance = random.Random(1)
    for ids in sequences[: len(lines) // 4]:
        cut = ids[chance.randint(0, len(ids)) :][: chance.randint(1, 9)]
        sequences += [cut + [chance.randrange(size + 3) for _ in range(chance.randint(0, 3))]]
    for ids, (shown, hidden, pieces) in zip(sequences, ask(path, sequences), strict=True):
        texts = [peer.decode(ids, skip_special_tokens=skip) for skip in (False, True)]
        assert [shown, hidden] == [text.replace("\0", "\ufffd") for text in texts], ids
        assert "".join(pieces) == hidden, ids
