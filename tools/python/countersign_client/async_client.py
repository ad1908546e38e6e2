"""The client for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Sequence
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


class AsyncClient:
    """One contract at a referee. Its arguments and calls are those of `Client`, where each is described."""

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
        self._http = httpx.AsyncClient(**http_settings(url, token))
        self._patience = patience

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def status(self) -> Json:
        return await self._run(self._calls.status())

    async def state(self) -> Json:
        return await self._run(self._calls.state())

    async def draft(
        self,
        actions: Sequence[Json],
        *,
        expires: timedelta | int | None = None,
        nonce: str | None = None,
        on_head: bool = False,
    ) -> Commit:
        return await self._run(self._calls.draft(actions, expires, nonce, on_head))

    async def draft_move(self, move: str, status: Json | None = None) -> Commit:
        return await self._run(self._calls.draft_move(move, status))

    async def propose(self, commit: Commit, *keys: Key, allow_changes: bool = False) -> Outcome:
        return await self._run(self._calls.propose(commit, keys, allow_changes))

    async def cosign(self, proposal: Proposal, *keys: Key, allow_changes: bool = False) -> Outcome:
        return await self._run(self._calls.cosign(proposal, keys, allow_changes))

    async def submit(self, envelope: Envelope) -> Outcome:
        return await self._run(self._calls.submit(envelope))

    async def decline(self, commit: Commit, key: Key) -> int:
        return await self._run(self._calls.decline(commit, key))

    async def wait(self, outcome: Outcome, timeout: float | None = None) -> Outcome:
        return await self._run(self._calls.wait(outcome, timeout))

    async def proposals(self) -> list[Proposal]:
        return await self._run(self._calls.proposals())

    async def proposal(self, commit_id: str) -> Proposal:
        return await self._run(self._calls.proposal(commit_id))

    async def preview(self, commit: Commit) -> Proposal:
        return await self._run(self._calls.preview(commit))

    async def checkpoint(self) -> Checkpoint:
        return await self._run(self._calls.checkpoint())

    async def verify(self, outcome: Outcome) -> Checkpoint:
        return await self._run(self._calls.verify(outcome))

    async def follow(self) -> AsyncIterator[Event]:
        path, cursor, retries = f"{self._calls.contract_path}/proposals/events", "", Retries(self._patience)
        while True:
            try:
                async with self._http.stream("GET", path, params={"after": cursor}) as response:
                    if not response.is_success:
                        await response.aread()
                        await asyncio.sleep(retries.pause_after(response))
                        continue
                    check_is_stream(response)
                    retries = Retries(self._patience)
                    async for message in EventSource(response).aiter_sse():
                        if message.data:
                            cursor = message.id or cursor
                            yield self._calls.streamed_event(message.data)
                    raise httpx.ReadError("the stream has ended")
            except httpx.TransportError as error:
                await asyncio.sleep(retries.pause_after(error))

    async def _run(self, call: Call[T]) -> T:
        try:
            step = next(call)
            while True:
                try:
                    result = await (
                        asyncio.to_thread(step.key.sign, step.message)
                        if isinstance(step, Signing)
                        else self._send(step)
                    )
                except Refused as refused:
                    with reading_an_answer():
                        step = call.throw(refused)
                else:
                    with reading_an_answer():
                        step = call.send(result)
        except StopIteration as end:
            answer: T = end.value
            return answer

    async def _send(self, request: Request) -> bytes:
        method, retries = "GET" if request.body is None else "POST", Retries(self._patience, request.deadline)
        await asyncio.sleep(request.delay_seconds)
        while True:
            try:
                response = await self._http.request(method, request.path, json=request.body, timeout=retries.timeout())
            except httpx.TransportError as error:
                await asyncio.sleep(retries.pause_after(error))
                continue
            if response.is_success:
                return response.content
            await asyncio.sleep(retries.pause_after(response))
