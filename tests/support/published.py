"""Models that others wrote: found in their packages, fetched from a hub, or exported here."""

import importlib.util
import warnings
from pathlib import Path
from typing import Any


def silero_vad(name: str = "silero_vad.onnx") -> Path:
    """A file of the silero-vad package, which is not imported because that needs torchaudio."""
    package = importlib.util.find_spec("silero_vad")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("the silero-vad package is not installed")
    return Path(package.origin).parent / "data" / name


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
