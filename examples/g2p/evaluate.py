"""Measures accuracy on the held-out words through `weft decode`, and prints it as a table."""

import argparse
import subprocess
from pathlib import Path

import lexicon
from lexicon import Lexicon, Pronunciation

FOLDER = Path(__file__).parent

# A name, the beams, and the members' weights.
SEARCHES = [
    *(
        (f"member {number}, {name}", beams, weights)
        for number, weights in enumerate(["1,0,0", "0,1,0", "0,0,1"], 1)
        for name, beams in [("greedy", 1), ("5 beams", 5)]
    ),
    ("ensemble, greedy", 1, "1,1,1"),
    ("ensemble, 5 beams", 5, "1,1,1"),
]


def edit_distance(a: Pronunciation, b: Pronunciation) -> int:
    row = list(range(len(b) + 1))
    for i, phoneme in enumerate(a, 1):
        above, row = row, [i]
        for j, other in enumerate(b):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (phoneme != other)))
    return row[-1]


def accuracy(guesses: list[Pronunciation], truth: Lexicon) -> tuple[float, float]:
    """By word and by phoneme, each guess against the nearest of its word's pronunciations."""
    nearest = [
        min((edit_distance(guess, known), len(known)) for known in pronunciations)
        for guess, pronunciations in zip(guesses, truth.values(), strict=True)
    ]
    right = sum(edits == 0 for edits, _ in nearest)
    errors = sum(edits for edits, _ in nearest)
    return right / len(nearest), 1 - errors / sum(length for _, length in nearest)


def pronounce(program: str, words: list[str], beams: int, weights: str) -> list[Pronunciation]:
    flags = ["--beams", str(beams), "--set", f"ensemble_weights={weights}"]
    output = subprocess.check_output(
        [program, "decode", str(FOLDER), *flags], input="\n".join(words), text=True
    )
    return [tuple(line.split()) for line in output.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft", nargs="?", default="weft", help="the program to run")
    program = parser.parse_args().weft
    held_out = lexicon.load()[1]
    print(f"{len(held_out)} held-out words\n")
    print("| Search | Words right | Phoneme accuracy |\n|---|---|---|")
    for name, beams, weights in SEARCHES:
        words, phonemes = accuracy(pronounce(program, list(held_out), beams, weights), held_out)
        print(f"| {name} | {words:.2%} | {phonemes:.2%} |", flush=True)


if __name__ == "__main__":
    main()
