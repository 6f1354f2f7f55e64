"""A decoder as one file: what goes in comes out, and damage is named."""

import json
import resource
import shutil
import stat
import subprocess
import zipfile
from pathlib import Path

import onnx
import pytest

import weft as package
from support import tiny_models
from support.audio import melody, write_wav
from support.cli import PROGRAM, SOURCE_DIR, weft
from support.generation import assert_same, decode_texts
from support.transcribing import transcribe

STORED = SOURCE_DIR / "tests/fixtures/bundle/version1.weft"
EXAMPLE = SOURCE_DIR / "examples/g2p"
ANSWERS = json.loads((tiny_models.FIXTURES / "answers.json").read_text())


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "x.weft"


def bundled(source: object, path: Path, *flags: object) -> Path:
    result = weft("edit", "bundle", source, "-o", path, *flags)
    assert (result.returncode, result.stderr) == (0, "")
    return path


def members_of(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path: Path, changes: dict[str, bytes | None], **options) -> Path:
    """The stored bundle as another program would zip it."""
    with zipfile.ZipFile(path, "w", **options) as archive:
        for name, content in reversed((members_of(STORED) | changes).items()):
            if content is not None:
                archive.writestr(name, content)
    return path


def refusal(*arguments: object) -> str:
    result = weft(*arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert "Sanitizer" not in result.stderr
    return result.stderr


def test_version_1_opens():
    assert weft("decode", STORED, "One", "three").stdout == "two three four\nfour\n"
    assert package.Decoder(STORED).decode("two")[0].text == "three four"


def test_the_configuration_of_the_environment_says_how_it_is_run(tmp_path):
    (tmp_path / "machine.ini").write_text("[runtime]\nproviders = absent\n")
    result = weft("decode", STORED, "One", env={"WEFT_CONFIG": str(tmp_path / "machine.ini")})
    assert result.returncode == 1
    assert "absent" in result.stderr


def test_it_is_a_zip_archive_that_also_works_unpacked_and_zipped_again(path, tmp_path):
    with zipfile.ZipFile(STORED) as archive:
        archive.extractall(tmp_path / "unpacked")
    for model in (tmp_path / "unpacked", rewritten(path, {"1/": b""})):
        assert weft("decode", model, "three").stdout == "four\n"


def test_the_same_input_gives_the_same_bytes_under_any_name(path, tmp_path):
    first = bundled(EXAMPLE, path).read_bytes()
    assert bundled(path, path).read_bytes() == first
    section = ["--config", EXAMPLE / "weft.ini", "--decoder", "g2p"]
    assert weft("edit", "bundle", *section, "-o", tmp_path / "g2p.bin").returncode == 0
    assert (tmp_path / "g2p.bin").read_bytes() == first
    assert weft("decode", tmp_path / "g2p.bin", "world").stdout == "W ER L D\n"


@pytest.mark.parametrize(("family", "exporter"), [("t5", "torchscript"), ("bart", "dynamo")])
def test_an_export_needs_nothing_else_and_holds_only_what_is_used(family, exporter, path, tmp_path):
    folder = shutil.copytree(tiny_models.folder(family, exporter), tmp_path / "export")
    (folder / "onnx").mkdir()
    for model in folder.glob("*.onnx"):
        external = {"save_as_external_data": True, "location": f"./{model.stem} é%.data"}
        onnx.save(onnx.load(model), folder / "onnx" / model.name, **external)
        model.unlink()
    ends = ",".join(map(str, ANSWERS[family]["end_ids"]))
    bundled(folder / "onnx", path, "--set=max_new_tokens=12", f"--set=end_id={ends}")
    shutil.rmtree(folder)

    found = decode_texts(path, ANSWERS["texts"])
    for hypotheses, expected in zip(found, ANSWERS[family]["greedy"], strict=True):
        assert_same(hypotheses, expected)
    assert ("1/decoder_model.onnx" in members_of(path)) == (exporter == "dynamo")
    assert str(tmp_path).encode() not in path.read_bytes()


def test_speech_models_go_through(path, tmp_path):
    sound = write_wav(tmp_path / "a.wav", melody(1, seed=2))
    for model in (tiny_models.folder("whisper"), SOURCE_DIR / "tests/fixtures/speech/frames.ini"):
        expected = transcribe(model, "--audio", sound)
        assert transcribe(bundled(model, path), "--audio", sound) == expected


def test_a_tokenizer_brings_its_config(path, tmp_path):
    folder = tiny_models.folder("gpt2")
    (tmp_path / "my, own").mkdir()
    own = shutil.copy(folder / "tokenizer.json", tmp_path / "my, own" / "a; b.json")
    own.with_name("tokenizer_config.json").write_text('{"clean_up_tokenization_spaces": true}')
    package.edit.bundle(folder, path, target_vocabulary=own, max_new_tokens=1)
    shutil.rmtree(own.parent)
    assert weft("decode", path, "a", "--prefix", "so , no").stdout.startswith("so, no")


def test_a_section_names_one_as_its_model_and_has_the_last_word(tmp_path):
    config = tmp_path / "weft.ini"
    config.write_text(f"[decoder short]\nmodel = {STORED}\nmax_new_tokens = 2\n")
    assert weft("decode", config, "ONE").stdout == "two three\n"
    assert "is not in the vocabulary" in refusal("decode", config, "ONE", "--set=source_case=keep")
    again = bundled(config, tmp_path / "again.weft", "--set", "threads=1")
    assert weft("decode", again, "ONE").stdout == "two three\n"
    assert b"threads" not in members_of(again)["weft.ini"]


def test_a_path_leads_into_it():
    assert "Gather" in weft("inspect", STORED / "1/count.onnx").stdout
    assert 'has no member "1/other.onnx"' in refusal("inspect", STORED / "1/other.onnx")
    assert "a bundle, which `weft decode` opens" in refusal("inspect", STORED)


def config_with(old: bytes, new: bytes) -> dict[str, bytes]:
    return {"weft.ini": members_of(STORED)["weft.ini"].replace(old, new)}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"weft-bundle": b"2\n"}, "has version 2, but Weft"),
        ({"weft-bundle": b"one\n"}, "begins with no version"),
        ({"weft-bundle": None}, "not a bundle"),
        ({"1/words.txt": None}, '"1/words.txt" is missing'),
        ({"../above": b""}, 'member "../above": its name leads out'),
        ({"1/../../above": b""}, "its name leads out"),
        ({"/absolute": b""}, "its name leads out"),
        ((b"1/words.txt", b"../words.txt"), "vocabulary leads out of the bundle"),
        ((b"1/count.onnx", b"/count.onnx"), "model leads out of the bundle"),
        ((b"beams = 2", b"providers = other"), '"providers" cannot stand in a bundle'),
        ((b"beams = 2", b"cpu-blas.isa = auto"), "cannot stand in a bundle"),
        ((b"beams = 2", b"[runtime]\nprovider_path = 1"), "one [decoder] section and no other"),
    ],
)
def test_a_bundle_that_breaks_a_rule_is_refused(changes, message, path):
    changes = changes if isinstance(changes, dict) else config_with(*changes)
    assert message in refusal("decode", rewritten(path, changes), "one")


def test_other_kinds_of_member_and_file_are_refused(path):
    assert "zip -0" in refusal("decode", rewritten(path, {}, compression=zipfile.ZIP_DEFLATED))
    with zipfile.ZipFile(rewritten(path, {}), "a") as archive:
        link = zipfile.ZipInfo("link")
        link.external_attr = stat.S_IFLNK << 16
        archive.writestr(link, "1/words.txt")
    assert 'member "link": it is not a plain file' in refusal("decode", path)
    path.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "Git LFS pointer" in refusal("decode", path)


def test_no_cut_and_no_changed_byte_goes_unnoticed_if_it_matters(path):
    whole = STORED.read_bytes()
    expected = package.Decoder(STORED).decode("one")
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(package.InvalidGraph, match=r"cut short|not a bundle"):
            package.Decoder(path)
    refused = 0
    for place in range(0, len(whole), 2):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x11]) + whole[place + 1 :])
        try:
            assert package.Decoder(path).decode("one") == expected
        except package.Error as error:
            assert str(path) in str(error)
            refused += 1
    assert refused >= sum(map(len, members_of(STORED).values())) / 2


def test_a_failure_leaves_the_old_file_and_nothing_else(path, tmp_path):
    path.write_text("old")
    assert "end_id" in refusal("edit", "bundle", EXAMPLE, "-o", path, "--set=end_id=999")
    full = subprocess.run(
        [PROGRAM, "edit", "bundle", EXAMPLE, "-o", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        check=False,
    )
    assert (full.returncode, b"cannot write: File too large" in full.stderr) == (1, True)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_it_replaces_none_of_its_sources(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "g2p")
    assert "one of its sources" in refusal("edit", "bundle", folder, "-o", folder / "step1.onnx")
    assert "regular file" in refusal("edit", "bundle", folder, "-o", folder)
    assert weft("edit", "bundle", "-o", tmp_path / "x.weft").returncode == 2
