"""Einsum and Det against numpy."""

import numpy as np
import pytest

from support.cases import each_configuration
from support.nodes import Nodes, assert_refused


def random_einsum(nodes, dtype):
    """With diagonals, lone sums, broadcasts, ellipses and implied outputs among them."""
    sizes = {letter: nodes.pick([1, 2, 2, 3, 3, 5, 9]) for letter in "abcDE"}
    sizes["a"] = nodes.pick([0, 7, 7, 7, 7, 33])
    batch = nodes.sizes(nodes.pick([0, 0, 1, 2]), 1, 3)
    terms, operands = [], []
    for _ in range(nodes.pick([1, 2, 2, 2, 3])):
        letters = [nodes.pick(list(sizes)) for _ in range(nodes.pick([0, 1, 2, 3, 3]))]
        shape = [sizes[letter] for letter in letters]
        if batch:
            at = nodes.pick(range(len(letters) + 1))
            letters.insert(at, "...")
            shape[at:at] = nodes.broadcastable(batch)
        terms.append("".join(letters))
        operands.append(nodes.integers(shape, dtype, -2, 2))
    equation = ", ".join(terms)
    if nodes.random.random() < 0.8:
        kept = [letter for letter in sizes if letter in equation and nodes.random.random() < 0.6]
        equation += " -> " + "".join(nodes.random.permutation(kept + ["..."] * bool(batch)))
    nodes.add("Einsum", operands, np.einsum(equation, *operands), equation=equation)


@each_configuration
def test_random_equations(flags):
    nodes = Nodes("einsum")
    for _ in range(150):
        random_einsum(nodes, nodes.pick([np.float32, np.float32, np.float64, np.int64, np.int32]))
    nodes.check(*flags)


def test_attention_scores_on_threads():
    nodes = Nodes("scores")
    q, k = (nodes.integers([2, 70, 4, 32], np.float32) for _ in range(2))
    nodes.add("Einsum", [q, k], np.einsum("bqhd,bkhd->bhqk", q, k), equation="bqhd,bkhd->bhqk")
    nodes.check("--set", "threads=2")


@pytest.mark.parametrize(
    ("message", "equation"),
    [
        ("not one for 2 inputs", "ij"),
        ("not one for 2 inputs", "ij,jk,kl"),
        ("not one for 2 inputs", "ij,jk->ii"),
        ("not one for 2 inputs", "ij,jk->z"),
        ("not one for 2 inputs", "i..,jk"),
        ("not one for 2 inputs", "...i...,jk"),
        ("its term has 3 letters", "ijk,jk"),
        ("has the size 3", "ij,jk"),
    ],
)
def test_a_wrong_equation_is_refused(message, equation):
    assert_refused(message, "Einsum", [np.zeros((2, 3), np.float32)] * 2, equation=equation)


def test_determinants():
    nodes = Nodes("det")
    for shape in ((1, 1), (4, 4), (3, 2, 9, 9), (2, 0, 0), (0, 3, 3)):
        x = nodes.normal(*shape)
        nodes.add("Det", [x], np.linalg.det(x.astype(float)).astype(np.float32), 1e-6)
    nodes.add("Det", [np.float64([[0, 1], [1, 0]])], np.float64(-1))
    nodes.add("Det", [np.float64([[0, 1], [0, 2]])], np.float64(0))
    nodes.check()
    assert_refused("must hold square matrices", "Det", [np.zeros((2, 3), np.float32)])
