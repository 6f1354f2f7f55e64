"""Pretrained Hugging Face models as optimum-cli exports them, and a cache for slow answers.

Run with model names, this exports them ahead of the tests.
"""

import fcntl
import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weft" / "hub"

# Optimum would ask the hub's search for these, which a mirror does not offer.
TASKS = {
    "distilbert/distilgpt2": "text-generation-with-past",
    "google-t5/t5-small": "text2text-generation-with-past",
    "openai/whisper-tiny": "automatic-speech-recognition-with-past",
    "facebook/wav2vec2-base-960h": "automatic-speech-recognition",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "text-generation-with-past",
    "facebook/bart-large-cnn": "text2text-generation-with-past",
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


def exported(name: str) -> Path:
    """The folder that `optimum-cli export onnx` writes for a model."""
    command = [sys.executable, "-m", "optimum.commands.optimum_cli", "export", "onnx"]
    command += ["--model", name, "--task", TASKS[name], "--library-name", "transformers"]
    return made_once(
        CACHE / name.split("/")[-1], lambda folder: subprocess.run([*command, folder], check=True)
    )


def remembered(title: str, question: Any, answer: Callable[[], Any]) -> Any:
    """What `answer` returns, computed once for each `question`. Both must suit JSON."""
    key = zlib.crc32(json.dumps(question, sort_keys=True).encode())
    path = CACHE / "answers" / f"{title}-{key:08x}.json"
    return json.loads(made_once(path, lambda to: to.write_text(json.dumps(answer()))).read_text())


if __name__ == "__main__":
    for model in sys.argv[1:]:
        print(exported(model))
