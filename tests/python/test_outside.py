"""The referee as other people's tools see it."""

import json
import os
import re
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest
from countersign import Client, post, sign
from nacl.signing import SigningKey

GO_SOURCE = Path(__file__).parents[1] / "go" / "verify.go"


def log_of(client, commits):
    """A stand-alone log, and the answer to each of its commits."""
    key = SigningKey.generate()
    log = client.create({"nonce": "n", "contracts": {"main": {"founder": bytes(key.verify_key).hex()}}})
    return log, [client.submit(sign(client.draft(log, "main", [post("/n.num", n)]), [key])) for n in range(commits)]


@pytest.fixture
def verify_with_go(tmp_path):
    # Debian installs Go's libraries outside the module system.
    environment = {**os.environ, "GO111MODULE": "off", "GOPATH": "/usr/share/gocode"}
    subprocess.run(["go", "build", "-o", tmp_path / "verify", GO_SOURCE], env=environment, check=True)

    def verify(tree_url, receipt):
        (tmp_path / "receipt").write_text(receipt)
        command = [tmp_path / "verify", tree_url, urlopen(f"{tree_url}/vkey").read(), tmp_path / "receipt"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout

    return verify


def test_go_accepts_checkpoints_tiles_and_proofs(url, verify_with_go):
    log, answers = log_of(Client(url), 599)
    log_url = f"{url}/v1/logs/{log}"
    for receipt in (answers[299]["receipt"], urlopen(f"{log_url}/receipts/300").read().decode()):
        assert verify_with_go(log_url, receipt) == "600 entries, and the receipt for entry 300\n"
        assert verify_with_go(log_url, receipt.replace("index 300", "index 299")) == ""


def test_go_accepts_the_register(url, verify_with_go):
    registrations = []
    for _ in range(140):
        log, _ = log_of(Client(url), 1)
        registrations.append(json.load(urlopen(f"{url}/v1/logs/{log}/registration"))["registration"])
    for receipt in (registrations[0], registrations[-1]):
        index = re.search(r"index (\d+)", receipt)[1]
        size, rest = verify_with_go(f"{url}/v1/register", receipt).split(" ", 1)
        assert int(size) >= 280 and rest == f"entries, and the receipt for entry {index}\n"
        assert verify_with_go(f"{url}/v1/register", receipt.replace("extra eyJr", "extra eyJs")) == ""


def test_schemathesis_finds_no_server_error(url, tmp_path):
    log, _ = log_of(Client(url), 3)
    checks = "not_a_server_error,content_type_conformance,response_schema_conformance"
    # Events never end, and a wait on a real log lasts 25 seconds.
    command = ["schemathesis", "run", f"{url}/openapi.json", "--checks", checks, "--seed", "1", "--max-examples", "100"]
    command += ["--phases", "coverage,fuzzing", "--exclude-operation-id-regex", "^stream"]
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.log" = "{log}"\n"query.wait" = 0\n')
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout
