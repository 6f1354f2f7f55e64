import pytest

from support import cli


@pytest.fixture(params=["cpu-blas", "cuda"])
def provider(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> str:
    """Runs a test on each provider alone, so that a node which it declines fails the load."""
    monkeypatch.setattr(cli, "provider_flags", ["--providers", request.param])
    return request.param
