"""Small recurrent encoders and step models that return logits, as ONNX files and in numpy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

END = 0
WIDTH = 6


def save_graph(path: Path, text: str, **weights: np.ndarray) -> None:
    """Saves a graph that is written in ONNX's text syntax."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {text}')
    model.graph.initializer.extend(numpy_helper.from_array(w, name) for name, w in weights.items())
    onnx.save(model, path)


def log_softmax(values: np.ndarray) -> np.ndarray:
    return values - np.logaddexp.reduce(values)


@dataclass
class Toy:
    """A stack of `layers` states. `row_axis` 1 puts the hypotheses second in memory and states."""

    seed: int
    layers: int = 1
    row_axis: int = 0
    words: int = 12
    shortlist: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        chance = np.random.default_rng(self.seed)
        shapes = {"embed": (self.words, WIDTH), "mix": (WIDTH, WIDTH), "out": (WIDTH, self.words)}
        self.weights = {
            name: (0.6 * chance.standard_normal(shape)).astype(np.float32)
            for name, shape in shapes.items()
        }

    def predict(self, source: list[int], prefix: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Log-probabilities and attention after `prefix`, from scratch and in float64."""
        embed, mix, out = (weight.astype(np.float64) for weight in self.weights.values())
        memory = embed[source]
        states = [memory.mean(0)] * self.layers
        for token in prefix:
            hidden = embed[token]
            for layer in range(self.layers):
                hidden = states[layer] = np.tanh(hidden + states[layer] @ mix)
        attention = np.exp(log_softmax(memory @ hidden))
        logits = (hidden + attention @ memory) @ out
        allowed = np.isin(range(self.words), self.shortlist or range(self.words))
        return log_softmax(np.where(allowed, logits, -np.inf)), attention

    def carried(self, prefix: str) -> str:
        """Declares the states, under names that begin with `prefix`."""
        return ", ".join(f"float[?, ?, ?] {prefix}{layer}" for layer in range(self.layers))

    def save_encoder(self, path: Path) -> None:
        order = [1, 0, 2] if self.row_axis else [0, 1, 2]
        listed = "int64[?] shortlist," if self.shortlist else ""
        copies = "\n".join(f"first{layer} = Identity(mean)" for layer in range(self.layers))
        save_graph(
            path,
            f"""encoder (int32[1, S] ids)
                => (float[?, ?, ?] memory, {listed} {self.carried("first")}) {{
                embedded = Gather(embed, ids)
                memory = Transpose<perm = {order}>(embedded)
                mean = ReduceMean<axes = [1]>(embedded)
                shortlist = Identity(allowed)
                {copies}
            }}""",
            embed=self.weights["embed"],
            allowed=np.array(self.shortlist or [0]),
        )

    def save_step(self, path: Path) -> None:
        order = [1, 0, 2] if self.row_axis else [0, 1, 2]
        listed = "int64[?] shortlist," if self.shortlist else ""
        layers = "\n".join(
            f"""rows{i} = Transpose<perm = {order}>(old{i})
                mixed{i} = MatMul(rows{i}, mix)
                sum{i} = Add(hidden{i}, mixed{i})
                hidden{i + 1} = Tanh(sum{i})
                new{i} = Transpose<perm = {order}>(hidden{i + 1})"""
            for i in range(self.layers)
        )
        save_graph(
            path,
            f"""step (int64[N, 1] tokens, float[?, ?, ?] memory, {listed} {self.carried("old")})
                => (float[N, 1, ?] logits, float[N, 1, S] attention, {self.carried("new")}) {{
                hidden0 = Gather(embed, tokens)
                {layers}
                values = Transpose<perm = {order}>(memory)
                keys = Transpose<perm = [0, 2, 1]>(values)
                energy = MatMul(hidden{self.layers}, keys)
                attention = Softmax(energy)
                context = MatMul(attention, values)
                both = Add(hidden{self.layers}, context)
                all = MatMul(both, out)
                logits = {"Gather<axis = 2>(all, shortlist)" if self.shortlist else "Identity(all)"}
            }}""",
            **self.weights,
        )


def save_ensemble(folder: Path, *toys: Toy) -> Path:
    """Writes the models and their weft.ini, and returns the folder."""
    for number, toy in enumerate(toys):
        toy.save_encoder(folder / f"encoder{number}.onnx")
        toy.save_step(folder / f"step{number}.onnx")
    listed = "shortlist, " if toys[0].shortlist else ""
    inputs = [f"tokens, memory@{t.row_axis}, {listed}state@{t.row_axis}*" for t in toys]
    (folder / "weft.ini").write_text(
        "[decoder toy]\n"
        f"encoder = {', '.join(f'encoder{number}.onnx' for number in range(len(toys)))}\n"
        f"model = {', '.join(f'step{number}.onnx' for number in range(len(toys)))}\n"
        f"encoder_outputs = memory, {listed}state*\n"
        f"step_inputs = {' | '.join(inputs)}\n"
        "step_outputs = logits, attention, state*\n"
        f"end_id = {END}\n"
        "max_new_tokens = 8\n"
    )
    return folder
