"""Exports a translation ensemble into a folder, with what PyTorch computes for it."""

import copy
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from support.translate_models import BEAMS, END, MEMBERS, STATES, Encoder, Member, Step, WholeSearch

SOURCE_LENGTHS = (7, 1, 4, 12)
STEPS = 12
STORED_STEPS = 3
OPTIONS = {"opset_version": 17, "dynamo": False}
SOURCE_NAMES = ["src_tokens", "src_lengths"]
SOURCE_OPTIONS = OPTIONS | {
    "input_names": SOURCE_NAMES,
    "dynamic_axes": {"src_tokens": {0: "length"}},
}


def as_source(ids: Tensor) -> tuple[Tensor, Tensor]:
    return ids.reshape(-1, 1), torch.tensor([len(ids)], dtype=torch.int32)


def run_steps(
    encoder: Encoder, step: Step, ids: Tensor
) -> list[tuple[tuple[Tensor, ...], tuple[Tensor, ...]]]:
    """The inputs and outputs of each step, in eager PyTorch."""
    encoded = encoder(*as_source(ids))
    inputs = (torch.tensor([END]), torch.zeros(1), torch.tensor([0]), *encoded)
    tiled = [memory.repeat(1, BEAMS, 1) for memory in encoded[:MEMBERS]]
    fixed = (*tiled, *encoded[MEMBERS : step.fixed_count])
    calls = []
    for timestep in range(1, STEPS + 1):
        outputs = step(*inputs)
        calls.append((inputs, outputs))
        inputs = (*outputs[:2], torch.tensor([timestep]), *fixed, *outputs[-MEMBERS * STATES :])
    return calls


def export_step(step: Step, inputs: tuple[Tensor, ...], path: Path) -> None:
    names = [f"in{position}" for position in range(len(inputs))]
    axes = {name: {0: f"{name}_rows"} for name in names if name != "in2"}
    axes |= {name: {0: "length", 1: "rows"} for name in names[3 : 3 + MEMBERS]}
    torch.onnx.export(step, inputs, path, input_names=names, dynamic_axes=axes, **OPTIONS)
    # A context has rank 1 at the first step and 2 after it, so no shape describes it.
    model = onnx.load(path)
    for value in model.graph.input[3 + step.fixed_count + STATES - 1 :: STATES]:
        value.type.tensor_type.ClearField("shape")
    onnx.save(model, path)


def export_models(folder: Path, encoder: Encoder, step: Step, ids: Tensor) -> None:
    torch.onnx.export(encoder, as_source(ids), folder / "encoder.onnx", **SOURCE_OPTIONS)
    export_step(step, run_steps(encoder, step, ids)[1][0], folder / "step.onnx")


def export_search(folder: Path, encoder: Encoder, step: Step, ids: Tensor) -> None:
    source = as_source(ids)
    torch.onnx.export(
        torch.jit.script(WholeSearch(encoder, step, source)),
        (*source, torch.tensor(STEPS)),
        folder / "search.onnx",
        **SOURCE_OPTIONS | {"input_names": [*SOURCE_NAMES, "steps"]},
    )


def write_config(folder: Path, has_shortlist: bool, passes_through: bool) -> None:
    shortlist = "shortlist, " if has_shortlist else ""
    fixed = f"memory*{MEMBERS}, {shortlist}"
    (folder / "weft.ini").write_text(
        "[decoder translate]\n"
        "encoder = encoder.onnx\n"
        "model = step.onnx\n"
        "encoder_inputs = source@1, length\n"
        f"encoder_outputs = {fixed}state*\n"
        f"step_inputs = tokens, scores, timestep, memory@1*{MEMBERS}, {shortlist}state*\n"
        f"step_outputs = tokens, scores, parents, attention, {fixed * passes_through}state*\n"
        f"end_id = {END}\n"
        f"max_new_tokens = {STEPS}\n"
    )


def expected_arrays(encoder: Encoder, step: Step, sources: list[Tensor]) -> dict[str, Tensor]:
    """Named GROUP/POSITION: all sources and their searches, and the first one's calls in full.

    They are computed in float64. PyTorch's float32 sums depend on the processor, and their own
    error would take up much of the tolerance.
    """
    encoder, step = (module.double() for module in copy.deepcopy((encoder, step)))
    groups = {"sources": sources, "encoder": encoder(*as_source(sources[0]))}
    for number, ids in enumerate(sources):
        calls = run_steps(encoder, step, ids)
        groups[f"search{number}"] = [
            torch.stack([outputs[position] for _, outputs in calls]) for position in range(4)
        ]
        if number == 0:
            for timestep, (inputs, outputs) in enumerate(calls[:STORED_STEPS]):
                groups |= {f"inputs{timestep}": inputs, f"outputs{timestep}": outputs}
    return {
        f"{group}/{position}": (tensor.float() if tensor.is_floating_point() else tensor).detach()
        for group, tensors in groups.items()
        for position, tensor in enumerate(tensors)
    }


def make_ensemble(
    words: int, width: int, has_shortlist: bool, passes_through: bool
) -> tuple[Encoder, Step]:
    torch.manual_seed(2 * has_shortlist + passes_through)
    members = nn.ModuleList(Member(words, width) for _ in range(MEMBERS))
    encoder = Encoder(members, words, has_shortlist).eval().requires_grad_(False)
    return encoder, Step(encoder, words, passes_through).eval()


def write_decoder(folder: Path, words: int, width: int) -> None:
    """Only what `weft decode` opens, for an ensemble with no shortlist."""
    encoder, step = make_ensemble(words, width, has_shortlist=False, passes_through=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        export_models(folder, encoder, step, torch.randint(words, SOURCE_LENGTHS[:1]))
    write_config(folder, has_shortlist=False, passes_through=False)


def write_case(
    folder: Path, words: int, width: int, has_shortlist: bool, passes_through: bool
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    encoder, step = make_ensemble(words, width, has_shortlist, passes_through)
    sources = [torch.randint(words, (length,)) for length in SOURCE_LENGTHS]
    np.savez_compressed(folder / "pytorch.npz", **expected_arrays(encoder, step, sources))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        export_models(folder, encoder, step, sources[0])
        export_search(folder, encoder, step, sources[0])
    write_config(folder, has_shortlist, passes_through)
