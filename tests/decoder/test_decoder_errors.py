"""Roles that do not fit the models, and models that misbehave, each give one clear error."""

import numpy as np
import pytest

from support.cli import weft
from support.toy_decoder import Toy, save_ensemble, save_graph


def assert_refused(folder, message, *settings, flags=()):
    result = weft("decode", folder, "1 2", *flags, *(f"--set={each}" for each in settings))
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("\n") == 1
    assert message in result.stderr


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("step_inputs=tokens, memory", "found 2 roles, but the model has 4: tokens, memory, old0"),
        ("step_inputs=tokens, memory*9, state*", "found at least 10 roles, but the model has 4"),
        ("step_inputs=token, memory, state*", 'unknown role "token"; the roles are'),
        ("step_inputs=tokens memory, state*", 'expected a comma before "memory, state*"'),
        ("step_inputs=tokens, memory*, state*", 'only one role can have "*" without a count'),
        ("step_inputs=tokens, memory@x, state*", '"memory@" needs an axis'),
        ("step_inputs=tokens, state*99999999999999999999999", "is repeated over"),
        ("step_inputs=tokens, state* | tokens | tokens", "found 3 lists"),
        ("step_inputs=memory, tokens, state*", '"memory" is float32, but the role tokens takes'),
        ("step_inputs=tokens, logits, state*", "the role logits, which does not belong here"),
        ("step_inputs=tokens, unused, state*", '"memory" has no default'),
        ("step_inputs=tokens, state*", "1 of encoder_outputs have the role memory, but 0 of"),
        ("step_inputs=source, memory, state*", "step_inputs lacks the role tokens"),
        ("step_inputs=tokens, memory, state@2*", 'input "old0" (state): axis 2 has size 6, not 1'),
        ("step_inputs=tokens, memory@5, state*", "the row axis is 5, but the rank is 3"),
        ("step_outputs=logits, attention, state@1*", "belongs in step_inputs"),
        ("step_outputs=logits, logits, state*", "the role logits 2 times"),
        ("step_outputs=scores, attention, state*", "needs either logits, or all of"),
        ("step_outputs=logits, attention, unused*", "have the role state, but 0 of step_outputs"),
        ("encoder_inputs=length", "encoder_inputs lacks the role source"),
        ("encoder=only.onnx", "model lists 2 files and encoder 1"),
        ("ensemble_weights=1,2,3", "3 numbers for 2 step models"),
        ("ensemble_weights=0,0", "all zero"),
        ("source_vocabulary=missing.txt", "missing.txt: No such file"),
    ],
)
def test_description_that_does_not_fit(tmp_path, setting, message):
    assert_refused(save_ensemble(tmp_path, Toy(1, layers=2), Toy(2, layers=2)), message, setting)


def test_members_with_different_vocabularies(tmp_path):
    assert_refused(save_ensemble(tmp_path, Toy(1), Toy(2, words=9)), "9 columns, but those of")


def test_members_with_different_shortlists(tmp_path):
    toys = Toy(1, shortlist=(0, 1, 2)), Toy(2, shortlist=(0, 2, 1))
    assert_refused(save_ensemble(tmp_path, *toys), "step1.onnx: the shortlist differs")


def test_end_token_that_cannot_be_generated(tmp_path):
    message = "end_id is 12, but the logits have only 12 columns"
    assert_refused(save_ensemble(tmp_path, Toy(1)), message, "end_id=12", "start_id=0")


def test_more_results_than_beams(tmp_path):
    assert_refused(save_ensemble(tmp_path, Toy(1)), "n_best is 3", "beams=2", "n_best=3")


def test_attention_from_a_model_without_it(tmp_path):
    folder = save_ensemble(tmp_path, Toy(1))
    roles = "step_outputs=logits, unused, state"
    assert_refused(folder, "step_outputs has no such role", roles, flags=["--attention"])


def test_output_beyond_the_vocabulary(tmp_path):
    (tmp_path / "short.txt").write_text("end\n")
    settings = f"target_vocabulary={tmp_path}/short.txt", "n_best=5"
    assert_refused(save_ensemble(tmp_path, Toy(1)), "short.txt, which has 1 tokens", *settings)


def save_constant_step(folder, **outputs):
    """A step that always gives `outputs`, each in the role that it is named after."""
    save_graph(folder / "encoder.onnx", "e (int64[S] ids) => (int64[S] x) { x = Identity(ids) }")
    arrays = {role: np.array(value) for role, value in outputs.items()}
    arrays = {r: a.astype(np.float32) if a.dtype.kind == "f" else a for r, a in arrays.items()}
    types = {"f": "float", "i": "int64"}
    ports = ", ".join(f"{types[array.dtype.kind]}[] {role}" for role, array in arrays.items())
    nodes = "\n".join(f"{role} = Identity(stored_{role})" for role in arrays)
    save_graph(
        folder / "step.onnx",
        f"step (int64[N] last, float[N] sums) => ({ports}) {{ {nodes} }}",
        **{f"stored_{role}": array for role, array in arrays.items()},
    )
    (folder / "weft.ini").write_text(
        "[decoder constant]\nencoder = encoder.onnx\nmodel = step.onnx\nend_id = 0\n"
        "encoder_outputs = unused\nstep_inputs = tokens, scores\n"
        f"step_outputs = {', '.join(outputs)}\n"
    )


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({"logits": [[0.0, np.nan]]}, "row 0 of the logits holds NaN"),
        ({"logits": [[np.inf, 1.0]]}, "row 0 of the logits holds NaN or +infinity"),
        ({"logits": [[-np.inf, -np.inf]]}, "no hypothesis ended"),
        ({"logits": [[0.0, 1.0, 2.0]]}, "one row for each of 2 hypotheses"),
        ({"logits": [[]]}, "the logits are 0 of float32"),
        ({"tokens": [1, 2], "scores": [0.0, 0.0], "parents": [0, 1]}, "parents[1] is 1, but"),
        ({"tokens": [1], "scores": [0.0], "parents": [-1]}, "parents[0] is -1"),
        ({"tokens": [1], "scores": [np.nan], "parents": [0]}, "scores[0] is NaN"),
        ({"tokens": [1, 2], "scores": [0.0], "parents": [0, 0]}, "found 2 tokens, 1 scores"),
    ],
)
def test_step_that_misbehaves(tmp_path, outputs, message):
    save_constant_step(tmp_path, **outputs)
    assert_refused(tmp_path, message)


@pytest.mark.parametrize(
    ("flag", "what"),
    [
        ("--set=top_k=3", "sample"),
        ("--set=suppress_ids=1", "suppress_ids"),
        ("--prefix=1", "prefix"),
    ],
)
def test_step_that_selects_has_no_logits_to_change(tmp_path, flag, what):
    save_constant_step(tmp_path, tokens=[0], scores=[0.0], parents=[0])
    assert_refused(tmp_path, f"{what} needs a step model that returns logits", flags=[flag])


@pytest.mark.parametrize(
    ("port", "node", "kind"),
    [
        ("seq(int64[S]) x", "SequenceConstruct(ids)", "a sequence"),
        ("optional(int64[S]) x", "Optional(ids)", "optional"),
        ("string x", 'Constant<value_string = "a">()', "a tensor of strings"),
        ("x", "SequenceConstruct(ids)", "a sequence"),
        ("x", "Optional<type = int64[1]>()", "optional"),
        ("x", 'Constant<value_string = "a">()', "a tensor of strings"),
    ],
)
def test_port_that_is_no_tensor_of_numbers(tmp_path, port, node, kind):
    save_constant_step(tmp_path, logits=[[1.0, 0.0]])
    save_graph(tmp_path / "encoder.onnx", f"e (int64[S] ids) => ({port}) {{ x = {node} }}")
    assert_refused(tmp_path, f'encoder_outputs: "x" is {kind}, but')
