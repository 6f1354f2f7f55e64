"""Where the daemon listens, its token, and TLS."""

import http.client
import socket
import ssl
import subprocess

import pytest

from support.daemon import Daemon, receive, weftd
from support.served_models import client_of, look_up, section

SLOW = "/v2/models/slow/infer"


def test_a_unix_socket_lies_beside_the_configuration_and_goes_with_the_daemon(serve):
    daemon = serve("[server]\nlisten = unix:weftd.sock\n" + section("slow"))
    path = daemon.config.parent / "weftd.sock"
    assert daemon.url == f"unix:{path}"
    assert daemon.request(SLOW, look_up(1)).status == 200
    daemon.wait_for_log(" unix 200 ")
    daemon.stop()
    assert not path.exists()


def test_a_socket_is_taken_over_from_a_dead_daemon_only(serve):
    first = serve("[server]\nlisten = unix:weftd.sock\n" + section("slow"))
    assert "Address already in use" in weftd("--config", first.config).stderr
    assert first.request("/v2").status == 200
    first.stop()

    for _ in range(2):
        again = Daemon(first.config.parent, first.config.read_text())
        try:
            assert again.request("/v2").status == 200
        finally:
            again.process.kill()
            again.process.wait()


def test_a_file_in_the_sockets_place_is_kept(serve):
    config = serve(section("slow")).config
    result = weftd("--config", config, "--set", "listen=unix:weftd.ini")
    assert (result.returncode, config.is_file()) == (1, True)


def test_a_port_that_is_taken_is_named(serve):
    daemon = serve(section("slow"))
    result = weftd("--config", daemon.config, "--set", f"listen={daemon.address}")
    assert result.returncode == 1
    assert f"{daemon.address}: cannot listen: Address already in use" in result.stderr


@pytest.mark.parametrize("saved", [b"s3cret", b"s3cret\n", b"\xef\xbb\xbf s3cret\r\n\r\n"])
def test_only_probes_need_no_token(serve, tmp_path, saved):
    (tmp_path / "token").write_bytes(saved)
    daemon = serve("[server]\ntoken_file = ../token\n" + section("slow"))
    for given in "", "s3cret", "Bearer s3cre", "Bearer s3crets", "Bearer S3CRET", "Basic s3cret":
        for path in "/metrics", "/v2/models/slow", "/v2/models/absent", "/v1/models":
            answer = daemon.request(path, headers={"Authorization": given})
            assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert daemon.request(SLOW, look_up(1)).status == 401
    assert daemon.request(SLOW, look_up(1), {"Authorization": "bearer  s3cret"}).status == 200
    with client_of(daemon) as client:
        assert client.is_server_live() and client.is_server_ready()
        assert client.is_model_ready("slow", headers={"Authorization": "Bearer s3cret"})
    assert "s3cret" not in daemon.log


def test_a_reload_reads_the_token_again(serve, tmp_path):
    (tmp_path / "token").write_text("old")
    daemon = serve("[server]\ntoken_file = ../token\n" + section("slow"))
    (tmp_path / "token").write_text("new")
    daemon.reload()
    for token, status in ("old", 401), ("new", 200):
        assert daemon.request("/v2", headers={"Authorization": f"Bearer {token}"}).status == status


# ---- TLS ----

TLS = "[server]\ntls_certificate = ../certificate.pem\ntls_key = ../key.pem\n" + section("slow")


def new_certificate(folder):
    """A context that trusts only it."""
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        " -subj /CN=weftd -addext subjectAltName=IP:127.0.0.1"
        " -keyout key.pem -out certificate.pem"
    )
    subprocess.run(command.split(), cwd=folder, capture_output=True, check=True)
    return ssl.create_default_context(cafile=folder / "certificate.pem")


def ask(daemon, context):
    connection = http.client.HTTPSConnection(daemon.address, context=context, timeout=60)
    connection.request("GET", "/v2")
    return connection


def test_tls_serves_tritonclient_and_no_plain_http(serve, tmp_path):
    context = new_certificate(tmp_path)
    daemon = serve(TLS)
    assert daemon.url.startswith("https://")
    assert receive(ask(daemon, context)).status == 200
    with client_of(
        daemon, ssl=True, ssl_options={"ca_certs": tmp_path / "certificate.pem"}
    ) as client:
        assert client.is_model_ready("slow")
    with pytest.raises((http.client.HTTPException, socket.error)):
        daemon.request("/v2")


def test_a_reload_renews_the_certificate_and_keeps_connections(serve, tmp_path):
    old = new_certificate(tmp_path)
    daemon = serve(TLS)
    kept = ask(daemon, old)
    kept.getresponse().read()
    new = new_certificate(tmp_path)
    assert "reloaded" in daemon.reload()
    kept.request("GET", "/v2")
    assert receive(kept).status == 200
    assert receive(ask(daemon, new)).status == 200
    with pytest.raises(ssl.SSLCertVerificationError):
        ask(daemon, old)


def test_a_key_that_is_not_the_certificates_keeps_the_old_pair(serve, tmp_path):
    old = new_certificate(tmp_path)
    daemon = serve(TLS)
    key = (tmp_path / "key.pem").read_text()
    new_certificate(tmp_path)
    (tmp_path / "key.pem").write_text(key)
    assert "are not a certificate and its key" in daemon.reload()
    assert receive(ask(daemon, old)).status == 200
