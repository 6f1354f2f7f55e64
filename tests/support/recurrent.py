"""RNN, GRU and LSTM: cases, and the specification's equations in float64, a row at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from support.cases import Case, Constant, any_form, array_of, run_cases

X, W, R, B, LENGTHS, INITIAL_H, INITIAL_C, PEEPHOLES = range(8)

# The operator and attributes of each set of equations.
CELLS: dict[str, tuple[str, dict[str, int]]] = {
    "RNN": ("RNN", {}),
    "GRU": ("GRU", {}),
    "linear-GRU": ("GRU", {"linear_before_reset": 1}),
    "LSTM": ("LSTM", {}),
}
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
USUAL_FUNCTIONS = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}

# Each function, and the defaults of the parameters that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., Any], tuple[float, ...]]] = {
    "Relu": (lambda x: np.maximum(x, 0), ()),
    "Tanh": (np.tanh, ()),
    "Sigmoid": (lambda x: 1 / (1 + np.exp(-x)), ()),
    "Affine": (lambda x, a, b: a * x + b, (1, 0)),
    "LeakyRelu": (lambda x, a: np.where(x >= 0, x, a * x), (0.01,)),
    "ThresholdedRelu": (lambda x, a: np.where(x >= a, x, 0), (1,)),
    "ScaledTanh": (lambda x, a, b: a * np.tanh(b * x), (1, 1)),
    "HardSigmoid": (lambda x, a, b: np.clip(a * x + b, 0, 1), (0.2, 0.5)),
    "Elu": (lambda x, a: np.where(x >= 0, x, a * np.expm1(x)), (1,)),
    "Softsign": (lambda x: x / (1 + abs(x)), ()),
    "Softplus": (lambda x: np.log1p(np.exp(x)), ()),
}


def gate_functions(case: Case, directions: int) -> Iterator[Callable[..., Any]]:
    given = [iter(case.attributes.get(f"activation_{name}", [])) for name in ("alpha", "beta")]
    for name in case.attributes.get("activations", USUAL_FUNCTIONS[case.op] * directions):
        function, defaults = FUNCTIONS[name]
        values = [next(source, default) for source, default in zip(given, defaults, strict=False)]
        stored = np.float32(values).tolist()  # as attributes are
        yield lambda x, function=function, stored=stored: function(x, *stored)


class Direction:
    """The parameters of one direction. Each operator's method takes and gives h and c."""

    def __init__(self, case: Case, arrays: Sequence[Any], index: int) -> None:
        self.attributes = case.attributes
        self.w, self.r = arrays[W][index], arrays[R][index]
        sums, hidden = self.r.shape
        b, p = arrays[B], arrays[PEEPHOLES]
        self.w_bias, self.r_bias = np.zeros((2, sums)) if b is None else np.split(b[index], 2)
        self.peepholes = np.zeros((3, hidden)) if p is None else np.split(p[index], 3)
        each = len(USUAL_FUNCTIONS[case.op])
        self.functions = list(gate_functions(case, len(arrays[W])))[each * index :]

    def gate(self, function: int, sums: Any) -> Any:
        limit = self.attributes.get("clip", np.inf)
        return self.functions[function](np.clip(sums, -limit, limit))

    def rnn(self, x: Any, h: Any, c: Any) -> tuple[Any, Any]:
        return self.gate(0, self.w @ x + self.w_bias + self.r @ h + self.r_bias), c

    def gru(self, x: Any, h: Any, c: Any) -> tuple[Any, Any]:
        x_update, x_reset, x_new = np.split(self.w @ x + self.w_bias, 3)
        h_update, h_reset, h_new = np.split(self.r @ h + self.r_bias, 3)
        update, reset = self.gate(0, x_update + h_update), self.gate(0, x_reset + h_reset)
        if self.attributes.get("linear_before_reset"):
            h_new = reset * h_new
        else:
            h_new = np.split(self.r @ (reset * h) + self.r_bias, 3)[2]
        return (1 - update) * self.gate(1, x_new + h_new) + update * h, c

    def lstm(self, x: Any, h: Any, c: Any) -> tuple[Any, Any]:
        i, o, f, g = np.split(self.w @ x + self.w_bias + self.r @ h + self.r_bias, 4)
        peep_i, peep_o, peep_f = self.peepholes
        i = self.gate(0, i + peep_i * c)
        f = 1 - i if self.attributes.get("input_forget") else self.gate(0, f + peep_f * c)
        c = f * c + i * self.gate(1, g)
        return self.gate(0, o + peep_o * c) * self.functions[2](c), c


def reference(case: Case) -> list[np.ndarray]:
    """The outputs that the case has."""
    arrays = [None if a is None else array_of(a).astype(np.float64) for a in case.inputs]
    arrays += [None] * (8 - len(arrays))
    batch_first = case.attributes.get("layout", 0)
    x, h, c = (arrays[index] for index in (X, INITIAL_H, INITIAL_C))
    if batch_first:
        x, h, c = (a if a is None else a.swapaxes(0, 1) for a in (x, h, c))
    (frames, batch, _), (directions, _, hidden) = x.shape, arrays[R].shape
    lengths = np.full(batch, frames) if arrays[LENGTHS] is None else arrays[LENGTHS].astype(int)
    h, c = (np.zeros((directions, batch, hidden)) if a is None else a for a in (h, c))
    y = np.zeros((frames, directions, batch, hidden))
    for d, row in np.ndindex(directions, batch):
        step = getattr(Direction(case, arrays, d), case.op.lower())
        times = range(lengths[row])
        for t in reversed(times) if d or case.attributes.get("direction") == "reverse" else times:
            h[d, row], c[d, row] = step(x[t, row], h[d, row], c[d, row])
            y[t, d, row] = h[d, row]
    if batch_first:
        y, h, c = y.transpose(2, 0, 1, 3), h.swapaxes(0, 1), c.swapaxes(0, 1)
    dtype = array_of(case.inputs[X]).dtype
    return [a.astype(dtype) for a, kept in zip((y, h, c), case.outputs, strict=False) if kept]


def layer(
    cell: str,
    random: np.random.Generator,
    lengths: Sequence[int],
    sizes: tuple[int, int] = (5, 20),
    dtype: Any = np.float32,
    frames: int | None = None,
    **attributes: Any,
) -> Case:
    """A case with every input and output, and NaN in the padding. `sizes`: features and units."""
    op, of_cell = CELLS[cell]
    features, hidden = sizes
    sums = GATES[op] * hidden
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    frames = max(lengths) if frames is None else frames

    def uniform(limit: float, *shape: int) -> np.ndarray:
        return random.uniform(-limit, limit, shape).astype(dtype)

    x = uniform(1, frames, len(lengths), features)
    x[np.arange(frames)[:, None] >= np.array(lengths)] = np.nan
    h, c = uniform(1, 2, directions, len(lengths), hidden)
    if attributes.get("layout"):
        x, h, c = (a.swapaxes(0, 1) for a in (x, h, c))
    w = Constant(uniform((features + 1) ** -0.5, directions, sums, features))
    r = Constant(uniform(hidden**-0.5, directions, sums, hidden))
    inputs = [x, w, r, uniform(0.5, directions, 2 * sums), np.array(lengths, np.int32), h]
    if op == "LSTM":
        inputs += [c, uniform(0.5, directions, 3 * hidden)]
    outputs = [True] * (3 if op == "LSTM" else 2)
    return Case(op, inputs, {"hidden_size": hidden, **of_cell, **attributes}, outputs)


def random_attributes(cell: str, random: np.random.Generator) -> dict[str, Any]:
    direction = str(random.choice(["forward", "reverse", "bidirectional"]))
    count = len(USUAL_FUNCTIONS[CELLS[cell][0]]) * (2 if direction == "bidirectional" else 1)
    bounded = ["Sigmoid", "Tanh", "HardSigmoid", "Softsign", "ScaledTanh"]
    choices = {"layout": 1, "clip": 0.5, "activations": random.choice(bounded, count).tolist()}
    if cell == "LSTM":
        choices["input_forget"] = 1
    chosen = {name: value for name, value in choices.items() if random.random() < 0.25}
    if "activations" in chosen and cell != "RNN":
        # A GRU's state grows without bound under a gate that goes below 0.
        each = len(USUAL_FUNCTIONS[CELLS[cell][0]])
        chosen["activations"][::each] = random.choice(
            ["Sigmoid", "HardSigmoid"], count // each
        ).tolist()
    return {"direction": direction, **chosen}


def random_layer(cell: str, random: np.random.Generator, dtype: Any = np.float32) -> Case:
    """Any attributes, any optional parts, and each input fed, strided or constant."""
    frames, batch = random.integers(1, 9, 2)
    is_ragged = random.random() < 0.7
    lengths = random.integers(0, frames + 1, batch) if is_ragged else [frames] * batch
    sizes = random.choice([1, 3, 8, 16, 21, 40, 70], 2).tolist()
    case = layer(cell, random, lengths, sizes, dtype, frames, **random_attributes(cell, random))
    for index, given in enumerate(case.inputs):
        optional = index >= B and (index != LENGTHS or not is_ragged)
        left_out = optional and random.random() < 0.4
        case.inputs[index] = (
            None if left_out else any_form(random, array_of(given), constant=index != X)
        )
    case.outputs = [random.random() < 0.6 for _ in case.outputs]
    case.outputs[random.integers(len(case.outputs))] = True
    return case


def row_alone(batch: Case, row: int) -> Case:
    inputs: list[Any] = list(batch.inputs)
    inputs[X] = inputs[X][: inputs[LENGTHS][row], [row]]
    inputs[LENGTHS] = None
    inputs[INITIAL_H:PEEPHOLES] = [state[:, [row]] for state in inputs[INITIAL_H:PEEPHOLES]]
    return Case(batch.op, inputs, batch.attributes, batch.outputs, batch.domain)


def assert_rows_keep_their_bits(batch: Case, *flags: object) -> None:
    """Whatever the number of threads, and whether the first few are in the batch or alone."""
    cases = [batch, *(row_alone(batch, row) for row in range(3))]
    runs = [run_cases(cases, *flags, "--threads", threads) for threads in (1, 3, 4)]
    for together, *alone in runs:
        for index, whole in enumerate(runs[0][0]):
            np.testing.assert_array_equal(together[index], whole)
            for row, outputs in enumerate(alone):
                found = outputs[index]
                np.testing.assert_array_equal(found, whole[: len(found), ..., [row], :])
