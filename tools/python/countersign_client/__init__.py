"""Draft, sign and follow the commits of a Countersign contract.

key = load_key("agent.key")
with Client(url, log, "main") as client:
    outcome = client.propose(client.draft([action("PAY"), post("/pay/amount.num", 900)]), key)
    print(client.wait(outcome).index)
"""

from .async_client import AsyncClient
from .commits import Commit, Envelope, Json, action, delete, log_id, post, rule
from .documents import Event, Member, Outcome, Proposal, Refusal, StoredValue
from .errors import BadAnswer, CountersignError, Invalid, KeyUnusable, NeedsConsent, Refused, Stuck, Unreachable
from .keys import Key, load_key, verifies
from .proofs import Checkpoint, open_checkpoint, open_receipt, verifier_key
from .sync_client import Client

__all__ = [
    "AsyncClient",
    "BadAnswer",
    "Checkpoint",
    "Client",
    "Commit",
    "CountersignError",
    "Envelope",
    "Event",
    "Invalid",
    "Json",
    "Key",
    "KeyUnusable",
    "Member",
    "NeedsConsent",
    "Outcome",
    "Proposal",
    "Refusal",
    "Refused",
    "StoredValue",
    "Stuck",
    "Unreachable",
    "action",
    "delete",
    "load_key",
    "log_id",
    "open_checkpoint",
    "open_receipt",
    "post",
    "rule",
    "verifier_key",
    "verifies",
]
