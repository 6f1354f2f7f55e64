"""The models that are timed on a GPU, in plain PyTorch and with seeded weights.

A GPU's machine may have no network and no other library, so they are made and exported there.
"""

import json
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

END = 0

# From each row's new tokens and the caches, to the last position's logits and the new caches.
Step = Callable[[Tensor, list[Tensor]], Sequence[Tensor]]


def export(
    module: nn.Module, example: dict[str, Tensor], axes: dict[str, dict[int, str]], path: Path
) -> None:
    """`axes` has the free axes of every input, and then of every output."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            tuple(example.values()),
            path,
            input_names=list(example),
            output_names=[name for name in axes if name not in example],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )


class Blstm(nn.Module):
    """As BlstmEncoderV1 of i6_models."""

    def __init__(self, features: int, layers: int, hidden: int) -> None:
        super().__init__()
        self.stack = nn.LSTM(features, hidden, layers, batch_first=True, bidirectional=True)

    def forward(self, data: Tensor, data_len: Tensor) -> Tensor:
        packed = nn.utils.rnn.pack_padded_sequence(data, data_len, batch_first=True)
        classes: Tensor = nn.utils.rnn.pad_packed_sequence(self.stack(packed)[0], True)[0]
        return classes

    def save(self, path: Path) -> None:
        data = torch.zeros(2, 3, self.stack.input_size)
        example = {"data": data, "data_len": torch.tensor([3, 2], dtype=torch.int32)}
        frames = {0: "batch", 1: "time"}
        export(self, example, {"data": frames, "data_len": {0: "batch"}, "classes": frames}, path)


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.width = heads, width
        self.norm = nn.LayerNorm(width)
        self.spread = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.GELU("tanh"),
            nn.Linear(4 * width, width),
        )

    def forward(self, x: Tensor, mask: Tensor, keys: Tensor, values: Tensor) -> list[Tensor]:
        query, key, value = (
            part.reshape(x.shape[0], x.shape[1], self.heads, -1).transpose(1, 2)
            for part in self.spread(self.norm(x)).split(self.width, 2)
        )
        keys, values = torch.cat([keys, key], 2), torch.cat([values, value], 2)
        attended = nn.functional.scaled_dot_product_attention(query, keys, values, mask)
        x = x + self.merge(attended.transpose(1, 2).reshape(x.shape))
        return [x + self.feed_forward(x), keys, values]


class Gpt2(nn.Module):
    def __init__(self, words: int, layers: int, width: int, heads: int) -> None:
        super().__init__()
        self.words = nn.Embedding(words, width)
        self.places = nn.Embedding(1024, width)
        self.blocks = nn.ModuleList(Block(width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.head_shape = heads, width // heads
        # Logits that are neither flat nor ruled by the last token, so that beams part and cross.
        nn.init.normal_(self.words.weight, std=2 / width**0.5)

    def caches(self, length: int) -> list[Tensor]:
        heads, size = self.head_shape
        return [self.words.weight.new_zeros(1, heads, length, size) for _ in 2 * [*self.blocks]]

    def forward(self, ids: Tensor, *caches: Tensor) -> list[Tensor]:
        seen = caches[0].shape[2]
        places = torch.arange(seen + ids.shape[1], device=ids.device)
        mask = torch.where(places <= places[seen:, None], 0.0, -1e30)
        x = self.words(ids) + self.places(places[seen:])
        present = []
        for layer, block in enumerate(self.blocks):
            x, *both = block(x, mask, *caches[2 * layer : 2 * layer + 2])
            present += both
        return [nn.functional.linear(self.norm(x), self.words.weight), *present]

    def save(self, folder: Path) -> None:
        """With Optimum's names, so that the folder decodes as it is."""
        names = [f"{i}.{kind}" for i in range(len(self.blocks)) for kind in ("key", "value")]
        example = {"input_ids": torch.ones(1, 2, dtype=torch.int64)}
        example |= zip((f"past_key_values.{name}" for name in names), self.caches(3), strict=True)
        axes = {name: {0: "batch", 2: "past"} for name in example}
        axes["input_ids"] = axes["logits"] = {0: "batch", 1: "new"}
        axes |= {f"present.{name}": {0: "batch", 2: "total"} for name in names}
        export(self, example, axes, folder / "model.onnx")
        config = {"model_type": "gpt2", "eos_token_id": END, "vocab_size": len(self.words.weight)}
        (folder / "config.json").write_text(json.dumps(config))

    def score(self, prompt: list[int], tokens: list[int]) -> float:
        """The sum of the tokens' log-probabilities, in one pass."""
        ids = torch.tensor([prompt + tokens], device=self.words.weight.device)
        scores = self(ids[:, :-1], *self.caches(0))[0][0, len(prompt) - 1 :].log_softmax(1)
        return float(scores.gather(1, ids[0, len(prompt) :, None]).sum())


def beam_search(step: Step, caches: list[Tensor], prompt: list[int], beams: int, count: int) -> Any:
    """The best `count` tokens, none of them END. Nothing comes to the host before the end."""
    ids = torch.tensor([prompt], device=caches[0].device)
    history, totals = ids[:, :0], caches[0].new_zeros(1)
    for _ in range(count):
        logits, *caches = step(ids, caches)
        scores = logits[:, -1].log_softmax(1) + totals[:, None]
        scores[:, END] = -torch.inf
        totals, picks = scores.flatten().topk(beams)
        parents, ids = picks // scores.shape[1], picks[:, None] % scores.shape[1]
        caches = [cache[parents] for cache in caches]
        history = torch.cat([history[parents], ids], 1)
    return history[0].tolist()
