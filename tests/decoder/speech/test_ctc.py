"""CTC against enumeration, and on models whose answer can be read off their input."""

import itertools
import json
import shutil
from collections import defaultdict

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support.audio import RATE, melody, write_wav
from support.cli import SOURCE_DIR, WeftError
from support.transcribing import times_of, transcribe

LETTERS = ["<pad>", "|", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
FRAME = 320


def save_model(path, nodes, inputs, **weights):
    graph = helper.make_graph(
        [helper.make_node(op, reads, [out], **more) for op, reads, out, more in nodes],
        "ctc",
        [helper.make_tensor_value_info(*port) for port in inputs],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)


def describe(folder, blank, more=""):
    (folder / "weft.ini").write_text(
        f"[decoder ctc]\nencoder = model.onnx\nblank_id = {blank}\n{more}"
    )
    return folder


def pass_through(folder, blank=0, more=""):
    """A decoder whose features are its logits."""
    ports = [("x", TensorProto.FLOAT, ["batch", "time", "classes"])]
    save_model(folder / "model.onnx", [("Identity", ["x"], "logits", {})], ports)
    return describe(folder, blank, more)


def search(folder, features, **keys):
    np.save(folder / "x.npy", features)
    return transcribe(folder, "--features", folder / "x.npy", **keys)["hypotheses"]


def random_logits(frames, classes, seed):
    return np.random.RandomState(seed).normal(3, 1.5, (frames, classes)).astype(np.float32)


def log_softmax(logits):
    return logits - np.logaddexp.reduce(logits.astype(np.float64), -1, keepdims=True)


def collapse(path, blank):
    return [int(label) for label, _ in itertools.groupby(path) if label != blank]


def enumerate_labellings(logits, blank):
    scores, totals = log_softmax(logits), defaultdict(lambda: -np.inf)
    for path in itertools.product(range(scores.shape[1]), repeat=len(scores)):
        labels = tuple(collapse(path, blank))
        totals[labels] = np.logaddexp(totals[labels], scores[range(len(scores)), path].sum())
    return {labels: total for labels, total in totals.items() if total > -np.inf}


def prefix_search(logits, blank, beams):
    """Each prefix has the probabilities of ending in a blank, and in its last label."""
    beam = {(): np.array([1.0, 0.0])}
    for row in np.exp(log_softmax(logits)):
        grown = defaultdict(lambda: np.zeros(2))
        for labels, ends in beam.items():
            grown[labels] += [ends.sum() * row[blank], ends[1] * row[labels[-1]] if labels else 0]
            for label in set(range(len(row))) - {blank}:
                before = ends[0] if labels[-1:] == (label,) else ends.sum()
                grown[(*labels, label)][1] += before * row[label]
        beam = dict(sorted(grown.items(), key=lambda item: -item[1].sum())[:beams])
    return {labels: np.log(ends.sum()) for labels, ends in beam.items()}


def assert_ranked(found, scores, count):
    best = sorted(scores, key=scores.get, reverse=True)[:count]
    assert [tuple(each["tokens"]) for each in found] == best
    np.testing.assert_allclose([each["score"] for each in found], [scores[b] for b in best], 1e-5)


@pytest.mark.parametrize("blank", [0, 2, 4])
def test_one_beam_follows_the_best_class_of_each_frame(tmp_path, blank):
    logits = random_logits(300, 5, seed=blank)
    score = log_softmax(logits).max(-1).sum()
    found = search(pass_through(tmp_path, blank), logits)
    assert_ranked(found, {tuple(collapse(logits.argmax(-1), blank)): score}, 1)


@pytest.mark.parametrize(
    ("frames", "classes", "blank"), [(1, 3, 0), (7, 3, 2), (5, 4, 1), (9, 2, 0)]
)
def test_a_wide_beam_finds_every_labelling_with_its_probability(tmp_path, frames, classes, blank):
    logits = random_logits(frames, classes, seed=frames)
    logits[-1, classes - 1] = -1e4
    found = search(pass_through(tmp_path, blank), logits, beams=1000, n_best=1000)
    assert_ranked(found, enumerate_labellings(logits, blank), 1000)


@pytest.mark.parametrize("beams", [2, 3, 16])
def test_a_narrow_beam_merges_prefixes_that_left_it_and_came_back(tmp_path, beams):
    for classes in (3, 6):
        logits = random_logits(150, classes, seed=beams)
        found = search(pass_through(tmp_path, 1), logits, n_best=beams)
        assert_ranked(found, prefix_search(logits, 1, beams), beams)


def test_the_length_penalty_ranks_the_results(tmp_path):
    logits = random_logits(5, 3, seed=0)
    scores = enumerate_labellings(logits, 0)
    scaled = {labels: score / max(1, len(labels)) ** 2 for labels, score in scores.items()}
    found = search(pass_through(tmp_path), logits, beams=100, n_best=4, length_penalty=2)
    assert_ranked(found, scaled, 4)


def test_a_vocabulary_need_not_list_a_blank_that_comes_last(tmp_path):
    (tmp_path / "letters.txt").write_text("a\nb\n \n")
    folder = pass_through(tmp_path, 3, "target_vocabulary = letters.txt\ntarget_unit = character\n")
    logits = np.eye(4, dtype=np.float32)[[3, 0, 0, 1, 3, 1, 2, 0]]
    assert search(folder, logits)[0]["text"] == "abb a"
    assert search(folder, logits[:1])[0]["text"] == ""
    with pytest.raises(WeftError, match=r"gives 4 classes, and blank_id is 0.*letters\.txt"):
        search(folder, logits, blank_id=0)


def test_a_blstm_gives_the_labels_of_pytorch(tmp_path):
    fixture = SOURCE_DIR / "tests/fixtures/blstm"
    shutil.copy(fixture / "model.onnx", tmp_path)
    recorded = np.load(fixture / "pytorch.npz")
    for row, length in enumerate([30, 20, 15]):
        logits = recorded["longer"][row, :length]
        found = search(describe(tmp_path, 0), recorded["data"][row, :length], n_best=3)
        assert_ranked(found, prefix_search(logits, 0, 3), 3)


@pytest.mark.parametrize(
    ("dims", "order"),
    [(["time", "batch", 4], [0, 1, 2]), (["time", 1, 4], [1, 0, 2]), ([1, 4, "time"], [0, 2, 1])],
)
def test_the_layout_and_the_length_follow_the_declared_shape(tmp_path, dims, order):
    nodes = [
        ("Transpose", ["x"], "rows", {"perm": order}),
        ("Cast", ["length"], "factor", {"to": TensorProto.FLOAT}),
        ("Mul", ["rows", "factor"], "logits", {}),
    ]
    ports = [("length", TensorProto.INT64, [1]), ("x", TensorProto.FLOAT, dims)]
    save_model(tmp_path / "model.onnx", nodes, ports)
    logits = random_logits(6, 4, seed=1) / 8
    features = logits.T.copy() if dims[-1] == "time" else logits
    found = search(describe(tmp_path, 0), features, beams=2)
    assert_ranked(found, prefix_search(6 * logits, 0, 2), 1)


@pytest.mark.parametrize(
    ("features", "keys", "message"),
    [
        (np.zeros((3, 4)), {}, "float64 of rank 2, but must be float32"),
        (np.zeros(4, "f"), {}, "rank 1"),
        (np.zeros((0, 4), "f"), {}, "are empty"),
        (np.zeros((2, 3, 4), "f"), {}, "a batch of 2"),
        (np.array([[0, 0], [0, np.nan]], "f"), {}, "NaN in row 1, column 1"),
        (np.zeros((3, 4), "f"), {"blank_id": 4}, "blank_id is 4, but there are 4 classes"),
        (np.zeros((3, 4), "f"), {"timestamps": True}, "timestamps need audio"),
        (np.zeros((3, 4), "f"), {"language": "de"}, "no choice of language"),
        (np.zeros((3, 4), "f"), {"beams": 2, "n_best": 3}, "n_best is 3"),
    ],
)
def test_wrong_features_and_keys_are_named(tmp_path, features, keys, message):
    with pytest.raises(WeftError, match=message):
        search(pass_through(tmp_path), features, **keys)


def test_other_input_than_the_model_takes_is_named(tmp_path):
    with pytest.raises(WeftError, match="takes features, not text"):
        transcribe(pass_through(tmp_path), "1 2")
    with pytest.raises(WeftError, match="audio needs a preprocessor"):
        transcribe(tmp_path, "--audio", write_wav(tmp_path / "a.wav", melody(1, 0)))


def export(folder, filters, bias, normalize):
    """A folder like wav2vec2's, whose model is one convolution of the masked waveform."""
    nodes = [
        ("Cast", ["attention_mask"], "mask", {"to": TensorProto.FLOAT}),
        ("Mul", ["input_values", "mask"], "masked", {}),
        ("Unsqueeze", ["masked", "axis"], "channel", {}),
        ("Conv", ["channel", "filters", "bias"], "classes", {"strides": [FRAME]}),
        ("Transpose", ["classes"], "logits", {"perm": [0, 2, 1]}),
    ]
    ports = [
        ("input_values", TensorProto.FLOAT, ["batch", "samples"]),
        ("attention_mask", TensorProto.INT64, ["batch", "samples"]),
    ]
    weights = {"filters": filters[:, None].astype("f"), "bias": bias.astype("f")}
    save_model(folder / "model.onnx", nodes, ports, axis=np.array([1]), **weights)
    files = {
        "config": {"architectures": ["Wav2Vec2ForCTC"], "pad_token_id": 0},
        "preprocessor_config": {"do_normalize": normalize, "sampling_rate": RATE},
        "tokenizer_config": {"pad_token": "<pad>", "word_delimiter_token": "|"},
        "vocab": {letter: index for index, letter in enumerate(LETTERS)},
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def speller(folder):
    """Hears the class whose level, in 32nds, is nearest to the middle of a frame."""
    levels = np.arange(len(LETTERS))
    filters = np.outer(levels * 2 * 32 * 20, np.arange(400) == FRAME // 2)
    return export(folder, filters, -20 * levels**2, normalize=False)


def spell(path, frames):
    """A character for each frame, where "." is a blank."""
    levels = [0 if letter == "." else LETTERS.index(letter) for letter in frames]
    return write_wav(path, np.append(np.repeat(levels, FRAME), np.zeros(80)) / 32)


def test_the_waveform_is_normalized(tmp_path):
    filters = np.random.RandomState(0).normal(0, 0.2, (len(LETTERS), 400))
    samples = melody(1.5, seed=0) / 10 + 0.05
    normal = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
    logits = np.lib.stride_tricks.sliding_window_view(normal, 400)[::FRAME] @ filters.T
    folder = export(tmp_path, filters, np.zeros(len(LETTERS)), normalize=True)
    found = transcribe(folder, "--audio", write_wav(tmp_path / "a.wav", samples))["hypotheses"]
    best = tuple(collapse(logits.argmax(-1), 0))
    assert_ranked(found, {best: log_softmax(logits).max(-1).sum()}, 1)


@pytest.mark.parametrize("beams", [1, 4])
@pytest.mark.parametrize("chunk_seconds", [0, 1, 7, 30])
def test_chunks_neither_drop_nor_repeat_a_frame(tmp_path, chunk_seconds, beams):
    words = " ".join(["THE QUICK BROWN FOX JUMPS OVER THE LAZY DOG"] * 70)
    path = spell(tmp_path / "a.wav", words.replace(" ", "|"))
    found = transcribe(speller(tmp_path), "--audio", path, chunk_seconds=chunk_seconds, beams=beams)
    assert found["hypotheses"][0]["text"] == words


@pytest.mark.parametrize("beams", [1, 8])
def test_segments_end_between_words_at_pauses_and_when_long(tmp_path, beams):
    frames = "." * 50 + "HEL.LO|YOU" + "." * 35 + "|" + "." * 4 + "A" + "." * 49 + "B|"
    path = spell(tmp_path / "a.wav", frames + "WORD|" * 60)
    [found] = transcribe(speller(tmp_path), "--audio", path, timestamps=True, beams=beams)[
        "hypotheses"
    ]
    texts = [segment["text"].strip() for segment in found["segments"]]
    assert texts == ["HELLO YOU", "AB" + " WORD" * 50, "WORD" + " WORD" * 9]
    np.testing.assert_allclose(times_of(found), [[1, 1.2], [2, 8.02], [8.04, 9.02]], atol=0.01)


def test_a_clip_shorter_than_a_frame_is_named(tmp_path):
    with pytest.raises(WeftError, match=r"a\.wav: the model cannot take 0\.01 s of audio"):
        transcribe(speller(tmp_path), "--audio", write_wav(tmp_path / "a.wav", np.zeros(160)))


def test_an_audio_model_that_gives_no_text_is_named(tmp_path):
    (speller(tmp_path) / "config.json").write_text('{"architectures": ["Wav2Vec2Model"]}')
    with pytest.raises(WeftError, match="a Wav2Vec2Model gives no text"):
        transcribe(tmp_path, "--audio", spell(tmp_path / "a.wav", "A"))


def test_an_export_may_have_any_name_and_an_onnx_subfolder(tmp_path):
    folder = tmp_path / "wav2vec2, final ; ü"
    (folder / "onnx").mkdir(parents=True)
    (speller(folder) / "model.onnx").rename(folder / "onnx/model.onnx")
    found = transcribe(folder, "--audio", spell(tmp_path / "a, b.wav", "A|B"))
    assert found["hypotheses"][0]["text"] == "A B"
