from pathlib import Path

import pytest

from support.installing import make


@pytest.fixture(scope="session")
def stage(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """What `make install` gives."""
    folder = tmp_path_factory.mktemp("stage")
    make("install", f"DESTDIR={folder}")
    return folder


@pytest.fixture(scope="session")
def libdir(stage: Path) -> Path:
    return next(stage.rglob("libweft.so.0")).parent
