"""State, logits and sequences stay on the device, and what steers a run stays on the host."""

import json

import numpy as np
import onnx
import pytest

import weft
from support import cli, stand_in
from support import tiny_models as tiny
from support.audio import melody
from support.cli import SOURCE_DIR
from support.editing import converted_folder
from support.generation import assert_same as assert_same_hypotheses
from support.graphs import floats, parse, peer_outputs, placed_nodes

FIXTURES = SOURCE_DIR / "tests/fixtures"
ANSWERS = json.loads((tiny.FIXTURES / "answers.json").read_text())
EXPORTS = [
    ("gpt2", "torchscript", "merged"),
    ("gpt2", "torchscript", "no-cache"),
    ("gpt2", "dynamo", "cache-only"),
    ("llama", "torchscript", "cache-only"),
    ("llama", "dynamo", "cache-only"),
    ("t5", "torchscript", "merged"),
    ("t5", "torchscript", "no-cache"),
    ("t5", "dynamo", "split"),
    ("bart", "torchscript", "merged"),
    ("bart", "dynamo", "split"),
]
each_list = pytest.mark.parametrize("providers", ["cuda", "cuda,cpu-blas"])


def downloads(model, providers="cuda"):
    nodes = placed_nodes(model, "--providers", providers)
    assert all(node["provider"] for node in nodes)
    assert any(node["provider"] == "cuda" and node["op"] != "Copy" for node in nodes)
    return [n["inputs"][0] for n in nodes if n["op"] == "Copy" and "@host" in n["outputs"][0]]


# ---- Placement ----


@each_list
def test_a_blstm_makes_no_round_trip(providers):
    assert downloads(onnx.load(FIXTURES / "blstm/model.onnx"), providers) == []


@each_list
@pytest.mark.parametrize("export", [*EXPORTS, ("whisper", "torchscript", "merged")], ids="-".join)
def test_a_decoder_step_makes_no_round_trip(export, providers):
    for path in tiny.folder(*export).glob("*.onnx"):
        assert downloads(onnx.load(path), providers) == [], path.name


@pytest.mark.parametrize("variant", ["full", "shortlist"])
def test_an_ensembles_step_makes_no_round_trip(variant):
    assert downloads(onnx.load(FIXTURES / "ensemble" / variant / "step.onnx")) == []


def check_against_peer(model, **feeds):
    session = weft.InferenceSession(model.SerializeToString(), providers=["cuda"])
    for found, wanted in zip(session.run(None, feeds), peer_outputs(model, feeds), strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-6, strict=True)


def test_a_loop_counts_on_the_host_and_collects_on_the_device():
    model = parse(
        """(float[2, 3] x, int32[n] lengths) => (float[2, t, 3] y, float[2, 3] first) {
            longest = ReduceMax<keepdims = 0>(lengths)
            none = SequenceEmpty()
            start = Less(zero, longest)
            count, last, all = Loop(, start, zero, x, none) <body = body
                (int64 i, bool go, int32 at, float[2, 3] h, seq(float[2, 3]) frames)
                => (bool on, int32 up, float[2, 3] next, seq(float[2, 3]) more) {
                    up = Add(at, one)
                    on = Less(up, longest)
                    next = If(go) <then_branch = a () => (float[2, 3] s) { s = Add(h, x) },
                                   else_branch = b () => (float[2, 3] t) { t = Neg(h) }>
                    more = SequenceInsert(frames, next)
                }>
            y = ConcatFromSequence<axis = 1, new_axis = 1>(all)
            first = SequenceAt(all, zero)
        }""",
        zero=np.int32(0),
        one=np.int32(1),
    )
    assert downloads(model) == []
    check_against_peer(model, x=floats(2, 3), lengths=np.int32([2, 5]))


def test_a_sequence_may_have_items_in_both_memories():
    model = parse(
        """(float[4, 2] x, int64 at) => (float[5, 2] y, float[1, 2] item, seq(float[1, 2]) all) {
            doubled = Add(x, x)
            rows = SplitToSequence(doubled)
            all = SequenceInsert(rows, constant, at)
            y = ConcatFromSequence<axis = 0>(all)
            item = SequenceAt(all, one)
        }""",
        constant=floats(1, 2),
        one=np.int64(1),
    )
    for at in range(3):
        check_against_peer(model, x=floats(4, 2), at=np.array(at))


def test_a_shape_that_follows_from_data_is_fetched(tmp_path):
    model = parse(
        """(float[n] x) => (float[m] y) {
            best = ArgMax(x)
            y = Slice(x, zero, best)
        }""",
        zero=np.int64([0]),
    )
    assert downloads(model) == ["best"]
    onnx.save(model, tmp_path / "model.onnx")
    shown = cli.weft("inspect", tmp_path / "model.onnx", "--placement", "--providers=cuda").stdout
    assert 'weft::Copy "best@host" on core\n' in shown
    check_against_peer(model, x=np.float32([1, 2, 9, 3]))


# ---- Decoding ----


def open_decoder(family, exporter="torchscript", layout=None, **keys):
    folder = tiny.folder(family, exporter, layout)
    return weft.Decoder(folder, providers=["cuda"], max_new_tokens=12, **keys)


def as_dicts(hypotheses):
    return [{"tokens": each.tokens, "score": each.score, "text": each.text} for each in hypotheses]


@pytest.mark.parametrize("export", EXPORTS, ids="-".join)
def test_beams_in_a_padded_batch_are_those_of_transformers(export):
    answers = ANSWERS[export[0]]
    decoder = open_decoder(*export, beams=3, n_best=3, end_id=answers["end_ids"])
    for found, wanted in zip(decoder.decode(ANSWERS["texts"]), answers["beams"], strict=True):
        assert_same_hypotheses(as_dicts(found), wanted)


def test_a_shortlist_and_an_ensemble():
    decoder = open_decoder("t5", beams=3, n_best=3)
    found = decoder.decode(ANSWERS["texts"][0], shortlist=ANSWERS["shortlist"])
    assert_same_hypotheses(as_dicts(found), ANSWERS["t5"]["shortlist"][0])

    members = [str(tiny.folder("gpt2")), str(tiny.folder("llama", "dynamo"))]
    keys = {"model": members, "ensemble_weights": [3, 1], "end_id": ANSWERS["gpt2"]["end_ids"]}
    found = open_decoder("gpt2", beams=3, n_best=3, **keys).decode(ANSWERS["texts"][0])
    assert_same_hypotheses(as_dicts(found), ANSWERS["ensemble"][0])


def test_whisper_gives_the_tokens_of_transformers():
    decoder = open_decoder("whisper", beams=3, language="en")
    found = decoder.decode(audio=melody(0.8, 0).astype(np.float32), sample_rate=16000)
    assert [each.tokens for each in found] == [each["tokens"] for each in ANSWERS["whisper"]]


def cost_of_a_step(decoder, source):
    """What a further step adds to each count."""
    runs = []
    for steps in 4, 4, 10:
        with stand_in.counting() as run:
            decoder.decode(source, min_new_tokens=steps, max_new_tokens=steps)
        runs.append(run)
    return {name: (getattr(runs[2], name) - getattr(runs[1], name)) / 6 for name, _ in run._fields_}


@pytest.mark.stand_in
@pytest.mark.parametrize("export", [e for e in EXPORTS if e[2] != "no-cache"], ids="-".join)
def test_only_candidates_cross_to_the_host_at_a_step(export):
    beams, candidates = 3, 6
    step = cost_of_a_step(open_decoder(*export, beams=beams), ANSWERS["texts"][0])
    # A score and two numbers for each candidate, and two sums for each beam.
    assert 0 < step["bytes_to_host"] <= candidates * (4 + 16) + beams * 8
    assert step["synchronizations"] <= 3  # after the reordering, the model and the selection
    assert step["copies_within"] <= 4 * beams


@pytest.mark.stand_in
def test_logits_of_half_precision_stay_on_the_device_too(tmp_path):
    folder = converted_folder(tiny.folder("gpt2", layout="merged"), tmp_path / "half", "f16")
    answers, text = ANSWERS["gpt2"], ANSWERS["texts"][0]
    decoder = weft.Decoder(folder, providers=["cuda"], beams=3, end_id=answers["end_ids"])
    [best] = decoder.decode(text, max_new_tokens=12)
    assert best.tokens == answers["beams"][0][0]["tokens"]
    assert best.score == pytest.approx(answers["beams"][0][0]["score"], rel=2**-9)
    assert cost_of_a_step(decoder, text)["bytes_to_host"] < tiny.VOCABULARY
