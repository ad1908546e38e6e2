"""The blocking client."""

import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Self

import httpx
from httpx_sse import EventSource

from .calls import Call, Calls, Request, Signing, T
from .commits import Commit, Envelope, Json
from .documents import Event, Outcome, Proposal
from .errors import Refused, reading_an_answer
from .keys import Key
from .proofs import Checkpoint
from .retries import Retries, check_is_stream, http_settings


class Client:
    """One contract at a referee.

    `url`, `log` and `token` default to COUNTERSIGN_URL, COUNTERSIGN_LOG and COUNTERSIGN_TOKEN. `referee_key` is needed
    to verify receipts and checkpoints. A referee that is busy or away is tried again for `patience` seconds.
    """

    def __init__(
        self,
        url: str | None = None,
        log: str | None = None,
        contract: str = "main",
        *,
        referee_key: str | None = None,
        token: str | None = None,
        patience: float = 60,
    ) -> None:
        self._calls = Calls(log, contract, referee_key)
        self._http = httpx.Client(**http_settings(url, token))
        self._patience = patience

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def status(self) -> Json:
        """Where the log stands, and its game if it is one."""
        return self._run(self._calls.status())

    def state(self) -> Json:
        """The contract's values, by path."""
        return self._run(self._calls.state())

    def draft(
        self,
        actions: Sequence[Json],
        *,
        expires: timedelta | int | None = None,
        nonce: str | None = None,
        on_head: bool = False,
    ) -> Commit:
        """A commit with these actions. It floats where it can, unless it adds a rule, changes keys, or is `on_head`.

        `expires` is a length of time or a time in Unix milliseconds. A floating commit lasts 24 hours without it, and
        gets a random `nonce`. Members who give the same time and nonce get the same commit.
        """
        return self._run(self._calls.draft(actions, expires, nonce, on_head))

    def draft_move(self, move: str, status: Json | None = None) -> Commit:
        """The commit for a chess move in UCI or SAN. A `status` that has just been read spares a request."""
        return self._run(self._calls.draft_move(move, status))

    def propose(self, commit: Commit, *keys: Key, allow_changes: bool = False) -> Outcome:
        """Signs `commit` and sends it. One that adds a rule or changes keys is signed only with `allow_changes`."""
        return self._run(self._calls.propose(commit, keys, allow_changes))

    def cosign(self, proposal: Proposal, *keys: Key, allow_changes: bool = False) -> Outcome:
        """The same for someone else's proposal. Only the signatures are sent."""
        return self._run(self._calls.cosign(proposal, keys, allow_changes))

    def submit(self, envelope: Envelope) -> Outcome:
        """Sends a commit that has been signed elsewhere."""
        return self._run(self._calls.submit(envelope))

    def decline(self, commit: Commit, key: Key) -> int:
        """Refuses `commit` for good, takes back any signature by `key`, and gives the index of the entry."""
        return self._run(self._calls.decline(commit, key))

    def wait(self, outcome: Outcome, timeout: float | None = None) -> Outcome:
        """Waits until the commit is accepted. It raises Refused if that has expired or is void, Stuck if no signature
        can help it, and TimeoutError after `timeout` seconds."""
        return self._run(self._calls.wait(outcome, timeout))

    def proposals(self) -> list[Proposal]:
        """The open proposals."""
        return self._run(self._calls.proposals())

    def proposal(self, commit_id: str) -> Proposal:
        """One proposal that is open or has been accepted."""
        return self._run(self._calls.proposal(commit_id))

    def preview(self, commit: Commit) -> Proposal:
        """What a signer should know of `commit`. The referee keeps nothing."""
        return self._run(self._calls.preview(commit))

    def checkpoint(self) -> Checkpoint:
        """The log's latest checkpoint, verified."""
        return self._run(self._calls.checkpoint())

    def verify(self, outcome: Outcome) -> Checkpoint:
        """Verifies that the receipt proves an entry that accepts the commit. Only an audit checks the verdict."""
        return self._run(self._calls.verify(outcome))

    def follow(self) -> Iterator[Event]:
        """`start` and the open proposals, and then each event as it happens. After a restart, `start` comes again."""
        path, cursor, retries = f"{self._calls.contract_path}/proposals/events", "", Retries(self._patience)
        while True:
            try:
                with self._http.stream("GET", path, params={"after": cursor}) as response:
                    if not response.is_success:
                        response.read()
                        time.sleep(retries.pause_after(response))
                        continue
                    check_is_stream(response)
                    retries = Retries(self._patience)
                    for message in EventSource(response).iter_sse():
                        if message.data:
                            cursor = message.id or cursor
                            yield self._calls.streamed_event(message.data)
                    raise httpx.ReadError("the stream has ended")
            except httpx.TransportError as error:
                time.sleep(retries.pause_after(error))

    def _run(self, call: Call[T]) -> T:
        try:
            step = next(call)
            while True:
                try:
                    result = step.key.sign(step.message) if isinstance(step, Signing) else self._send(step)
                except Refused as refused:
                    with reading_an_answer():
                        step = call.throw(refused)
                else:
                    with reading_an_answer():
                        step = call.send(result)
        except StopIteration as end:
            answer: T = end.value
            return answer

    def _send(self, request: Request) -> bytes:
        method, retries = "GET" if request.body is None else "POST", Retries(self._patience, request.deadline)
        time.sleep(request.delay_seconds)
        while True:
            try:
                response = self._http.request(method, request.path, json=request.body, timeout=retries.timeout())
            except httpx.TransportError as error:
                time.sleep(retries.pause_after(error))
                continue
            if response.is_success:
                return response.content
            time.sleep(retries.pause_after(response))
