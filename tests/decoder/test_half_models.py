"""Models that take and give float16 or bfloat16, in decoders and streams."""

import json
import shutil

import numpy as np
import pytest

import weft
from support import hub_models
from support import tiny_models as tiny
from support.audio import spoken, write_wav
from support.cli import SOURCE_DIR
from support.decoding import decode
from support.editing import converted_folder, save
from support.generation import decode_texts
from support.graphs import floats, parse
from support.optimum_models import using_exporter
from support.package import BFLOAT16, assert_same
from support.speech_cases import whisper_input
from support.speech_models import WHISPER
from support.streaming import WIDTH, recurrent
from support.transcribing import transcribe

ANSWERS = json.loads((tiny.FIXTURES / "answers.json").read_text())
WHISPER_ANSWERS = json.loads((SOURCE_DIR / "tests/fixtures/speech/whisper.json").read_text())
DTYPES = {"f16": np.dtype(np.float16), "bf16": BFLOAT16}
STEPS = {"f16": 2**-10, "bf16": 2**-7}

each_half = pytest.mark.parametrize("to", DTYPES)


def assert_scores_as_in_transformers(folder, family, to):
    """Random weights make close races, which rounding may decide. A sequence keeps its score."""
    end_ids = ",".join(map(str, ANSWERS[family]["end_ids"]))
    flags = ["--beams=3", "--max-new-tokens=12", f"--set=end_id={end_ids}", "--set=batch_size=16"]
    found = [best for [best] in decode_texts(folder, ANSWERS["texts"], *flags)]
    expected = [beams[0] for beams in ANSWERS[family]["beams"]]
    same = [(a, b) for a, b in zip(found, expected, strict=True) if a["tokens"] == b["tokens"]]
    assert len(same) >= (len(found) - 1 if to == "f16" else 1)
    for ours, theirs in same:
        assert ours["score"] == pytest.approx(theirs["score"], rel=2 * STEPS[to])


@pytest.mark.parametrize(
    ("family", "exporter", "layout", "to"),
    [
        ("gpt2", "torchscript", "merged", "f16"),
        ("gpt2", "dynamo", "cache-only", "bf16"),
        ("llama", "torchscript", "cache-only", "bf16"),
        ("llama", "dynamo", "cache-only", "f16"),
        ("t5", "torchscript", "merged", "bf16"),
        ("t5", "dynamo", "split", "f16"),
        ("bart", "torchscript", "no-cache", "f16"),
        ("bart", "dynamo", "split", "bf16"),
    ],
)
def test_a_converted_export_decodes_a_padded_batch(tmp_path, family, exporter, layout, to):
    folder = converted_folder(tiny.folder(family, exporter, layout), tmp_path / "half", to)
    assert_scores_as_in_transformers(folder, family, to)


@pytest.mark.models
@pytest.mark.parametrize("family", ["llama", "t5", "bart"])
def test_an_export_in_float16_decodes_a_padded_batch(family):
    def export(folder):
        from optimum.exporters.onnx import onnx_export_from_model

        task = f"text{'2text' if family in ('t5', 'bart') else ''}-generation-with-past"
        with using_exporter("torchscript"):
            model = tiny.pytorch_model(family).half()
            onnx_export_from_model(model, folder, task=task, do_validation=False)
        shutil.copy(tiny.folder(family) / "tokenizer.json", folder)

    folder = hub_models.made_once(hub_models.CACHE / f"tiny-{family}-float16", export)
    assert_scores_as_in_transformers(folder, family, "f16")


@each_half
def test_whisper_takes_features_of_half_precision(tmp_path, to):
    folder = converted_folder(tiny.folder("whisper", layout="merged"), tmp_path / "half", to)
    audio = write_wav(tmp_path / "a.wav", whisper_input(0))
    [found] = transcribe(folder, "--audio", audio, max_new_tokens=4)["hypotheses"]
    assert found["tokens"] == WHISPER_ANSWERS[0]["tokens"][3:7]


@each_half
def test_a_ctc_model(tmp_path, to):
    save(parse("(float[1, t, 3] x) => (float[1, t, 3] y) { y = Neg(x) }"), tmp_path / "a/m.onnx")
    (tmp_path / "a/weft.ini").write_text("[decoder ctc]\nencoder = m.onnx\nblank_id = 0\n")
    folder = converted_folder(tmp_path / "a", tmp_path / "half", to)
    np.save(tmp_path / "x.npy", -np.eye(3, dtype=np.float32)[[1, 1, 0, 1, 2]] * 9.3)
    [found] = transcribe(folder, "--features", tmp_path / "x.npy")["hypotheses"]
    assert found["tokens"] == [1, 1, 2]


def test_a_step_that_selects_has_scores_and_attention_of_half_precision(tmp_path):
    case = SOURCE_DIR / "tests/fixtures/ensemble/full"
    folder = converted_folder(case, tmp_path / "half", "f16", checked=False)  # it lacks shapes
    with np.load(case / "pytorch.npz") as arrays:
        source = arrays["sources/0"]
        tokens, scores, parents, attention = (arrays[f"search0/{i}"] for i in range(4))
    [[found]] = decode(folder, [source], "--attention", "--max-new-tokens=2", "--length-penalty=0")
    assert found["tokens"] == [tokens[0, parents[1, 0]], tokens[1, 0]]
    assert found["score"] == pytest.approx(scores[1, 0], rel=4 * STEPS["f16"])
    np.testing.assert_allclose(found["attention"][1], attention[1, 0], atol=4 * STEPS["f16"])


def converted(model, to):
    edited = weft.edit.Model(model.SerializeToString())
    edited.convert(to)
    return edited.to_bytes()


@each_half
def test_a_stream_carries_states_of_half_precision(to):
    case, x = recurrent("LSTM"), floats(2, 9, WIDTH)
    stream = weft.InferenceSession(converted(case.model, to), state=case.states).stream()
    pieces = [stream.feed(None, {"x": chunk})[0] for chunk in np.split(x.astype(DTYPES[to]), 3, 1)]
    assert stream.get_state("h_in").dtype == DTYPES[to]
    found = np.concatenate(pieces, axis=1).astype(np.float32)
    np.testing.assert_allclose(found, case.expected(x)[0], rtol=0, atol=2 * STEPS[to])


@each_half
def test_a_state_of_half_precision_starts_at_a_value(to):
    model = converted(parse("(float[2] old) => (float[2] new) { new = Neg(old) }"), to)
    for value in ("0.3", "-inf"):
        stream = weft.InferenceSession(model, state=f"new -> old value={value}").stream()
        stream.feed(None, {})
        assert_same(stream.get_state("old"), np.full(2, -float(value), DTYPES[to]))
    with pytest.raises(weft.ConfigError, match="value"):
        weft.InferenceSession(model, state="new -> old value=3.4e38")


@pytest.mark.models
@each_half
def test_distilgpt2_predicts_as_before(tmp_path, to):
    whole = hub_models.exported("distilbert/distilgpt2")
    folder = converted_folder(whole, tmp_path / "half", to)
    assert (folder / "model.onnx").stat().st_size < 0.51 * (whole / "model.onnx").stat().st_size
    prompts = ["The President of the United", "Monday, Tuesday, Wednesday,"]
    found = decode_texts(folder, prompts, "--max-new-tokens=1")
    assert [best["text"] for [best] in found] == [" States", " Thursday"]


@pytest.mark.models
@each_half
def test_whisper_tiny_hears_as_before(tmp_path, to):
    folder = converted_folder(hub_models.exported(WHISPER), tmp_path / "half", to)
    audio = write_wav(tmp_path / "a.wav", spoken("Thank you very much."))
    [found] = transcribe(folder, "--audio", audio, language="en")["hypotheses"]
    assert found["text"].strip() == "Thank you very much."
