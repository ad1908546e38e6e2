"""The installed Python package. tests/python/test_libraries.py sets up the referee and the keys, and runs this."""

import asyncio
import dataclasses
import json
import os
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import countersign_client as cs
import pytest


def vectors(name):
    return json.loads(Path("vectors", f"{name}.json").read_text())


def key(name, passphrase=None):
    return cs.load_key(Path(os.environ["KEYS"], name), passphrase)


def pay(amount):
    return [cs.action("PAY"), cs.post("/pay/amount.num", amount)]


@pytest.fixture
def client():
    with cs.Client(referee_key=os.environ["REFEREE_KEY"]) as client:
        yield client


def test_it_is_the_installed_package_with_its_types_and_the_small_client():
    import countersign

    folder = Path(cs.__file__).parent
    assert folder.parent.name == "site-packages" == Path(countersign.__file__).parent.name
    assert (folder / "py.typed").exists()


@pytest.mark.parametrize("name", ["commits", "commits-v2"])
def test_the_vectors_of_commits(name):
    for case in vectors(name)["valid"]:
        envelope, signer = cs.Envelope.parse(case["body"]), cs.Key.from_seed(bytes.fromhex(case["seed"]))
        assert (envelope.commit.id, envelope.commit.signed_bytes.decode()) == (case["id"], case["signed"])
        assert envelope.signatures[signer.public] == signer.sign(envelope.commit.signed_bytes).hex()
    for case in vectors(name)["invalid"]:
        with pytest.raises(cs.Invalid) as refused:
            cs.Envelope.parse(case["body"])
        assert refused.value.code == case["code"], case["name"]
    for case in vectors(name).get("declines", []):
        assert cs.Commit(json.loads(case["body"])["commit"]).decline_bytes.decode() == case["signed"]


def test_the_vectors_of_signatures_trees_and_receipts():
    for case in vectors("signatures")["cases"]:
        assert cs.verifies(case["key"], case["message"].encode(), case["signature"]) == case["valid"], case["name"]
    for case in vectors("trees")["cases"]:
        referee = cs.Key.from_seed(bytes.fromhex(case["seed"])).public
        assert cs.log_id(case["origin"], case["charter"]) == case["log"]
        assert cs.verifier_key(case["origin"], case["log"], referee) == case["vkey"]
        assert cs.open_checkpoint(case["checkpoint"], referee).size == len(case["leaves"])
    for case in vectors("receipts")["cases"]:
        try:
            cs.open_receipt(case["receipt"], case["entry"].encode(), case["key"])
        except cs.BadAnswer:
            assert not case["valid"], case["name"]
        else:
            assert case["valid"], case["name"]


def test_a_proposal_is_seen_signed_and_proved(client):
    outcome = client.propose(client.draft(pay(900)), key("ann.key"))
    assert [refusal.name for refusal in outcome.missing] == ["two"]
    proposal = client.proposal(outcome.envelope.commit.id)
    assert proposal.waits_for(key("bo.key")) and not proposal.waits_for(key("ann.key"))
    for shown in ["900", "'/limit.num' = 1000", "expires", "/board/ann.id"]:
        assert shown in str(proposal)
    client.cosign(proposal, key("cy", "secret"))
    accepted = client.wait(outcome)
    assert client.verify(accepted).size == client.checkpoint().size == accepted.index + 1
    with pytest.raises(cs.BadAnswer):
        client.verify(dataclasses.replace(accepted, envelope=cs.Envelope(client.draft(pay(1)), {})))


def test_the_async_client_follows_and_signs_through_the_agent():
    async def together():
        async with cs.AsyncClient() as client:
            commit, di = await client.draft(pay(7)), key("di.pub")
            waiting = asyncio.create_task(client.wait(await client.propose(commit, key("ann.key"))))
            async for event in client.follow():
                if event.proposal and event.proposal.id == commit.id:
                    if event.kind == "accepted":
                        return event.index, (await waiting).index
                    await client.cosign(event.proposal, di)

    heard, waited_for = asyncio.run(together())
    assert heard == waited_for


def test_a_wait_ends_when_nothing_can_help(client):
    with pytest.raises(cs.Stuck, match="limit"):
        client.wait(client.propose(client.draft(pay(1001)), key("ann.key")))
    with pytest.raises(cs.Refused) as refused:
        client.wait(client.propose(client.draft(pay(2), expires=timedelta(seconds=2)), key("ann.key")))
    assert refused.value.code == "expired"
    outcome = client.propose(client.draft(pay(3)), key("ann.key"))
    with pytest.raises(TimeoutError):
        client.wait(outcome, timeout=0.2)
    for other in [key("bo.key"), key("cy", "secret"), key("di.pub")]:
        client.decline(outcome.envelope.commit, other)
    with pytest.raises(cs.Stuck):
        client.wait(outcome)


def test_rules_and_keys_are_signed_only_with_consent(client):
    size = client.status()["size"]
    for change in [cs.rule("r", "true"), cs.post("/x.id", key("bo.key").public), cs.delete("/board/bo.id")]:
        with pytest.raises(cs.NeedsConsent):
            client.propose(client.draft([change]), key("ann.key"))
    assert client.status()["size"] == size
    commit = client.draft([cs.rule("r", "true")])
    assert client.propose(commit, key("ann.key"), key("bo.key"), allow_changes=True).accepted


def test_a_key_that_cannot_sign_says_why():
    cases = [("cy", None, "encrypted"), ("cy", "wrong", "passphrase"), ("other_type", None, "only Ed25519")]
    for name, passphrase, why in [*cases, ("other_type.pub", None, "only Ed25519"), ("ann.pub", None, "no private")]:
        with pytest.raises(cs.KeyUnusable, match=why):
            key(name, passphrase)


@pytest.mark.parametrize("answer", ["null", "[1]", '{"id": "ID"}', '{"id": "ID", "index": null, "receipt": ""}', "<p>"])
def test_an_odd_answer_is_no_acceptance(client, answer):
    commit = client.draft(pay(1))

    class Odd(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answer.replace("ID", commit.id).encode())

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Odd) as server, cs.Client(f"127.0.0.1:{server.server_port}") as odd:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for call in [lambda: odd.propose(commit, key("ann.key")), odd.proposals, lambda: next(odd.follow())]:
            with pytest.raises(cs.BadAnswer):
                call()
        server.shutdown()
