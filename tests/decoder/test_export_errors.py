"""A folder that will not do, or an input that its model cannot take, gives one clear error."""

import json
import shutil

import numpy as np
import onnx
import pytest

from support import tiny_models as tiny
from support.cli import WeftError, run_model, weft


def assert_refused(folder, *parts, text="a", flags=()):
    result = weft("decode", folder, text, *flags)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("\n") == 1
    for part in parts:
        assert part in result.stderr


def copy_of(tmp_path, family, layout=None):
    return shutil.copytree(tiny.folder(family, layout=layout), tmp_path / family)


@pytest.mark.parametrize(
    ("family", "framing", "model"),
    [("gpt2", 0, "decoder_model_merged"), ("llama", 1, "model"), ("bart", 2, "encoder_model")],
)
def test_input_longer_than_the_positions(family, framing, model):
    parts = f"has {60 + framing} tokens", f"{model}.onnx has only {tiny.POSITIONS} positions"
    assert_refused(tiny.folder(family), *parts, text="#" * 60)


def test_positions_that_a_key_gives():
    flags = ["--set=max_source_positions=3"]
    assert_refused(tiny.folder("t5"), "has 5 tokens", "only 3 positions", text="####", flags=flags)


@pytest.mark.parametrize("family", ["gpt2", "t5"])
def test_id_that_the_model_lacks(tmp_path, family):
    folder = copy_of(tmp_path, family)
    (folder / "tokenizer.json").unlink()
    assert_refused(folder, "id 300 is not in", "which has 300 tokens", text="5 300")


@pytest.mark.parametrize(
    ("layout", "missing", "message"),
    [
        ("merged", "config.json", "neither a weft.ini nor the config.json"),
        ("merged", "encoder_model.onnx", "there is no encoder_model.onnx"),
        ("merged", "decoder_model_merged.onnx", "an encoder alone generates no text"),
        ("split", "decoder_model.onnx", "cannot take the first step"),
    ],
)
def test_missing_file(tmp_path, layout, missing, message):
    folder = copy_of(tmp_path, "t5", layout)
    (folder / missing).unlink()
    assert_refused(folder, str(folder), message)


@pytest.mark.parametrize(
    "name",
    [
        "config.json",
        "generation_config.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "preprocessor_config.json",
        "encoder_model.onnx",
    ],
)
def test_broken_link_as_in_a_copy_of_the_hubs_cache(tmp_path, name):
    path = copy_of(tmp_path, "t5") / name
    path.unlink(missing_ok=True)
    path.symlink_to("../../blobs/0123")
    assert_refused(path.parent, f"{name}: this is a link, and what it leads to is missing")


def test_text_for_a_folder_without_a_tokenizer(tmp_path):
    folder = copy_of(tmp_path, "t5")
    (folder / "tokenizer.json").unlink()
    assert_refused(folder, "not a token id", "tokenizer.json")


def test_whisper_without_its_preprocessor(tmp_path):
    folder = copy_of(tmp_path, "whisper")
    (folder / "preprocessor_config.json").unlink()
    assert_refused(folder, "there is no preprocessor_config.json", text="--audio=a.wav")


def test_folder_that_is_not_there(tmp_path):
    missing = tmp_path / "t5-smal"
    assert_refused(missing, str(missing), "No such file", "give the folder")
    flags = [f"--set=model={missing},{tiny.folder('t5')}"]
    assert_refused(tiny.folder("t5"), str(missing), "No such file", flags=flags)


def test_folder_that_was_never_exported(tmp_path):
    shutil.copy(tiny.folder("gpt2") / "config.json", tmp_path)
    (tmp_path / "model.safetensors").touch()
    assert_refused(tmp_path, "PyTorch's weights, which `optimum-cli export onnx` converts")


@pytest.mark.parametrize("name", ["model.onnx", "config.json"])
def test_file_in_place_of_its_folder(name):
    assert_refused(tiny.folder("llama") / name, "give the folder")


@pytest.mark.parametrize("name", ["config.json", "generation_config.json"])
def test_damaged_configuration(tmp_path, name):
    folder = copy_of(tmp_path, "llama")
    (folder / name).write_text('{"vocab_size": ')
    assert_refused(folder, f"/{name}:1")


def test_model_for_another_task(tmp_path):
    folder = copy_of(tmp_path, "gpt2", "no-cache")
    (folder / "config.json").write_text(json.dumps({"architectures": ["BertForMaskedLM"]}))
    assert_refused(folder, "holds a BertForMaskedLM, which generates no text")


def change_graph(folder, change):
    model = onnx.load(folder / "model.onnx")
    change(model.graph)
    onnx.save(model, folder / "model.onnx")
    return folder


@pytest.mark.parametrize(
    ("position", "message"),
    [
        (0, 'there is no output "logits"'),
        (2, "4 of step_inputs have the role cache, but 3 of step_outputs do"),
    ],
)
def test_missing_output(tmp_path, position, message):
    folder = change_graph(copy_of(tmp_path, "llama"), lambda graph: graph.output.pop(position))
    assert_refused(folder, "model.onnx: ", message)


def test_unknown_input(tmp_path):
    port = onnx.helper.make_tensor_value_info("pixel_values", onnx.TensorProto.FLOAT, [1])
    folder = change_graph(copy_of(tmp_path, "llama"), lambda graph: graph.input.append(port))
    assert_refused(folder, 'the input "pixel_values"', "step_inputs")


def test_merged_decoder_run_without_its_flag():
    path = tiny.folder("gpt2") / "decoder_model_merged.onnx"
    feeds = {
        port.name: np.ones((1, 1), np.int64)
        if "past" not in port.name
        else np.zeros((1, 4, 0, 8), np.float32)
        for port in onnx.load(path).graph.input[:-1]
    }
    with pytest.raises(WeftError, match="use_cache_branch"):
        run_model(path, feeds)
    assert run_model(path, {**feeds, "use_cache_branch": [False]})[0].shape == (1, 1, 300)


def test_members_with_different_tokenizers(tmp_path):
    folder = copy_of(tmp_path, "llama")
    path = folder / "tokenizer.json"
    tokenizer = json.loads(path.read_text())
    words = tokenizer["model"]["vocab"]
    words["#"], words["$"] = words["$"], words["#"]
    path.write_text(json.dumps(tokenizer))
    flags = [f"--set=language_model={folder}"]
    assert_refused(tiny.folder("gpt2"), "must share a vocabulary", flags=flags)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("language_model={t5}", "has an encoder; list it under model instead"),
        ("language_model_weights=1, 2", "2 numbers for 0 language models"),
        ("language=de", "language is for recordings"),
        ("task=translate", "task is for recordings"),
        ("timestamps=true", "timestamps is for recordings"),
        ("encoder=other.onnx", "model lists 0 files and encoder 1"),
    ],
)
def test_keys_that_do_not_fit_a_folder(setting, message):
    flags = ["--set", setting.format(t5=tiny.folder("t5"))]
    assert_refused(tiny.folder("gpt2"), message, flags=flags)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ("tokens, cache*, mask, positions", "there is no encoder that reads a source"),
        ("history, cache*, step_mask, positions", "the step reads the whole history"),
        ("tokens, cache*, step_mask, history", "has both tokens and history"),
        ("tokens, cache*3, cross, step_mask, positions", "3 of step_inputs have the role cache"),
        ("tokens, cache*3, memory, step_mask, positions", "0 of encoder_outputs have the role"),
    ],
)
def test_roles_that_do_not_fit_a_model_without_an_encoder(tmp_path, inputs, message):
    (tmp_path / "weft.ini").write_text(
        f"[decoder test]\nmodel = {tiny.folder('gpt2')}/model.onnx\nend_id = 2\n"
        f"step_inputs = {inputs}\nstep_outputs = logits, cache*\n"
    )
    assert_refused(tmp_path, message, text="5")
