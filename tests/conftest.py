"""Points every test at the build under test, and leaves out those that need models."""

import os
import sys

import pytest

from support import cli
from support.cli import BUILD_DIR, PROGRAM, PROVIDER_PATH, STAND_IN_FOLDER
from support.stand_in import ON_GPU


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--models",
        action="store_true",
        help="also run tests that need PyTorch or a model hub",
    )


def pytest_configure(config: pytest.Config) -> None:
    os.environ["WEFT_PROVIDER_PATH"] = (
        PROVIDER_PATH if ON_GPU else f"{STAND_IN_FOLDER}:{PROVIDER_PATH}"
    )
    os.environ.pop("WEFT_CONFIG", None)
    # Where scripts/build-python puts the package. The variable is for child processes.
    package = str(BUILD_DIR / "python")
    sys.path.insert(0, package)
    os.environ["PYTHONPATH"] = package


def pytest_report_header() -> str:
    return f"weft: {PROGRAM}"


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    left_out = {"models": not config.getoption("--models"), "stand_in": ON_GPU, "gpu": not ON_GPU}
    for marker in filter(left_out.get, left_out):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker(marker)])
        items[:] = [i for i in items if not i.get_closest_marker(marker)]


@pytest.fixture(params=["cpu-blas", "cuda"])
def provider(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> str:
    """Runs a test on each provider alone, so that a node which it declines fails the load."""
    monkeypatch.setattr(cli, "provider_flags", ["--providers", request.param])
    return request.param
