"""A step model with a state and no encoder, alone and fused with another."""

import numpy as np
import pytest

from support.decoding import assert_close, decode
from support.toy_decoder import END, WIDTH, Toy, log_softmax, save_ensemble, save_graph

WEIGHTS = Toy(7).weights
ROLES = "tokens, segments, state@1"


def save_language_model(path):
    save_graph(
        path,
        f"""step (int64[N] tokens, int32[N] kinds, float[1, N, {WIDTH}] "old state")
            => (float[N, 12] logits, float[1, N, {WIDTH}] "new state") {{
            offsets = Cast<to = 7>(kinds)
            ids = Add(tokens, offsets)
            embedded = Gather(embed, ids)
            mixed = MatMul("old state", mix)
            sum = Add(embedded, mixed)
            "new state" = Tanh(sum)
            all = MatMul("new state", out)
            logits = ReduceMax<axes = [0], keepdims = 0>(all)
        }}""",
        **WEIGHTS,
    )
    return path


def predict(tokens):
    state = np.zeros(WIDTH)
    for token in tokens:
        state = np.tanh(WEIGHTS["embed"][token] + state @ WEIGHTS["mix"])
    return log_softmax(state @ WEIGHTS["out"])


def total(predictor, before, tokens):
    return sum(predictor([*before, *tokens[:i]])[token] for i, token in enumerate(tokens))


@pytest.mark.parametrize("prompt", [[3], [5, 1, 9, 9]])
def test_a_prompt_is_taken_a_token_at_a_time(tmp_path, prompt):
    save_language_model(tmp_path / "words.onnx")
    (tmp_path / "weft.ini").write_text(
        f"[decoder words]\nmodel = words.onnx\nstep_inputs = {ROLES}\nend_id = {END}\n"
    )
    (found,) = decode(tmp_path, [prompt], "--n-best=5", "--max-new-tokens=6")
    assert max(len(each["tokens"]) for each in found) > 2
    for each in found:
        assert_close(each["score"], total(predict, prompt, each["tokens"]))


def test_its_role_lists_follow_those_of_the_other_members(tmp_path):
    toy, source = Toy(1), [1, 4, 2]
    settings = [
        f"language_model={save_language_model(tmp_path / 'words.onnx')}",
        f"step_inputs=tokens, memory, state | {ROLES}",
        "step_outputs=logits, attention, state | logits, state",
    ]
    flags = ["--n-best=5", *(f"--set={each}" for each in settings)]
    (found,) = decode(save_ensemble(tmp_path, toy), [source], *flags)
    assert max(len(each["tokens"]) for each in found) > 2
    for each in found:
        own = total(lambda prefix: toy.predict(source, prefix)[0], [END], each["tokens"])
        assert_close(each["score"], own + 0.3 * total(predict, [END], each["tokens"]))
