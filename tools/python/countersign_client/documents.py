"""What a referee says of proposals."""

import time
from dataclasses import dataclass
from typing import Any

from .commits import Commit, Envelope, Json
from .errors import BadAnswer, Invalid
from .keys import Key


@dataclass(frozen=True)
class Member:
    """A key, and the first path in the contract that holds it. A newcomer has no path yet."""

    key: str
    path: str | None


@dataclass(frozen=True)
class Refusal:
    """A rule, and why it refuses."""

    name: str
    why: str


@dataclass(frozen=True)
class StoredValue:
    """A value that rules read. It is None if the path has none. If it is `cut`, it is the start of its JSON."""

    path: str
    value: Any
    cut: bool


def refusals(rules: list[Json]) -> list[Refusal]:
    return [Refusal(rule["name"], rule["why"]) for rule in rules]


def _time(milliseconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(milliseconds // 1000))


def _members(members: list[Json]) -> list[Member]:
    return [Member(member["key"], member["path"]) for member in members]


@dataclass(frozen=True)
class Proposal:
    """A commit, and all that a signer should know of it.

    Its id, its commit and the keys of its signers have been verified. The rest is the referee's word.
    """

    envelope: Envelope
    # One of draft, open, accepted, expired and void.
    status: str
    signers: list[Member]
    declined: list[Member]
    # The rules that refuse it with the signatures that count.
    missing: list[Refusal]
    # The signers whom a rule forbids.
    not_counted: list[Member]
    # Those whose signatures would help; 128 at most.
    wanted: list[Member]
    # This is false if no further signatures can make it pass for now.
    can_pass: bool
    # The stored values that its rules may read; 32 at most.
    reads: list[StoredValue]
    reads_more: bool

    @classmethod
    def from_json(cls, content: Json, log: str, contract: str) -> "Proposal":
        try:
            envelope = Envelope.from_json(content)
        except Invalid as error:
            raise BadAnswer(f"the referee gave a proposal that is not valid: {error}") from None
        commit, signers = envelope.commit, _members(content["signers"])
        is_signed = sorted(signer.key for signer in signers) == sorted(envelope.signatures)
        if (commit.id, commit.log, commit.contract) != (content["id"], log, contract) or not is_signed:
            raise BadAnswer(f"proposal {commit.id} is not the signed commit for this contract that it claims to be")
        return cls(
            envelope,
            content["status"],
            signers,
            _members(content["declined"]),
            refusals(content["missing"]),
            _members([left_out["signer"] for left_out in content["not_counted"]]),
            _members(content["wanted"]),
            content["can_pass"],
            [StoredValue(read["path"], read["value"], read["cut"]) for read in content["reads"]],
            content["reads_more"],
        )

    @property
    def commit(self) -> Commit:
        return self.envelope.commit

    @property
    def id(self) -> str:
        return self.commit.id

    def waits_for(self, key: Key) -> bool:
        """Whether it is open, and a signature by `key` would help it."""
        return self.status == "open" and any(member.key == key.public for member in self.wanted)

    def __str__(self) -> str:
        """What a person should read before signing it. It is ASCII, so it is safe to print."""
        lines = [f"commit {self.id}", *(f"  {one!a}" for one in self.commit.actions)]
        lines += [f"  its rules read {read.path!a} = {read.value!a}{'...' * read.cut}" for read in self.reads]
        lines += ["  its rules read more values"] * self.reads_more
        expires, nonce = self.commit.expires, self.commit.to_json().get("nonce")
        lines.append("  it names the head" if expires is None else f"  it expires at {_time(expires)}")
        lines += [f"  its nonce is {nonce!a}"] * (nonce is not None)
        lines += [f"  declined by {member.path or member.key!a}" for member in self.declined]
        lines.append(f"  signed by {[signer.path or signer.key for signer in self.signers]!a}")
        return "\n".join(lines + [f"  refused so far by {rule.name!a}: {rule.why!a}" for rule in self.missing])


@dataclass(frozen=True)
class Event:
    """One piece of news about a contract's proposals."""

    # One of start, opened, signed, declined, changed, expired, void, accepted and ruling.
    kind: str
    proposal: Proposal | None
    # The entry that it comes from, if it does, and what the game made of that.
    index: int | None
    ruling: Json | None

    @classmethod
    def from_json(cls, content: Json, log: str, contract: str) -> "Event":
        proposal = Proposal.from_json(content["proposal"], log, contract) if "proposal" in content else None
        return cls(content["event"], proposal, content.get("index"), content.get("ruling"))


@dataclass(frozen=True)
class Outcome:
    """What has come of sending `envelope`. Until it is accepted it has no entry, and `missing` says what it lacks."""

    envelope: Envelope
    missing: list[Refusal]
    index: int | None = None
    receipt: str | None = None
    ruling: Json | None = None

    @property
    def accepted(self) -> bool:
        return self.index is not None
