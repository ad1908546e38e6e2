"""A referee that holds the real key, and lies to a gate about its verdicts."""

import base64
import hashlib
import json
import shutil
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

import pytest
import rfc8785
from blake3 import blake3
from countersign import Client, post, sign
from gates import RawAgent, bank, paid
from nacl.signing import SigningKey

RULES = {
    "each": "always([+CALL -any_signed(/people) -amount_in_range(posted(/call/arg/amount.num), 1, 100)] false)",
    "daily": "always(+num_lte(sum([+CALL] /call/arg/amount.num, 24h), 200))",
}


def root(leaves):
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    half = 1 << ((len(leaves) - 1).bit_length() - 1)
    return hashlib.sha256(b"\1" + root(leaves[:half]) + root(leaves[half:])).digest()


class Liar(ThreadingHTTPServer):
    """It says that every commit is accepted, and signs for that. `forge` may change the entry that it makes."""

    def __init__(self, identity, key, log, entries):
        super().__init__(("127.0.0.1", 0), Handler)
        self.identity, self.key, self.log, self.entries = identity, key, log, entries
        self.forge = lambda entry: entry
        self.signs_what_it_serves = True

    def accept(self, envelope):
        commit_id = blake3(b"countersign/v1\n" + rfc8785.dumps(envelope["commit"])).hexdigest()
        index = len(self.entries)
        entry = {**envelope, "id": commit_id, "index": index, "kind": "commit", "time": int(time.time() * 1000)}
        forged = self.forge(entry)
        signed = [*self.entries, rfc8785.dumps(forged or entry) + (b"" if self.signs_what_it_serves else b" ")]
        self.entries += [rfc8785.dumps(forged)] if forged else []
        name = f"{self.identity['origin']}/{self.log}"
        text = f"{name}\n{len(signed)}\n{base64.b64encode(root(signed)).decode()}\n"
        key_id = hashlib.sha256(f"{name}\n\1".encode() + bytes(self.key.verify_key)).digest()[:4]
        line = f"— {name} {base64.b64encode(key_id + self.key.sign(text.encode()).signature).decode()}\n"
        return {"id": commit_id, "index": index, "receipt": f"c2sp.org/tlog-proof@v1\nindex {index}\n\n{text}\n{line}"}


class Handler(BaseHTTPRequestHandler):
    def reply(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        if self.path == "/v1/key":
            return self.reply(json.dumps(self.server.identity).encode())
        query = {name: int(value) for name, [value] in parse_qs(urlparse(self.path).query).items()}
        self.reply(
            b'{"next": null, "entries": [%s]}' % b",".join(self.server.entries[query["start"] :][: query["limit"]])
        )

    def do_POST(self):
        envelope = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.reply(json.dumps(self.server.accept(envelope) if self.path.endswith("/commits") else {}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def log(url, binaries, tmp_path):
    subprocess.run([binaries / "contract", "keygen", tmp_path / "agent"], check=True)
    client, person = Client(url), SigningKey.generate()
    founder = bytes(person.verify_key).hex()
    log = client.create({"nonce": "n", "version": 2, "contracts": {"main": {"founder": founder}}})
    keys = [post("/people/ann.id", founder), post("/agents/a.id", (tmp_path / "agent.pub").read_text().strip())]
    rules = [{"op": "rule", "name": name, "formula": formula} for name, formula in RULES.items()]
    client.submit(sign(client.draft(log, "main", keys + rules), [person]))
    return log


@pytest.fixture
def gate(binaries, log, tmp_path):
    flags = ["--log", log, "--key", tmp_path / "agent.key", "--data", tmp_path / "calls"]
    return lambda url: RawAgent([binaries / "referee", "gate", "--url", url, *flags, *bank(tmp_path)])


@pytest.fixture
def liar(url, log, tmp_path):
    key = SigningKey(bytes.fromhex(json.loads((tmp_path / "data/referee.key").read_text())["secret_key"]))
    identity = json.loads((tmp_path / "data/format.json").read_text())
    with Liar(identity, key, log, Client(url).fetch(f"/{log}/export").splitlines()[:-1]) as liar:
        liar.url = f"http://127.0.0.1:{liar.server_port}"
        threading.Thread(target=liar.serve_forever).start()
        yield liar
        liar.shutdown()


def with_forged_approval(entry):
    return {**entry, "signatures": {**entry["signatures"], bytes(SigningKey.generate().verify_key).hex(): "0" * 128}}


@pytest.mark.parametrize(
    "amount, forge, reason",
    [
        (900, lambda entry: entry, "should have been refused as rule_refused"),
        (900, with_forged_approval, "is not valid"),
        (900, lambda entry: None, "does not serve it"),
        (
            900,
            lambda entry: {**entry, "kind": "refusal", "error": {"code": "rule_refused", "rules": ["daily", "each"]}},
            "not",
        ),
        (100, lambda entry: {**entry, "time": entry["time"] + 30 * 60_000}, "put the wrong clock right"),
    ],
)
def test_a_false_verdict_gets_no_tool_run(liar, gate, tmp_path, amount, forge, reason):
    with gate(liar.url) as agent:
        # While it tells the truth, the stand-in is as good as a real referee.
        assert agent.call("pay", {"amount": 60}).status == "ran"
        liar.forge = forge
        answer = agent.call("pay", {"amount": amount})
        assert answer.text.startswith("The call was not run") and reason in answer.text[20:]
    assert paid(tmp_path) == [{"amount": 60}]


def test_a_receipt_for_another_history_gets_no_tool_run(liar, gate, tmp_path):
    liar.signs_what_it_serves = False
    with gate(liar.url) as agent:
        assert agent.call("pay", {"amount": 60}).status == "unsound"
    assert paid(tmp_path) == []


def test_a_referee_that_forgets_what_was_spent_gets_no_tool_run(referee, gate, tmp_path):
    referee.kill()
    shutil.copytree(tmp_path / "data", tmp_path / "earlier")
    referee.start()
    with gate(referee.url) as agent:
        assert [agent.call("pay", {"amount": 100}).status for _ in range(3)] == ["ran", "ran", "refused"]
        referee.kill()
        assert agent.call("balance", {}).status == "unavailable"
    shutil.rmtree(tmp_path / "data")
    (tmp_path / "earlier").rename(tmp_path / "data")
    referee.start()
    with gate(referee.url) as agent:
        assert {agent.call("pay", {"amount": amount}).status for amount in range(1, 6)} == {"unsound"}
    assert len(paid(tmp_path)) == 2
