"""Folders as Optimum exports them decode with no INI, to the tokens of `transformers`."""

import json
import shutil

import onnx
import pytest

from support import tiny_models as tiny
from support.audio import melody, write_wav
from support.generation import assert_same, decode_texts

ANSWERS = json.loads((tiny.FIXTURES / "answers.json").read_text())
TEXTS = ANSWERS["texts"]
BEAMS = ["--beams=3", "--n-best=3"]

SEQ2SEQ_LAYOUTS = [
    ("torchscript", "merged"),
    ("torchscript", "split"),
    ("torchscript", "no-cache"),
    ("dynamo", "split"),
    ("dynamo", "no-cache"),
]
EXPORTS = [
    *(("gpt2", "torchscript", layout) for layout in tiny.LAYOUTS),
    ("gpt2", "dynamo", "cache-only"),
    ("llama", "torchscript", "cache-only"),
    ("llama", "dynamo", "cache-only"),
    *((family, *rest) for family in ["t5", "bart"] for rest in SEQ2SEQ_LAYOUTS),
]


def limits(family):
    end_ids = ",".join(map(str, ANSWERS[family]["end_ids"]))
    return ["--max-new-tokens=12", f"--set=end_id={end_ids}"]


def check(model, expected, *flags):
    for found, wanted in zip(decode_texts(model, TEXTS, *flags), expected, strict=True):
        assert_same(found, wanted)


def check_beams(model, family, *flags):
    check(model, ANSWERS[family]["beams"], *BEAMS, *limits(family), *flags)


def write_section(folder, **keys):
    lines = [f"{key} = {value}\n" for key, value in keys.items()]
    (folder / "weft.ini").write_text("[decoder test]\n" + "".join(lines))
    return folder


@pytest.mark.parametrize("batch_size", [1, 16])
@pytest.mark.parametrize(("family", "exporter", "layout"), EXPORTS)
def test_beams_alone_and_in_a_padded_batch(family, exporter, layout, batch_size):
    check_beams(tiny.folder(family, exporter, layout), family, f"--set=batch_size={batch_size}")


@pytest.mark.usefixtures("provider")
@pytest.mark.parametrize("flags", [[], ["--beams=1"]])
@pytest.mark.parametrize("family", ["gpt2", "llama", "t5", "bart"])
def test_one_beam_is_greedy_and_the_default(family, flags):
    check(tiny.folder(family), ANSWERS[family]["greedy"], *limits(family), *flags)


@pytest.mark.usefixtures("provider")
@pytest.mark.parametrize("family", ["gpt2", "t5"])
def test_graphs_that_are_not_simplified(family):
    check_beams(tiny.folder(family), family, "--set=optimize=false")


@pytest.mark.parametrize(("exporter", "layout"), SEQ2SEQ_LAYOUTS)
def test_whisper_in_each_layout(tmp_path, exporter, layout):
    audio = write_wav(tmp_path / "clip.wav", melody(0.8, 0))
    flags = ["--audio", audio, "--set=language=en", "--beams=3", "--max-new-tokens=12"]
    (found,) = decode_texts(tiny.folder("whisper", exporter, layout), [], *flags)
    assert_same(found, ANSWERS["whisper"])


@pytest.mark.parametrize("layout", ["merged", "split", "no-cache"])
@pytest.mark.parametrize("family", ["t5", "bart"])
def test_a_forced_prefix_goes_through_the_first_step(family, layout):
    prefix = ANSWERS[family]["prefix_ids"]
    expected = [
        [{**each, "tokens": prefix + each["tokens"]} for each in found]
        for found in ANSWERS[family]["prefix"]
    ]
    flags = [*BEAMS, *limits(family), "--prefix", ANSWERS["prefix"]]
    check(tiny.folder(family, layout=layout), expected, *flags)


@pytest.mark.parametrize(("family", "exporter", "layout"), [e for e in EXPORTS if e[0] != "bart"])
def test_a_shortlist_is_the_whole_distribution(family, exporter, layout):
    shortlist = ",".join(map(str, ANSWERS["shortlist"]))
    flags = [*BEAMS, "--max-new-tokens=12", f"--set=shortlist={shortlist}"]
    check(tiny.folder(family, exporter, layout), ANSWERS[family]["shortlist"], *flags)


def test_an_ensemble_of_folders(tmp_path):
    models = f"{tiny.folder('gpt2')}, {tiny.folder('llama', 'dynamo')}"
    write_section(tmp_path, model=models, ensemble_weights="3, 1")
    check(tmp_path, ANSWERS["ensemble"], *BEAMS, *limits("gpt2"))


def test_an_ensemble_that_flags_give():
    folders = tiny.folder("gpt2"), tiny.folder("llama", "dynamo")
    flags = [f"--set=model={folders[0]},{folders[1]}", "--set=ensemble_weights=3,1"]
    check(folders[0], ANSWERS["ensemble"], *flags, *BEAMS, *limits("gpt2"))


@pytest.mark.parametrize("layout", ["cache-only", "no-cache"])
def test_fusion_with_a_language_model(tmp_path, layout):
    keys = {"language_model": tiny.folder("gpt2", layout=layout), "language_model_weights": 0.5}
    write_section(tmp_path, model=tiny.folder("t5"), **keys)
    check(tmp_path, ANSWERS["fusion"], *BEAMS, *limits("t5"))


# ---- The same contracts, said in an INI ----


def text_keys(family):
    tokenizer = tiny.folder(family) / "tokenizer.json"
    return {"source_vocabulary": tokenizer, "target_vocabulary": tokenizer, "length_penalty": 1}


@pytest.mark.parametrize(
    ("model", "inputs", "outputs"),
    [
        ("model.onnx", "tokens, cache*, step_mask, positions", "logits, cache*"),
        ("decoder_model.onnx", "history, step_mask, positions", "logits, unused*"),
        ("decoder_model_merged.onnx", "tokens, step_mask, positions, cache*, use_cache", "named"),
    ],
)
def test_roles_describe_a_model_without_an_encoder(tmp_path, model, inputs, outputs):
    path = tiny.folder("gpt2") / model
    write_section(
        tmp_path, model=path, step_inputs=inputs, step_outputs=outputs, **text_keys("gpt2")
    )
    check_beams(tmp_path, "gpt2")


def test_roles_describe_a_split_decoder(tmp_path):
    folder, layers = tiny.folder("t5"), ", cache*2, cross*2" * 2
    write_section(
        tmp_path,
        encoder=folder / "encoder_model.onnx",
        first_model=folder / "decoder_model.onnx",
        model=folder / "decoder_with_past_model.onnx",
        encoder_inputs="source, mask",
        encoder_outputs="memory",
        first_inputs="mask, tokens, memory",
        first_outputs="logits" + layers,
        step_inputs="mask, tokens" + layers,
        step_outputs="logits, cache*",
        start_id=tiny.PAD,
        **text_keys("t5"),
    )
    check_beams(tmp_path, "t5")


# ---- Folders and graphs as others have written them ----


def copy_of(tmp_path, family, layout=None):
    return shutil.copytree(tiny.folder(family, layout=layout), tmp_path / "a model, exported")


@pytest.mark.parametrize("named", ["", "/", "/.", "/onnx", "/onnx/", "/onnx/.", "/../link"])
def test_models_in_a_subfolder(tmp_path, named):
    folder = copy_of(tmp_path, "t5")
    (folder / "onnx").mkdir()
    (tmp_path / "link").symlink_to(folder / "onnx")
    for path in folder.glob("*.onnx"):
        path.rename(folder / "onnx" / path.name)
    check_beams(f"{folder}{named}", "t5")


def test_files_that_are_links_as_in_the_hubs_cache(tmp_path):
    for path in tiny.folder("bart").iterdir():
        (tmp_path / path.name).symlink_to(path)
    check_beams(tmp_path, "bart")


def test_settings_in_the_config_of_an_older_export(tmp_path):
    folder = copy_of(tmp_path, "gpt2")
    (folder / "generation_config.json").unlink()
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**config, "num_beams": 3}))
    check(folder, ANSWERS["gpt2"]["beams"], "--n-best=3", "--max-new-tokens=12")


def test_a_section_beside_the_export_adds_to_it(tmp_path):
    folder = write_section(copy_of(tmp_path, "llama"), model=".", beams=3, n_best=3)
    check(folder, ANSWERS["llama"]["beams"], "--max-new-tokens=12")


def test_caches_are_matched_by_name_in_any_order(tmp_path):
    folder = copy_of(tmp_path, "bart", "split")
    for name in tiny.LAYOUTS["split"]:
        model = onnx.load(folder / name)
        model.graph.output.reverse()
        onnx.save(model, folder / name)
    check_beams(folder, "bart")


def replace_input(path, name, nodes, *inputs):
    """Has a graph compute one of its inputs itself, from `inputs` and the others."""
    model = onnx.load(path)
    (port,) = [port for port in model.graph.input if port.name == name]
    model.graph.input.remove(port)
    model.graph.input.extend(inputs)
    for position, line in enumerate(nodes):
        model.graph.node.insert(position, onnx.parser.parse_node(line))
    onnx.save(model, path)


def test_prompts_are_not_padded_for_a_graph_without_a_mask(tmp_path):
    folder = copy_of(tmp_path, "gpt2", "no-cache")
    nodes = ["same = Equal(input_ids, input_ids)", "attention_mask = Cast<to = 7>(same)"]
    replace_input(folder / "decoder_model.onnx", "attention_mask", nodes)
    check_beams(folder, "gpt2")


def test_one_row_of_positions_for_all_hypotheses(tmp_path):
    folder = copy_of(tmp_path, "llama")
    positions = onnx.helper.make_tensor_value_info("cache_position", onnx.TensorProto.INT64, ["T"])
    nodes = ["size = Shape(input_ids)", "position_ids = Expand(cache_position, size)"]
    replace_input(folder / "model.onnx", "position_ids", nodes, positions)
    check_beams(folder, "llama")


def test_sources_are_not_padded_for_a_decoder_without_a_mask(tmp_path):
    folder = copy_of(tmp_path, "t5", "no-cache")
    nodes = [
        "size = Shape<end = 2>(encoder_hidden_states)",
        "encoder_attention_mask = ConstantOfShape<value = int64[1] {1}>(size)",
    ]
    replace_input(folder / "decoder_model.onnx", "encoder_attention_mask", nodes)
    check_beams(folder, "t5")


def test_a_cache_that_takes_one_token_at_a_time(tmp_path):
    folder = copy_of(tmp_path, "llama")
    model = onnx.load(folder / "model.onnx")
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 1
    onnx.save(model, folder / "model.onnx")
    check_beams(folder, "llama")


def test_ids_in_and_out_without_a_tokenizer(tmp_path):
    folder = copy_of(tmp_path, "gpt2")
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    (folder / "tokenizer.json").unlink()
    (found,) = decode_texts(folder, [str(vocabulary[TEXTS[1]])], *BEAMS, *limits("gpt2"))
    assert_same(found, ANSWERS["gpt2"]["beams"][1])


# ---- Positions ----


def test_a_continuation_ends_at_the_last_position():
    lengths = [tiny.POSITIONS, tiny.POSITIONS - 1, tiny.POSITIONS - 8, 1]
    flags = ["--set=min_new_tokens=100", "--max-new-tokens=100"]
    together = decode_texts(tiny.folder("gpt2"), ["#" * length for length in lengths], *flags)
    assert [len(best["tokens"]) for (best,) in together] == [1, 1, 8, tiny.POSITIONS - 1]


def test_relative_positions_have_no_end(tmp_path):
    folder = copy_of(tmp_path, "t5")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**config, "n_positions": 4}))
    check_beams(folder, "t5")
