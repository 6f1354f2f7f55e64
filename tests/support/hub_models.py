"""Pretrained Hugging Face models as optimum-cli exports them, and a cache for slow answers."""

import fcntl
import json
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support.optimum_models import using_exporter
from support.published import cache_folder

CACHE = cache_folder() / "hub"

# Optimum would ask the hub's search for these, which a mirror does not offer.
TASKS = {
    "distilbert/distilgpt2": "text-generation-with-past",
    "google-t5/t5-small": "text2text-generation-with-past",
    "openai/whisper-tiny": "automatic-speech-recognition-with-past",
    "facebook/wav2vec2-base-960h": "automatic-speech-recognition",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "text-generation-with-past",
    "facebook/bart-large-cnn": "text2text-generation-with-past",
    "timm/resnet18.a1_in1k": "image-classification",
    "google/vit-base-patch16-224": "image-classification",
    "facebook/detr-resnet-50": "object-detection",
    "distilbert/distilbert-base-uncased": "fill-mask",
}


def made_once(path: Path, make: Callable[[Path], object]) -> Path:
    """Has `make` write a file or folder, unless it exists. It appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(path.name + ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                make(Path(scratch) / path.name)
                (Path(scratch) / path.name).rename(path)
    return path


def exported(name: str, optimization: str = "") -> Path:
    """The folder that `optimum-cli export onnx` writes for a model, at a level such as "O2"."""
    library = "timm" if name.startswith("timm/") else "transformers"
    command = [sys.executable, "-m", "optimum.commands.optimum_cli", "export", "onnx"]
    command += ["--model", name, "--task", TASKS[name], "--library-name", library]
    command += ["--optimize", optimization] if optimization else []
    return made_once(
        CACHE / (name.split("/")[-1] + optimization),
        lambda folder: subprocess.run([*command, folder], check=True),
    )


def pretrained(name: str) -> tuple[Any, Any]:
    """A text model in PyTorch, and its tokenizer."""
    import transformers

    reads_source = TASKS[name].startswith("text2text")
    kind = transformers.AutoModelForSeq2SeqLM if reads_source else transformers.AutoModelForCausalLM
    return kind.from_pretrained(name).eval(), transformers.AutoTokenizer.from_pretrained(name)


def exported_by_dynamo(name: str) -> Path:
    """The folder of a text model, with graphs from the newer of PyTorch's exporters."""

    def write(folder: Path) -> None:
        from optimum.exporters.onnx import onnx_export_from_model

        model, tokenizer = pretrained(name)
        with using_exporter("dynamo"):
            onnx_export_from_model(
                model, folder, task=TASKS[name], do_validation=False, no_post_process=True
            )
        tokenizer.save_pretrained(folder)

    return made_once(CACHE / f"{name.split('/')[-1]}-dynamo", write)


def remembered(title: str, question: Any, answer: Callable[[], Any]) -> Any:
    """What `answer` returns, computed once for each `question`. Both must suit JSON."""
    key = zlib.crc32(json.dumps(question, sort_keys=True).encode())
    path = CACHE / "answers" / f"{title}-{key:08x}.json"
    return json.loads(made_once(path, lambda to: to.write_text(json.dumps(answer()))).read_text())
