"""SpeechBrain's recurrent networks, with seeded weights, and their exports."""

import functools
import importlib.metadata
import importlib.util
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np

LAYERS = 2

# By our name: the class, its further arguments, and whether it is scripted, to become a Loop.
NETWORKS: dict[str, tuple[str, dict[str, Any], bool]] = {
    "rnn": ("RNN", {"nonlinearity": "tanh"}, False),
    "gru": ("GRU", {}, False),
    "lstm": ("LSTM", {}, False),
    "ligru-layernorm": ("LiGRU", {"normalization": "layernorm"}, True),
    "ligru-batchnorm": ("LiGRU", {"normalization": "batchnorm"}, True),
    "quasirnn": ("QuasiRNN", {}, True),
    "rnncell": ("RNNCell", {"nonlinearity": "tanh"}, False),
}


@functools.cache
def recurrent_module() -> ModuleType:
    """speechbrain.nnet.RNN alone, since the package around it needs torchaudio and much else."""
    path = importlib.metadata.distribution("speechbrain").locate_file("speechbrain/nnet/RNN.py")
    spec = importlib.util.spec_from_file_location("speechbrain_rnn", str(path))
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module("torch")
    unused = ["speechbrain", "speechbrain.nnet.attention", "speechbrain.utils.logger"]
    with mock.patch.dict(sys.modules, {name: mock.Mock() for name in unused}):
        spec.loader.exec_module(module)
    return module


def network(name: str, features: int, hidden: int) -> Any:
    """The stacked cells get the RNN's weights, and normalisations get some that do something."""
    import torch

    torch.manual_seed(0)
    kind, arguments, _ = NETWORKS[name]
    size = {"input_shape": (1, 1, features)} if kind == "LiGRU" else {"input_size": features}
    build = getattr(recurrent_module(), kind)
    module = build(hidden, num_layers=LAYERS, **size, **arguments)
    for key, tensor in module.state_dict().items():
        if ".norm." in key and tensor.is_floating_point():
            tensor += 0.2 * (torch.rand_like(tensor) - 0.5)
    if name == "rnncell":
        weights = network("rnn", features, hidden).parameters()
        for own, other in zip(module.parameters(), weights, strict=True):
            own.data.copy_(other)
    return module.eval()


def state_names(name: str) -> list[str]:
    return ["h", "c"] if name == "lstm" else ["h"]


def pytorch_results(name: str, module: Any, x: np.ndarray, states: np.ndarray) -> list[np.ndarray]:
    """The output and the final states. `states` are stacked."""
    import torch

    first = tuple(torch.from_numpy(states))
    with torch.no_grad():
        y, last = module(torch.from_numpy(x), first if name == "lstm" else first[0])
    return [tensor.numpy() for tensor in (y, *(last if name == "lstm" else [last]))]


def example(name: str, features: int, hidden: int, frames: int) -> dict[str, np.ndarray]:
    """Three rows `x` and their `states` at first, with PyTorch's `y` and `returned` states.

    Those are also the `last` states, but for QuasiRNN, which returns all the frames of its last
    row. The cells are to give what the RNN gives.
    """
    random = np.random.default_rng(0)
    x = random.standard_normal((3, frames, features), dtype=np.float32)
    states = random.uniform(-1, 1, (len(state_names(name)), LAYERS, 3, hidden)).astype(np.float32)
    module = network("rnn" if name == "rnncell" else name, features, hidden)
    y, *returned = pytorch_results(name, module, x, states)
    last = np.stack(returned)
    if name == "quasirnn":
        rows = [pytorch_results(name, module, x[[i]], states[:, :, [i]])[1] for i in range(3)]
        last = np.stack([row[:, -1] for row in rows], axis=1)[None]
    return {"x": x, "states": states, "y": y, "returned": np.stack(returned), "last": last}


def with_required_state(module: Any) -> Any:
    """For a LiGRU in ONNX Runtime, which cannot bind an optional input or change its batch size."""
    import torch

    class Stateful(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.network = module

        def forward(self, x: torch.Tensor, h: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            y, state = self.network(x, h)
            return y, state

    return Stateful().eval()


def scripted(name: str, module: Any) -> Any:
    """Scripting makes the state of a LiGRU an optional input, as it is in Python."""
    import torch

    class Layers(torch.nn.Module):
        """QuasiRNN.forward, which does not script because of the way that it skips dropout."""

        def __init__(self) -> None:
            super().__init__()
            self.layers = module.qrnn

        def forward(self, x: torch.Tensor, h: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            states = []
            for i, layer in enumerate(self.layers):
                x, state = layer(x, h[i])
                states.append(state)
            return x, torch.stack(states)

    return torch.jit.script(Layers().eval() if name == "quasirnn" else module)


def export(name: str, module: Any, features: int, hidden: int, path: Path) -> Path:
    """Inputs `x` [batch, time, features] and `h_in`; outputs `y` and `h_out`.

    An LSTM has `c_in` and `c_out` too, and the stacked cells have no time axis.
    """
    import torch

    states = state_names(name)
    zeros = tuple(torch.zeros(LAYERS, 3, hidden) for _ in states)
    frames = torch.zeros(3, features) if name == "rnncell" else torch.zeros(3, 5, features)
    axes = {0: "batch"} if name == "rnncell" else {0: "batch", 1: "time"}
    ports = [f"{state}_{side}" for state in states for side in ("in", "out")]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            scripted(name, module) if NETWORKS[name][2] else module,
            (frames, zeros if len(zeros) > 1 else zeros[0]),
            str(path),
            dynamo=False,
            opset_version=17,
            input_names=["x", *ports[::2]],
            output_names=["y", *ports[1::2]],
            dynamic_axes={"x": axes, "y": axes} | {port: {1: "batch"} for port in ports},
        )
    return path
