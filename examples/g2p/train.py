"""Trains the three members side by side on the CPU, then exports them into this folder."""

import argparse
import multiprocessing
import random
from collections import defaultdict
from pathlib import Path

import torch
from torch import Tensor, nn

import lexicon
from export import export
from network import Member

SEEDS = (1, 2, 3)
EPOCHS = 10
BATCH = 256
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.05
MOMENTUM = 0.9
PADDING = -100

Example = tuple[list[int], list[int]]


def examples() -> list[Example]:
    """Letter and phoneme ids, each closed by the end token."""
    return [
        (
            [lexicon.LETTERS.index(letter) for letter in (*word, lexicon.END)],
            [lexicon.PHONEMES.index(phoneme) for phoneme in (*pronunciation, lexicon.END)],
        )
        for word, pronunciations in lexicon.load()[0].items()
        for pronunciation in pronunciations
    ]


def batches(data: list[Example], chance: random.Random) -> list[list[Example]]:
    """One epoch. A batch's words are equally long, so the encoder needs no padding or mask."""
    by_length = defaultdict(list)
    for example in sorted(data, key=lambda example: len(example[1]) + 3 * chance.random()):
        by_length[len(example[0])].append(example)
    epoch = [
        bucket[start : start + BATCH]
        for bucket in by_length.values()
        for start in range(0, len(bucket), BATCH)
    ]
    chance.shuffle(epoch)
    return epoch


def batch_loss(member: Member, batch: list[Example]) -> Tensor:
    letters = torch.tensor([source for source, _ in batch])
    steps = max(len(target) for _, target in batch)
    targets = torch.tensor([target + [PADDING] * (steps - len(target)) for _, target in batch])
    # The end token has id 0, and also starts the sequence.
    previous = nn.functional.pad(targets[:, :-1].clamp(min=0), (1, 0))
    logits = member(letters, previous)
    loss = nn.functional.cross_entropy(
        logits.flatten(0, 1), targets.flatten(), ignore_index=PADDING, reduction="sum"
    )
    return loss / BATCH


def orthogonalise(matrix: Tensor) -> Tensor:
    """Brings the singular values near 1 by the Newton-Schulz iteration of the Muon optimiser."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    matrix = matrix / (torch.linalg.norm(matrix) + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


class Optimiser:
    """Muon for the inner matrices and Adam for the rest.

    PyTorch's own Muon computes in bfloat16, which most processors lack.
    """

    def __init__(self, member: Member) -> None:
        self.velocities: list[tuple[Tensor, Tensor]] = []
        others = []
        for name, weight in member.named_parameters():
            if weight.dim() == 2 and "embed" not in name and "project" not in name:
                self.velocities.append((weight, torch.zeros_like(weight)))
            else:
                others.append(weight)
        self.adam = torch.optim.Adam(others, betas=(MOMENTUM, 0.98))

    def step(self, rate: float) -> None:
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        for weight, velocity in self.velocities:
            assert weight.grad is not None
            velocity.mul_(MOMENTUM).add_(weight.grad)
            update = orthogonalise(weight.grad + MOMENTUM * velocity)
            weight.data.mul_(1 - rate * WEIGHT_DECAY)
            weight.data.sub_(update, alpha=0.2 * rate * max(weight.shape) ** 0.5)


def train(seed: int, checkpoint: Path) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    chance = random.Random(seed)
    data = examples()
    member = Member(len(lexicon.LETTERS), len(lexicon.PHONEMES))
    optimiser = Optimiser(member)
    for epoch in range(EPOCHS):
        total = 0.0
        work = batches(data, chance)
        for index, batch in enumerate(work):
            progress = (epoch + (index + 0.5) / len(work)) / EPOCHS
            loss = batch_loss(member, batch)
            member.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(member.parameters(), 5.0)
            optimiser.step(LEARNING_RATE * min(progress / 0.01, 1 - progress))
            total += loss.item() * BATCH
        print(f"seed {seed}, epoch {epoch + 1}: loss {total / len(data):.3f} a word", flush=True)
    torch.save(member.state_dict(), checkpoint)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoints", type=Path, default=Path.home() / ".cache/weft/g2p")
    folder = parser.parse_args().checkpoints
    folder.mkdir(parents=True, exist_ok=True)
    checkpoints = [folder / f"member{seed}.pt" for seed in SEEDS]
    with multiprocessing.get_context("spawn").Pool(len(SEEDS)) as pool:
        pool.starmap(train, zip(SEEDS, checkpoints, strict=True))
    export(checkpoints)


if __name__ == "__main__":
    main()
