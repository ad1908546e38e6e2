"""The referee as other people's tools see it."""

import os
import subprocess
from pathlib import Path

from countersign import Client, post, sign
from nacl.signing import SigningKey

GO_SOURCE = Path(__file__).parents[1] / "go" / "verify.go"


def log_of(client, commits):
    """A stand-alone log, and the answer to each of its commits."""
    key = SigningKey.generate()
    log = client.create({"nonce": "n", "contracts": {"main": {"founder": bytes(key.verify_key).hex()}}})
    return log, [client.submit(sign(client.draft(log, "main", [post("/n.num", n)]), [key])) for n in range(commits)]


def test_go_accepts_checkpoints_tiles_and_proofs(url, tmp_path):
    client = Client(url)
    log, answers = log_of(client, 599)
    # Debian installs Go's libraries outside the module system.
    environment = {**os.environ, "GO111MODULE": "off", "GOPATH": "/usr/share/gocode"}
    subprocess.run(["go", "build", "-o", tmp_path / "verify", GO_SOURCE], env=environment, check=True)

    def verify(receipt):
        (tmp_path / "receipt").write_text(receipt)
        command = [tmp_path / "verify", f"{url}/v1/logs/{log}", client.fetch(f"/{log}/vkey"), tmp_path / "receipt"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout

    assert verify(answers[299]["receipt"]) == "600 entries, and the receipt for entry 300\n"
    assert verify(answers[299]["receipt"].replace("index 300", "index 299")) == ""


def test_schemathesis_finds_no_server_error(url, tmp_path):
    log, _ = log_of(Client(url), 3)
    checks = "not_a_server_error,content_type_conformance,response_schema_conformance"
    # Events never end, and a wait on a real log lasts 25 seconds.
    command = ["schemathesis", "run", f"{url}/openapi.json", "--checks", checks, "--seed", "1", "--max-examples", "100"]
    command += ["--phases", "coverage,fuzzing", "--exclude-operation-id-regex", "^stream"]
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.log" = "{log}"\n"query.wait" = 0\n')
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout
