"""Runs the real HAProxy on etc/haproxy.cfg, with only its addresses changed."""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from support.cli import SOURCE_DIR
from support.daemon import PATIENCE, Daemon

# Where scripts/test unpacks it.
UNPACKED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weft/haproxy"

# For its first ten seconds HAProxy waits to learn a table, and will not hand one over.
SETTLING_SECONDS = 12


class Proxy(Daemon):
    """Is spoken to like a daemon. Its two replicas are named "one" and "two" in its log."""

    def __init__(self, folder: Path, replicas: Sequence[str]) -> None:
        program = shutil.which(
            "haproxy", path=f"{os.environ['PATH']}:/usr/sbin:{UNPACKED}/usr/sbin"
        )
        assert program, "there is no haproxy; scripts/test fetches it"
        self.config = folder / "haproxy.cfg"
        self.log_path = folder / "haproxy.log"
        self.headers = {}
        with socket.create_server(("127.0.0.1", 0)) as listener, self.log_path.open("wb") as log:
            self.address = f"127.0.0.1:{listener.getsockname()[1]}"
            self.url = f"http://{self.address}"
            addresses = {
                "8079": "unix@handover",
                "8080": f"fd@{listener.fileno()}",
                **dict(zip(["8001", "8002"], replicas, strict=True)),
            }
            shipped = (SOURCE_DIR / "etc/haproxy.cfg").read_text()
            self.config.write_text(re.sub(r"\b[\d.]{7,}:(\d+)", lambda m: addresses[m[1]], shipped))
            self.process = subprocess.Popen(
                [program, "-W", "-f", self.config],
                cwd=folder,
                pass_fds=[listener.fileno()],
                stdout=log,
                stderr=log,
            )
        self.wait_for_log("Loading success")
        self.started = time.monotonic()

    def hand_over(self) -> None:
        """Reloads, and waits until the old process has gone."""
        time.sleep(max(0, self.started + SETTLING_SECONDS - time.monotonic()))
        length = len(self.log)
        self.process.send_signal(signal.SIGUSR2)
        self.wait_for_log(r"Former worker .* exited", length)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE)


@contextmanager
def proxying(folder: Path, replicas: Sequence[str]) -> Iterator[Proxy]:
    proxy = Proxy(folder, replicas)
    try:
        yield proxy
    finally:
        proxy.stop()
