"""Tiny Hugging Face models with seeded weights, and the folders that Optimum made of them.

tests/fixtures/huggingface/make.py writes the archive. Only `pytorch_model` needs PyTorch.
"""

import functools
import shutil
import tarfile
import tempfile
from pathlib import Path
from typing import Any

FIXTURES = Path(__file__).parent.parent / "fixtures" / "huggingface"

PAD, START, END = 0, 1, 2
VOCABULARY = 300
POSITIONS = 48
MEL_BINS = 16
AUDIO_FRAMES = 100

# Whisper's own tokens follow the others, in the order that its generation relies on.
WHISPER_TOKENS = [
    *(f"<|{name}|>" for name in ["endoftext", "startoftranscript", "en", "de", "fr"]),
    *(f"<|{name}|>" for name in ["translate", "transcribe", "startoflm", "startofprev"]),
    *(f"<|{name}|>" for name in ["nospeech", "notimestamps"]),
    *(f"<|{tick / 50:.2f}|>" for tick in range(AUDIO_FRAMES // 2 + 1)),
]

SEQ2SEQ_SIZES = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 48,
}

# For each family: its class in transformers, and its configuration.
FAMILIES: dict[str, tuple[str, dict[str, Any]]] = {
    "gpt2": (
        "GPT2LMHeadModel",
        {"n_embd": 32, "n_layer": 2, "n_head": 4, "n_positions": POSITIONS, "n_inner": 48},
    ),
    "llama": (
        "LlamaForCausalLM",
        {
            "hidden_size": 32,
            "intermediate_size": 48,
            "num_hidden_layers": 2,
            "num_attention_heads": 4,
            "num_key_value_heads": 2,
            "max_position_embeddings": POSITIONS,
        },
    ),
    "t5": (
        "T5ForConditionalGeneration",
        {
            "d_model": 32,
            "d_kv": 8,
            "d_ff": 48,
            "num_layers": 2,
            "num_heads": 4,
            "decoder_start_token_id": PAD,
        },
    ),
    "bart": (
        "BartForConditionalGeneration",
        {**SEQ2SEQ_SIZES, "max_position_embeddings": POSITIONS, "decoder_start_token_id": END},
    ),
    "whisper": (
        "WhisperForConditionalGeneration",
        {
            **SEQ2SEQ_SIZES,
            "vocab_size": VOCABULARY + len(WHISPER_TOKENS),
            "num_mel_bins": MEL_BINS,
            "max_source_positions": AUDIO_FRAMES // 2,
            "max_target_positions": POSITIONS,
            "begin_suppress_tokens": None,
            **dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], VOCABULARY),
            "decoder_start_token_id": VOCABULARY + 1,
        },
    ),
}

# The models that a folder of each layout holds, besides an encoder.
LAYOUTS = {
    "cache-only": ["model.onnx"],
    "merged": ["decoder_model_merged.onnx"],
    "split": ["decoder_model.onnx", "decoder_with_past_model.onnx"],
    "no-cache": ["decoder_model.onnx"],
}


def pytorch_model(family: str) -> Any:
    import torch
    import transformers

    class_name, sizes = FAMILIES[family]
    model_class = getattr(transformers, class_name)
    ids = {"vocab_size": VOCABULARY, "pad_token_id": PAD, "bos_token_id": START}
    model = model_class(model_class.config_class(**{**ids, "eos_token_id": END, **sizes})).eval()
    # Large weights make each token depend on all that came before. Few levels compress well.
    random = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            levels = torch.randint(-3, 4, parameter.shape, generator=random)
            is_scale = parameter.ndim == 1 and name.endswith("weight")
            parameter.copy_(1 + levels / 16 if is_scale else levels / (8 * 4 ** (levels.ndim == 1)))
        # So that hypotheses end, and at different lengths.
        model.get_output_embeddings().weight[model.config.eos_token_id] *= 2
    return model


@functools.cache
def unpacked() -> tempfile.TemporaryDirectory[str]:
    scratch = tempfile.TemporaryDirectory(prefix="weft-tiny-")
    with tarfile.open(FIXTURES / "exports.tar.xz") as archive:
        for member in archive:
            path = Path(scratch.name) / member.name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())  # type: ignore[union-attr]
    return scratch


def folder(family: str, exporter: str = "torchscript", layout: str | None = None) -> Path:
    """An export, which lasts as long as the process. Copy it before changing it.

    With a layout it has only that layout's decoder.
    """
    whole = Path(unpacked().name) / f"{family}-{exporter}"
    if layout is None:
        return whole
    part = whole.with_name(f"{whole.name}-{layout}")
    if not part.exists():
        others = {name for names in LAYOUTS.values() for name in names} - set(LAYOUTS[layout])
        shutil.copytree(whole, part, ignore=shutil.ignore_patterns(*others))
    return part
