"""Exports the trained members, and writes the vocabularies beside them."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import torch

import lexicon
from network import Member

FOLDER = Path(__file__).parent


def export_member(member: Member, number: int) -> None:
    letters = torch.zeros(1, 5, dtype=torch.int64)
    torch.onnx.export(
        member.encoder,
        (letters,),
        FOLDER / f"encoder{number}.onnx",
        input_names=["letters"],
        output_names=["memory", "hidden", "cell"],
        dynamic_axes={"letters": {1: "length"}, "memory": {1: "length"}},
        opset_version=17,
        dynamo=False,
    )
    # The memory keeps its one row, which the products broadcast to all hypotheses.
    torch.onnx.export(
        member.decoder,
        (torch.zeros(1, 1, dtype=torch.int64), *member.encoder(letters)),
        FOLDER / f"step{number}.onnx",
        input_names=["phonemes", "memory", "hidden", "cell"],
        output_names=["logits", "attention", "next_hidden", "next_cell"],
        dynamic_axes={
            "memory": {1: "length"},
            "attention": {0: "rows", 2: "length"},
            **{name: {0: "rows"} for name in ("phonemes", "logits")},
            **{name: {1: "rows"} for name in ("hidden", "cell", "next_hidden", "next_cell")},
        },
        opset_version=17,
        dynamo=False,
    )


def export(checkpoints: Sequence[Path]) -> None:
    for number, checkpoint in enumerate(checkpoints, 1):
        member = Member(len(lexicon.LETTERS), len(lexicon.PHONEMES))
        member.load_state_dict(torch.load(checkpoint))
        export_member(member.eval(), number)
    (FOLDER / "letters.txt").write_text("\n".join(lexicon.LETTERS) + "\n")
    (FOLDER / "phonemes.txt").write_text("\n".join(lexicon.PHONEMES) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoints", type=Path, nargs="+")
    export(parser.parse_args().checkpoints)
