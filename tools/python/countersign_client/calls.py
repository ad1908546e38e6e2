"""Each call of a client, written once for the blocking client and the async one.

A call is a generator. It yields each step that has to wait, and the client sends it the bytes that the step gave.
"""

import json
import os
import secrets
import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar
from urllib.parse import quote

import rfc8785

from .commits import Commit, Envelope, Json, post
from .documents import Event, Outcome, Proposal, refusals
from .errors import BadAnswer, Invalid, NeedsConsent, Refused, Stuck, reading_an_answer
from .keys import Key
from .proofs import Checkpoint, open_checkpoint, open_receipt
from .shapes import HEX_32, matches, require

USUAL_LIFETIME = timedelta(hours=24)
# This keeps a wait from spinning if something answers its long polls at once.
PAUSE_AFTER_NO_NEWS_SECONDS = 0.1


@dataclass(frozen=True)
class Request:
    """A GET, or with a body a POST. A refusal is raised in the call. `deadline` is a `time.monotonic()`."""

    path: str
    body: Json | None = None
    deadline: float | None = None
    delay_seconds: float = 0


@dataclass(frozen=True)
class Signing:
    """A signature, which may have to wait for an ssh-agent."""

    key: Key
    message: bytes


T = TypeVar("T")
Call = Generator[Request | Signing, bytes, T]


def _document(request: Request) -> Call[Any]:
    answer = yield request
    try:
        return json.loads(answer)
    except ValueError:
        raise BadAnswer("the answer is not JSON; check that the URL is a referee's") from None


class Calls:
    """The calls about one contract."""

    def __init__(self, log: str | None, contract: str, referee_key: str | None) -> None:
        self.log = (log or os.environ.get("COUNTERSIGN_LOG", "")).strip().lower()
        require(matches(HEX_32, self.log), "give the log's id of 64 hex digits, or set COUNTERSIGN_LOG")
        self.contract = contract
        self.referee_key = referee_key and referee_key.strip().lower()
        self.log_path = f"/v1/logs/{self.log}"
        self.contract_path = f"{self.log_path}/contracts/{quote(contract, safe='')}"

    def status(self) -> Call[Json]:
        return dict((yield from _document(Request(self.log_path))))

    def state(self) -> Call[Json]:
        return dict((yield from _document(Request(f"{self.contract_path}?proposals=0")))["state"])

    def _on_head(self, status: Json, actions: Sequence[Json]) -> Json:
        require(self.contract in status["contracts"], f"the log has no contract {self.contract!r}")
        head = status["contracts"][self.contract]["head"]
        return {"log": self.log, "contract": self.contract, "parent": head, "actions": list(actions)}

    def draft(
        self, actions: Sequence[Json], expires: timedelta | int | None, nonce: str | None, on_head: bool
    ) -> Call[Commit]:
        status = yield from self.status()
        content = self._on_head(status, actions)
        commit = Commit(content)
        if status.get("version", 1) == 1:
            require(expires is None and nonce is None, "this log is of version 1, which has no expiry and no nonce")
            return commit
        is_game_action = "game" in status and commit.names
        if not (on_head or content["parent"] is None or commit.changes_who_decides or is_game_action):
            del content["parent"]
            expires = USUAL_LIFETIME if expires is None else expires
            nonce = secrets.token_hex(16) if nonce is None else nonce
        if isinstance(expires, timedelta):
            expires = status["time"] + expires // timedelta(milliseconds=1)
        terms = {"expires": expires, "nonce": nonce}
        return Commit(content | {name: value for name, value in terms.items() if value is not None})

    def draft_move(self, move: str, status: Json | None) -> Call[Commit]:
        status = status or (yield from self.status())
        game = status.get("game", {})
        legal = next((one for one in game.get("legal", []) if move in (one["uci"], one["san"])), None)
        if legal is None or game["turn"] != self.contract:
            raise Invalid(f"{move!r} is no legal move for {self.contract} now", "illegal_move")
        turn = [post("/turn/ply.num", game["ply"]), post("/turn/fen.text", game["fen"])]
        return Commit(self._on_head(status, [post(f"/moves/{legal['agent']}.text", legal["uci"]), *turn]))

    def sign(self, commit: Commit, keys: Sequence[Key], allow_changes: bool) -> Call[Envelope]:
        require(keys, "give at least one key")
        require((commit.log, commit.contract) == (self.log, self.contract), "the commit is for another contract")
        if commit.changes_who_decides and allow_changes is not True:
            raise NeedsConsent("the commit adds a rule or changes keys; if you have read it, pass allow_changes=True")
        signatures = {}
        for key in keys:
            signatures[key.public] = (yield Signing(key, commit.signed_bytes)).hex()
        return Envelope(commit, signatures)

    def _send(self, envelope: Envelope, request: Request) -> Call[Outcome]:
        try:
            answer = yield from _document(request)
        except Refused as refused:
            if refused.code != "rule_refused":
                raise
            return Outcome(envelope, refusals(refused.problem["rules"]))
        is_acceptance = isinstance(answer["index"], int) and isinstance(answer["receipt"], str)
        if answer["id"] != envelope.commit.id or not is_acceptance:
            raise BadAnswer("the answer is no acceptance of this commit")
        return Outcome(envelope, [], answer["index"], answer["receipt"], answer.get("ruling"))

    def submit(self, envelope: Envelope, deadline: float | None = None) -> Call[Outcome]:
        return self._send(envelope, Request(f"{self.log_path}/commits", envelope.to_json(), deadline))

    def propose(self, commit: Commit, keys: Sequence[Key], allow_changes: bool) -> Call[Outcome]:
        return (yield from self.submit((yield from self.sign(commit, keys, allow_changes))))

    def cosign(self, proposal: Proposal, keys: Sequence[Key], allow_changes: bool) -> Call[Outcome]:
        envelope = yield from self.sign(proposal.commit, keys, allow_changes)
        request = Request(f"{self.log_path}/proposals/{proposal.id}/signatures", {"signatures": envelope.signatures})
        try:
            return (yield from self._send(envelope, request))
        except Refused as refused:
            if refused.code != "not_found":
                raise
        # The referee no longer has the commit. Sent in full, it either opens again or gets its true verdict.
        return (yield from self.submit(envelope))

    def decline(self, commit: Commit, key: Key) -> Call[int]:
        require((commit.log, commit.contract) == (self.log, self.contract), "the commit is for another contract")
        envelope = Envelope(commit, {key.public: (yield Signing(key, commit.decline_bytes)).hex()})
        return int((yield from _document(Request(f"{self.log_path}/declines", envelope.to_json())))["index"])

    def event(self, content: Json) -> Event:
        return Event.from_json(content, self.log, self.contract)

    def streamed_event(self, data: str) -> Event:
        with reading_an_answer():
            return self.event(json.loads(data))

    def _news(self, cursor: int | None, deadline: float | None = None, delay_seconds: float = 0) -> Call[Json]:
        path = f"{self.contract_path}/proposals?after={'' if cursor is None else cursor}"
        return dict((yield from _document(Request(path, None, deadline, delay_seconds))))

    def proposals(self) -> Call[list[Proposal]]:
        events = map(self.event, (yield from self._news(None))["events"])
        return [event.proposal for event in events if event.proposal]

    def _view(self, commit_id: str, request: Request) -> Call[Proposal]:
        proposal = Proposal.from_json((yield from _document(request)), self.log, self.contract)
        if proposal.id != commit_id:
            raise BadAnswer(f"the answer is not about the commit {commit_id}")
        return proposal

    def proposal(self, commit_id: str) -> Call[Proposal]:
        require(matches(HEX_32, commit_id), "a commit's id is 64 lower-case hex digits")
        return self._view(commit_id, Request(f"{self.log_path}/proposals/{commit_id}"))

    def preview(self, commit: Commit, deadline: float | None = None) -> Call[Proposal]:
        return self._view(commit.id, Request(f"{self.log_path}/preview", Envelope(commit, {}).to_json(), deadline))

    def wait(self, outcome: Outcome, timeout: float | None) -> Call[Outcome]:
        deadline = None if timeout is None else time.monotonic() + timeout
        envelope, cursor, delay_seconds = outcome.envelope, None, 0.0
        while not outcome.accepted:
            news = yield from self._news(cursor, deadline, delay_seconds)
            delay_seconds = 0 if news["events"] else PAUSE_AFTER_NO_NEWS_SECONDS
            cursor = news["cursor"]
            about = [event.get("proposal", {}).get("id", event["event"]) for event in news["events"]]
            if "start" not in about and envelope.commit.id not in about:
                continue
            # Sending it again gives the receipt or the final refusal, and refills a pool that the referee has lost.
            outcome = yield from self.submit(envelope, deadline)
            if outcome.accepted:
                break
            proposal = yield from self.preview(envelope.commit, deadline)
            if proposal.status == "accepted" or (proposal.status == "open" and not proposal.missing):
                left_out = {member.key for member in proposal.not_counted}
                counted = {key: one for key, one in proposal.envelope.signatures.items() if key not in left_out}
                outcome = yield from self.submit(Envelope(envelope.commit, counted), deadline)
            elif proposal.status != "open" or not proposal.can_pass:
                raise Stuck(proposal)
        return outcome

    def _trusted_key(self) -> str:
        require(matches(HEX_32, self.referee_key), "give the client the referee's public key, as referee_key")
        return str(self.referee_key)

    def _of_this_log(self, checkpoint: Checkpoint) -> Checkpoint:
        if checkpoint.log != self.log:
            raise BadAnswer("the checkpoint is for another log")
        return checkpoint

    def checkpoint(self) -> Call[Checkpoint]:
        key = self._trusted_key()
        note = yield Request(f"{self.log_path}/checkpoint")
        return self._of_this_log(open_checkpoint(note.decode(errors="replace"), key))

    def verify(self, outcome: Outcome) -> Call[Checkpoint]:
        key = self._trusted_key()
        require(outcome.accepted, "the commit has not been accepted, so it has no receipt; wait for it first")
        page = yield from _document(Request(f"{self.log_path}/entries?start={outcome.index}&limit=1"))
        entry: Json = next(iter(page["entries"]), {})
        index, checkpoint = open_receipt(str(outcome.receipt), rfc8785.dumps(entry), key)
        is_meant = entry.get("kind") == "commit" and entry.get("id") == outcome.envelope.commit.id
        if index != outcome.index or not is_meant:
            raise BadAnswer("the receipt is for an entry that does not accept the commit")
        return self._of_this_log(checkpoint)
