"""Small Hugging Face models with seeded weights, and their exports by Optimum."""

import contextlib
import functools
import inspect
import os
import re
import tempfile
import zlib
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest import mock

VOCABULARY = 211
MEL_BINS = 16
AUDIO_FRAMES = 60

SEQ2SEQ_SIZES = {
    "d_model": 64,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 512,
    "decoder_ffn_dim": 512,
}

# For each family: its class in transformers, Optimum's task, and its sizes.
FAMILIES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "albert": (
        "AlbertModel",
        "feature-extraction",
        {
            "embedding_size": 32,
            "hidden_size": 64,
            "num_hidden_layers": 3,
            "num_attention_heads": 4,
            "intermediate_size": 512,
        },
    ),
    "gpt2": (
        "GPT2LMHeadModel",
        "text-generation-with-past",
        {"n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": 128, "n_inner": 512},
    ),
    "t5": (
        "T5ForConditionalGeneration",
        "text2text-generation-with-past",
        {"d_model": 64, "d_kv": 16, "d_ff": 512, "num_layers": 2, "num_heads": 4},
    ),
    "bart": (
        "BartForConditionalGeneration",
        "text2text-generation-with-past",
        {**SEQ2SEQ_SIZES, "max_position_embeddings": 128},
    ),
    "whisper": (
        "WhisperForConditionalGeneration",
        "automatic-speech-recognition-with-past",
        {
            **SEQ2SEQ_SIZES,
            "num_mel_bins": MEL_BINS,
            "max_source_positions": AUDIO_FRAMES // 2,
            "max_target_positions": 128,
            "begin_suppress_tokens": None,
        },
    ),
}


def pytorch_model(family: str) -> Any:
    import torch
    import transformers

    class_name, _, sizes = FAMILIES[family]
    model_class = getattr(transformers, class_name)
    tokens = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1}
    torch.manual_seed(0)
    model = model_class(model_class.config_class(vocab_size=VOCABULARY, **tokens, **sizes)).eval()
    # Fresh biases are all 0 and fresh scales all 1, which would hide a mix-up among them.
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return model


def dynamo_export(export: Any, model: Any, args: Any, **settings: Any) -> None:
    """Restates Optimum's call of the TorchScript exporter for the newer one."""
    import torch
    from torch.utils import _pytree as pytree

    (examples,) = args
    examples = {
        name: examples[name]
        for name in inspect.signature(model.forward).parameters
        if name in examples
    }
    leaves, layout = pytree.tree_flatten(examples)
    tensors = [leaf for leaf in leaves if leaf is not None]
    # The exporter takes only identifiers as names of axes.
    free = [
        {axis: re.sub(r"\W+", "_", label) for axis, label in settings["dynamic_axes"][name].items()}
        for name in settings["input_names"]
    ]

    class Flat(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, tensors: list[Any]) -> list[Any]:
            sizes: dict[str, Any] = {}
            for tensor, axes in zip(tensors, free, strict=True):
                for axis, label in axes.items():
                    torch._check(tensor.shape[axis] == sizes.setdefault(label, tensor.shape[axis]))
            rest = iter(tensors)
            filled = [leaf if leaf is None else next(rest) for leaf in leaves]
            return pytree.tree_leaves(dict(self.model(**pytree.tree_unflatten(filled, layout))))

    kept = {key: settings[key] for key in ("f", "input_names", "output_names", "opset_version")}
    export(
        Flat().eval(),
        (tensors,),
        dynamo=True,
        dynamic_shapes=(free,),
        external_data=False,
        verbose=False,
        **kept,
    )


@contextlib.contextmanager
def using_exporter(exporter: str) -> Iterator[None]:
    """Has Optimum call "torchscript" or "dynamo"."""
    import torch
    from optimum.exporters.onnx import OnnxConfig, model_patcher

    with contextlib.ExitStack() as patches:
        if exporter == "dynamo":
            # Optimum only calls the TorchScript exporter. Its aids to that one hinder this one.
            export = functools.partial(dynamo_export, torch.onnx.export)
            patches.enter_context(mock.patch.object(torch.onnx, "export", export))
            patches.enter_context(mock.patch.object(OnnxConfig, "fix_dynamic_axes"))
            patches.enter_context(
                mock.patch.object(model_patcher, "UNSUPPORTED_OPS_PATCHING_SPEC", [])
            )
        yield


def write_halves(model: Any, folder: Path) -> None:
    """GPT-2's decoder without a cache and the one with, which have to be asked for."""
    from optimum.exporters.onnx import convert, model_configs

    for name, has_past in [("decoder_model", False), ("decoder_with_past_model", True)]:
        config = model_configs.GPT2OnnxConfig(
            model.config, "text-generation", use_past=True, use_past_in_inputs=has_past
        )
        convert.export(model, config, folder / f"{name}.onnx")


def write_export(family: str, exporter: str, folder: Path) -> None:
    from optimum.exporters.onnx import convert

    with using_exporter(exporter):
        model = pytorch_model(family)
        if (family, exporter) == ("whisper", "dynamo"):
            # Its other attention chooses by the prompt's length, which this exporter keeps free.
            model.set_attn_implementation("eager")
        if family != "gpt2":
            convert.onnx_export_from_model(
                model,
                folder,
                task=FAMILIES[family][1],
                no_post_process=True,
                do_validation=False,
                feature_size=MEL_BINS,
                nb_max_frames=AUDIO_FRAMES,
            )
        else:
            write_halves(model, folder)


def exported(family: str, exporter: str) -> Path:
    """The folder of an export, before Optimum's own clean-up. It is made once, and cached."""
    recipe = Path(__file__).read_text() + "".join(map(version, ["torch", "optimum-onnx"]))
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weft" / "optimum"
    folder = cache / f"{family}-{exporter}-{zlib.crc32(recipe.encode()):08x}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            write_export(family, exporter, Path(scratch) / "export")
            (Path(scratch) / "export").rename(folder)
    return folder
