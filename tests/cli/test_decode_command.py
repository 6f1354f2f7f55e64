"""`weft decode`, on the shipped example. The pronunciations are CMUdict's."""

import json
import shutil

import pytest

from support.cli import SOURCE_DIR, weft

EXAMPLE = SOURCE_DIR / "examples/g2p"
WORLD = "W ER L D"
WEAVING = "W IY V IH NG"


@pytest.mark.parametrize(
    "model",
    [[EXAMPLE], [EXAMPLE / "weft.ini"], ["--config", EXAMPLE / "weft.ini", "--decoder", "g2p"]],
    ids=["folder", "file", "section"],
)
def test_each_operand_gives_a_line(model):
    result = weft("decode", *model, "world", "Weaving")
    assert (result.returncode, result.stdout, result.stderr) == (0, f"{WORLD}\n{WEAVING}\n", "")


def test_lines_as_editors_save_them_keep_their_places():
    result = weft("decode", EXAMPLE, stdin="\ufeffworld\r\n\r\n WEAVING\u00a0")
    assert (result.returncode, result.stdout) == (0, f"{WORLD}\n\n{WEAVING}\n")


def test_json_has_the_ids_with_the_end_token():
    phonemes = (EXAMPLE / "phonemes.txt").read_text().split()
    word, blank = map(
        json.loads, weft("decode", EXAMPLE, "--json", "world", "").stdout.splitlines()
    )
    (best,) = word["hypotheses"]
    assert list(best) == ["text", "tokens", "score"]
    assert best["text"] == WORLD
    assert [phonemes[token] for token in best["tokens"]] == [*WORLD.split(), "</s>"]
    assert blank == {"hypotheses": []}


def test_n_best_lines_are_number_score_and_text():
    output = weft("decode", EXAMPLE, "--n-best", 2, "world", "weaving").stdout
    numbers, scores, texts = zip(*(line.split("\t") for line in output.splitlines()), strict=True)
    assert numbers == ("1", "1", "2", "2")
    assert texts[::2] == (WORLD, WEAVING)
    assert 0 >= float(scores[0]) > float(scores[1])


def test_max_new_tokens_cuts_the_output():
    assert weft("decode", EXAMPLE, "--max-new-tokens", 2, "world").stdout == "W ER\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("café", 'line 2: "é" is not in the vocabulary'),
        ("two words", 'line 2: " " is not in the vocabulary'),
        ("caf\udce9", "line 2: byte 4 (0xE9) is not UTF-8"),
        ("a\0b", "line 2 has a zero byte"),
    ],
)
def test_a_bad_line_is_named_and_those_before_it_are_kept(line, message):
    result = weft("decode", EXAMPLE, stdin=f"world\n{line}\nweaving\n")
    assert (result.returncode, result.stdout) == (1, f"{WORLD}\n")
    assert message in result.stderr


def test_vocabularies_saved_on_windows(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "g2p")
    for name in ("letters.txt", "phonemes.txt", "weft.ini"):
        (folder / name).write_text((EXAMPLE / name).read_text(), "utf-8-sig", newline="\r\n")
    assert weft("decode", folder, "world").stdout == f"{WORLD}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[session a]\nmodel = a.onnx\n", "there is no [decoder] section"),
        ("[decoder a]\n[decoder b]\n", 'several decoders, such as "a" and "b"'),
        ("[decoder a]\n", "the decoder has no model"),
        ("[decoder a]\nmodel = /dev/null\n", "the decoder has no end_id"),
        ('[decoder a]\nmodel = "a.onnx, b.onnx"\n', "one pair of quotes is one path"),
    ],
)
def test_a_file_that_describes_no_one_decoder(tmp_path, text, message):
    (tmp_path / "weft.ini").write_text(text)
    result = weft("decode", tmp_path, "1")
    assert result.returncode == 1
    assert message in result.stderr


def test_a_bare_model_is_explained():
    result = weft("decode", EXAMPLE / "step1.onnx", "world")
    assert result.returncode == 1
    assert "this file alone does not say how to decode" in result.stderr


def test_config_without_a_decoder_name_is_wrong_usage():
    result = weft("decode", "--config", EXAMPLE / "weft.ini", "world")
    assert result.returncode == 2
    assert "--decoder NAME" in result.stderr


def test_the_example_is_under_five_megabytes():
    assert sum(path.stat().st_size for path in EXAMPLE.iterdir()) < 5_000_000


def test_a_missing_provider_gives_one_warning_for_all_the_models():
    result = weft("decode", EXAMPLE, "--providers", "absent,cpu-blas", "world")
    assert (result.returncode, result.stdout) == (0, f"{WORLD}\n")
    assert result.stderr.count('provider "absent" cannot be used') == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--format", "xml"], "must be text, json, srt or vtt"),
        (["--format", "srt"], "subtitles are for recordings"),
        (["--output-dir", "out"], "--output-dir is for recordings"),
        (["--json", "--format", "text"], "not both"),
        (["--prefix-ids", "1 x"], '--prefix-ids: "x" is not a token id'),
        (["--top-p", "2"], "--top-p: top_p is 2"),
        (["--audio", "a.wav", "b.wav", "--format", "vtt"], "give --output-dir"),
        (["--audio", "a.wav", "b.wav", "--audio", "c.wav"], "once before all recordings"),
    ],
)
def test_wrong_usage_is_explained(flags, message):
    result = weft("decode", EXAMPLE, *flags)
    assert result.returncode == 2
    assert message in result.stderr


def test_ids_go_in_and_out():
    letters = (EXAMPLE / "letters.txt").read_text().splitlines()
    phonemes = (EXAMPLE / "phonemes.txt").read_text().splitlines()
    ids = [letters.index(letter) for letter in "world"]
    line = " ".join(str(phonemes.index(phoneme)) for phoneme in [*WORLD.split(), "</s>"])
    lines = f"{ids}\n\n{' '.join(map(str, ids))}\n3 four\n"
    result = weft("decode", EXAMPLE, "--input-ids", "--output-ids", stdin=lines)
    assert (result.returncode, result.stdout) == (1, f"{line}\n\n{line}\n")
    assert 'line 4: "four" is not a token id' in result.stderr


def test_a_prefix_begins_the_output():
    forced = (EXAMPLE / "phonemes.txt").read_text().splitlines().index("ZH")
    text = weft("decode", EXAMPLE, "world", "--prefix", "ZH").stdout
    assert text.startswith("ZH ")
    assert weft("decode", EXAMPLE, "world", "--prefix-ids", forced).stdout == text
