"""Starts the `weftd` of the build under test, on loopback, and talks to it."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from support.cli import BUILD_DIR

# $WEFTD_BUILD_DIR is a build under a sanitizer, whose providers come with it.
DAEMON_DIR = Path(os.environ.get("WEFTD_BUILD_DIR", BUILD_DIR)).resolve()
PROGRAM = DAEMON_DIR / "weftd"
ENVIRONMENT = {"WEFT_PROVIDER_PATH": f"{DAEMON_DIR}/providers/.libs"}
PATIENCE = 60  # seconds; only a test that fails takes them

T = TypeVar("T")


def wait_for(condition: Callable[[], T]) -> T:
    """The first true result."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.005)
    return result


def weftd(*args: object) -> subprocess.CompletedProcess[str]:
    """Runs `weftd` to its end, whatever its exit status."""
    return subprocess.run(
        [PROGRAM, *map(str, args)],
        env={**os.environ, **ENVIRONMENT},
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
        check=False,
    )


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def error(self) -> str:
        """The message, in either protocol's shape."""
        error = self.json()["error"]
        return str(error["message"] if isinstance(error, dict) else error)


class Daemon:
    """Its configuration is `folder`/weftd.ini, and it takes a free port unless that says where."""

    def __init__(self, folder: Path, ini: str, *flags: str) -> None:
        self.config = folder / "weftd.ini"
        self.config.write_text(ini, encoding="utf-8")
        self.log_path = folder / "weftd.log"
        self.headers: dict[str, str] = {}  # sent with each request()
        port = [] if re.search(r"^\s*listen\b", ini, re.M) else ["--set", "listen=127.0.0.1:0"]
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [PROGRAM, "--config", self.config, *port, *flags],
                env={**os.environ, **ENVIRONMENT},
                stderr=log,
            )
        self.url = self.wait_for_log(r"listening on (.+)\n")[1]
        self.address = self.url.split("://")[-1]

    @property
    def log(self) -> str:
        return self.log_path.read_text(encoding="utf-8")

    def wait_for_log(self, pattern: str, after: int = 0) -> re.Match[str]:
        def found() -> re.Match[str] | None:
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.log[after:])
            assert match or not has_ended, self.log
            return match

        match = wait_for(found)
        assert match is not None
        return match

    def connect(self) -> http.client.HTTPConnection:
        is_local = self.url.startswith("unix:")
        connection = http.client.HTTPConnection(
            "localhost" if is_local else self.address, timeout=PATIENCE
        )
        if is_local:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(self.url.removeprefix("unix:"))
        return connection

    def send(
        self, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> http.client.HTTPConnection:
        """A POST if there is a body, of which a dict is sent as JSON. It awaits no answer."""
        connection = self.connect()
        connection.request(
            "GET" if body is None else "POST",
            path,
            json.dumps(body) if isinstance(body, dict) else body,
            {**self.headers, **(headers or {})},
        )
        return connection

    def request(
        self, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> Answer:
        return receive(self.send(path, body, headers))

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples of weftd_`name` that have these labels."""
        from prometheus_client.parser import text_string_to_metric_families

        return sum(
            sample.value
            for family in text_string_to_metric_families(self.request("/metrics").body.decode())
            for sample in family.samples
            if sample.name == f"weftd_{name}" and labels.items() <= sample.labels.items()
        )

    def wait_for_metric(self, value: float, name: str, **labels: str) -> None:
        wait_for(lambda: self.metric(name, **labels) == value)

    def wait_for_pending(self, model: str, count: int) -> None:
        self.wait_for_metric(count, "pending_requests", model=model)

    def reload(self, ini: str | None = None) -> str:
        """The line of the log that says how it went."""
        if ini is not None:
            self.config.write_text(ini, encoding="utf-8")
        length = len(self.log)
        self.process.send_signal(signal.SIGHUP)
        return self.wait_for_log(r"weftd: (reloaded|keeping the old).*\n", length)[0]

    def stop(self) -> None:
        """It must exit with 0, which it does not after a sanitizer's report."""
        self.process.terminate()
        try:
            assert self.process.wait(PATIENCE) == 0, self.log[-20000:]
        finally:
            self.process.kill()


def receive(connection: http.client.HTTPConnection) -> Answer:
    """Also closes the connection."""
    try:
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())
    finally:
        connection.close()


@contextmanager
def serving(folder: Path, ini: str, *flags: str) -> Iterator[Daemon]:
    daemon = Daemon(folder, ini, *flags)
    try:
        yield daemon
    finally:
        daemon.stop()
