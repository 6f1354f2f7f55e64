"""The models that the daemon's sessions are tested with."""

import contextlib
import itertools

import onnx
import pytest

from support import served_models
from support.daemon import serving


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder with a file for each of served_models.MODELS."""
    folder = tmp_path_factory.mktemp("models")
    for name, model in served_models.MODELS.items():
        onnx.save(model, folder / f"{name}.onnx")
    return folder


@pytest.fixture
def serve(models, tmp_path):
    """Starts a daemon, in whose configuration {models} stands for that folder."""
    numbers = itertools.count()

    def start(ini, *flags):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        return stack.enter_context(serving(folder, ini.replace("{models}", str(models)), *flags))

    with contextlib.ExitStack() as stack:
        yield start
