"""Models that others wrote: fetched from their packages or a hub, or exported here."""

import os
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weft"


def silero_vad(release: str) -> Path:
    """The model of one release of the silero-vad package, which is installed beside the others.

    They differ: 5.1.2 has an LSTM inside Ifs nested four deep, and 6.3 a cell made of Gemms.
    """
    folder = cache_folder() / f"silero-vad-{release}"
    path = folder / "silero_vad/data/silero_vad.onnx"
    if not path.exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--upgrade"]
        subprocess.run([*install, "--target", str(folder), f"silero-vad=={release}"], check=True)
    return path


def piper_voice() -> Path:
    from huggingface_hub import hf_hub_download

    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return Path(hf_hub_download("rhasspy/piper-voices", name))


def minilm() -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def blstm_encoder(layers: int, features: int, hidden: int, *, is_sorted: bool = True) -> Any:
    """The BLSTM encoder of i6_models, with seeded weights."""
    import torch
    from i6_models.parts.blstm import BlstmEncoderV1, BlstmEncoderV1Config

    torch.manual_seed(0)
    config = BlstmEncoderV1Config(
        num_layers=layers,
        input_dim=features,
        hidden_dim=hidden,
        dropout=0.1,
        enforce_sorted=is_sorted,
    )
    return BlstmEncoderV1(config).eval()


def export_blstm(encoder: Any, path: Path) -> Path:
    """Saves the encoder with inputs `data` and `data_len`, and output `classes`."""
    import torch

    data = torch.zeros(3, 30, encoder.blstm_stack.input_size)
    example = (data, torch.tensor([30, 20, 15], dtype=torch.int32))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            encoder,
            example,
            str(path),
            dynamo=False,
            input_names=["data", "data_len"],
            output_names=["classes"],
            dynamic_axes={
                "data": {0: "batch", 1: "time"},
                "data_len": {0: "batch"},
                "classes": {0: "batch", 1: "time"},
            },
        )
    return path


def export_recurrent_step(kind: str, layers: int, features: int, hidden: int, path: Path) -> Path:
    """Saves PyTorch's RNN, GRU or LSTM, with `x`, `h` and an LSTM's `c` in, and the states out."""
    import torch

    torch.manual_seed(0)
    network = getattr(torch.nn, kind)(features, hidden, layers).eval()
    names = ["h", "c"] if kind == "LSTM" else ["h"]
    states = tuple(torch.zeros(layers, 1, hidden) for _ in names)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (torch.zeros(1, 1, features), states if kind == "LSTM" else states[0]),
            str(path),
            dynamo=False,
            input_names=["x", *names],
            output_names=["y", *(f"{name}_out" for name in names)],
            dynamic_axes={"x": {0: "time", 1: "batch"}, **{name: {1: "batch"} for name in names}},
        )
    return path
