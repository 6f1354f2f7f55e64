"""Runs make, and programs as they run for a user who has no build tree."""

import os
import subprocess

from support.cli import BUILD_DIR

SEARCH_PATHS = ("LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "PYTHONPATH", "WEFT_PROVIDER_PATH")


def execute(*command: object, **variables: object) -> subprocess.CompletedProcess[str]:
    """Runs a command in /, with no search path but those among `variables`."""
    environment = {name: value for name, value in os.environ.items() if name not in SEARCH_PATHS}
    environment.update({name: str(value) for name, value in variables.items()})
    return subprocess.run(
        [str(word) for word in command], env=environment, cwd="/", capture_output=True, text=True
    )


def output_of(*command: object, **variables: object) -> str:
    result = execute(*command, **variables)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def make(*arguments: str) -> None:
    output_of("make", "-C", BUILD_DIR, *arguments)
