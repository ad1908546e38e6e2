"""The one HTTP set-up: private certificate authorities, and proxies."""

import contextlib
import socket
import socketserver
import ssl
import subprocess
import threading
from urllib.parse import urlsplit

import pytest


class Relay(socketserver.ThreadingTCPServer):
    """Passes every connection on to one referee. `greet` may first read from it, or wrap it."""

    daemon_threads = True

    def __init__(self, referee_url, greet):
        super().__init__(("127.0.0.1", 0), Relayed)
        self.referee_port = urlsplit(referee_url).port
        self.port = self.server_address[1]
        self.greet = greet
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)


class Relayed(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.server.referee_port)) as referee:
            client = self.server.greet(self.request)
            # The tests make only small requests with no body, and the referee closes the connection after its answer.
            head = client.recv(65536).split(b"\r\n")[0]
            referee.sendall(head + b"\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            client.sendall(referee.makefile("rb").read())


@pytest.fixture
def list_logs(binaries):
    def list_logs(url, **environment):
        command = [binaries / "contract", "status", "--json", "--url", url]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    return list_logs


def test_a_private_authority_is_trusted_only_when_it_is_named(list_logs, url, tmp_path):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    script = f"""{request} -subj /CN=authority -keyout ca.key -out ca.pem &&
        {request} -subj /CN=localhost -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
            -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"""
    subprocess.run(script, shell=True, cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")

    with Relay(url, lambda connection: tls.wrap_socket(connection, server_side=True)) as relay:
        refused = list_logs(f"https://localhost:{relay.port}")
        trusted = list_logs(f"https://localhost:{relay.port}", SSL_CERT_FILE=str(tmp_path / "ca.pem"))
    assert refused.returncode == 1
    assert "certificate" in refused.stderr
    assert trusted.returncode == 0, trusted.stderr


def test_a_proxy_is_used_for_other_machines_and_not_for_this_one(list_logs, url):
    tunnels = []

    def open_tunnel(connection):
        # The request can come in several pieces, and ends with an empty line.
        with connection.makefile("rb", buffering=0) as lines:
            tunnels.append(lines.readline().split()[1])
            while lines.readline().strip():
                pass
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return connection

    with Relay(url, open_tunnel) as proxy:
        through_proxy = {"HTTP_PROXY": f"http://127.0.0.1:{proxy.port}"}
        assert list_logs(url, **through_proxy).returncode == 0
        assert tunnels == []
        assert list_logs("http://referee.invalid:7300", **through_proxy).returncode == 0
    assert set(tunnels) == {b"referee.invalid:7300"}
