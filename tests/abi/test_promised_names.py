"""The product has each name of promised.txt."""

import pytest

from support import promised_names
from support.cli import SOURCE_DIR
from support.daemon import receive, serving
from support.promised_names import missing


def promised(*kinds):
    lines = [line for line in promised_names.promised() if line.split()[0] in kinds]
    assert lines
    return lines


def test_the_list_has_only_kinds_that_are_tested():
    assert promised("flag", "verb", "key", "python", "route") == promised_names.promised()


def test_commands_keep_their_flags():
    assert missing(promised("flag", "verb"), promised_names.flags()) == []


def test_sections_keep_their_keys(tmp_path):
    assert missing(promised("key"), promised_names.keys(tmp_path)) == []


def test_python_keeps_its_names_and_their_parameters():
    assert missing(promised("python"), promised_names.python_names()) == []


def test_a_key_that_is_unknown_or_in_another_section_does_not_count(tmp_path):
    assert not promised_names.is_key("session a", "no_such_key", tmp_path)
    assert not promised_names.is_key("session a", "listen", tmp_path)
    assert not promised_names.is_provider_key("cpu-blas", "rounding")


@pytest.fixture
def daemon(tmp_path):
    with serving(tmp_path, f"[decoder NAME]\nmodel = {SOURCE_DIR}/examples/g2p\n") as running:
        yield running


def test_the_daemon_keeps_its_routes(daemon):
    """It may refuse what a request holds, but not its path or its method."""

    def is_route(method, path):
        connection = daemon.connect()
        connection.request(method, path, '{"model": "NAME"}' if method == "POST" else None)
        return receive(connection).status not in (404, 405)

    assert not is_route("GET", "/v2/models/NAME/absent")
    assert not is_route("POST", "/metrics")
    assert [line for line in promised("route") if not is_route(*line.split()[1:])] == []
