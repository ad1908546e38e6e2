"""One member of a chess team: `agent.py SIDE KEY_FILE [captain]`. It knows no key but its own."""

import sys
from contextlib import suppress

from countersign_client import Client, Refused, load_key

side, key, is_captain = sys.argv[1], load_key(sys.argv[2]), "captain" in sys.argv[3:]


def propose_a_move(client: Client) -> None:
    """The choice depends on the position alone, so a captain who is asked twice proposes the same commit."""
    status = client.status()
    game = status["game"]
    if game["turn"] == side and game["result"] == "*":
        moves = sorted(move["san"] for move in game["legal"])
        best = [san for san in moves if "#" in san] or [san for san in moves if "x" in san] or moves
        client.propose(client.draft_move(best[game["ply"] % len(best)], status), key)


with Client(contract=side) as client:
    for event in client.follow():
        # The game may move on before an answer arrives, which is then refused.
        with suppress(Refused):
            if event.proposal and event.proposal.waits_for(key):
                client.cosign(event.proposal, key)
            elif is_captain and event.kind in ("start", "ruling"):
                propose_a_move(client)
