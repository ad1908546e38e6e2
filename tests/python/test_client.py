"""The small Python client plays a whole game against the real referee."""

import subprocess
from pathlib import Path

import countersign
import pytest
from countersign import Client, Refused, post, sign
from nacl.signing import SigningKey

BOTH = {"op": "rule", "name": "both", "formula": "always(+all_signed(/team))"}


def public(key):
    return bytes(key.verify_key).hex()


def test_it_has_at_most_sixty_lines():
    assert len(Path(countersign.__file__).read_text().splitlines()) <= 60


def test_a_game_to_mate_passes_the_audit(url, binaries, tmp_path):
    client = Client(url)
    teams = {side: [SigningKey.generate(), SigningKey.generate()] for side in ("white", "black")}
    contracts = {side: {"founder": public(keys[0])} for side, keys in teams.items()}
    log = client.create({"nonce": "é\U0001f600", "contracts": contracts, "game": {"kind": "chess"}})
    for side, keys in teams.items():
        roster = [post(f"/team/k{n}.id", public(key)) for n, key in enumerate(keys)]
        client.submit(sign(client.draft(log, side, [*roster, BOTH]), keys[:1]))

    for agent, uci in [("pawn_f2", "f2f3"), ("pawn_e7", "e7e5"), ("pawn_g2", "g2g4"), ("queen_d8", "d8h4")]:
        commit = client.draft_move(log, agent, uci)
        first, second = teams[commit["contract"]]
        with pytest.raises(Refused) as refused:
            client.submit(sign(commit, [first]))
        assert [rule["name"] for rule in refused.value.args[0]["rules"]] == ["both"]
        (proposal,) = client.contract(log, commit["contract"])["proposals"]
        assert client.submit(sign(proposal["commit"], [second]))["ruling"]["uci"] == uci
    assert client.status(log)["game"]["result"] == "0-1"

    export = client.fetch(f"/{log}/export")
    audit = [binaries / "referee", "audit", "-", "--key", tmp_path / "data" / "format.json", "--log", log]
    assert subprocess.run(audit, input=export, capture_output=True, check=False).returncode == 0
