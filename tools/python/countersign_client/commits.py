"""Commits, their actions, and the envelopes that carry their signatures."""

import json
from dataclasses import dataclass
from typing import Any

import rfc8785
from blake3 import blake3

from .errors import Invalid
from .keys import verifies
from .shapes import HEX_32, check_commit, matches, require

Json = dict[str, Any]


def post(path: str, value: object) -> Json:
    """The action that stores `value` at `path`, whose ending gives its type."""
    return {"op": "post", "path": path, "value": value}


def delete(path: str) -> Json:
    """The action that removes the value at `path`."""
    return {"op": "delete", "path": path}


def rule(name: str, formula: str) -> Json:
    """The action that adds a rule, for ever."""
    return {"op": "rule", "name": name, "formula": formula}


def action(name: str) -> Json:
    """A named action, such as PAY."""
    return {"op": "action", "name": name}


def log_id(origin: str, charter: Json) -> str:
    """The id of the log that `charter` makes at the referee with this `origin`."""
    return blake3(f"countersign/log/v1\n{origin}\n".encode() + rfc8785.dumps(charter)).hexdigest()


class Commit:
    """A well-formed commit. It keeps its own copy of `content`, so what is read from it is what is signed."""

    def __init__(self, content: Json) -> None:
        check_commit(content)
        try:
            self._canonical = rfc8785.dumps(content)
        except (rfc8785.CanonicalizationError, UnicodeError) as error:
            raise Invalid(f"it is not JSON: {error}") from None
        self.signed_bytes = b"countersign/v1\n" + self._canonical
        self.decline_bytes = b"countersign/decline/v1\n" + self._canonical
        self.id = blake3(self.signed_bytes).hexdigest()
        self.log: str = content["log"]
        self.contract: str = content["contract"]
        # In Unix milliseconds.
        self.expires: int | None = content.get("expires")

    def to_json(self) -> Json:
        return dict(json.loads(self._canonical))

    @property
    def actions(self) -> list[Json]:
        return list(self.to_json()["actions"])

    @property
    def names(self) -> list[str]:
        """Its named actions."""
        return [one["name"] for one in self.actions if one["op"] == "action"]

    @property
    def posts(self) -> Json:
        """The values that it posts, by path."""
        return {one["path"]: one["value"] for one in self.actions if one["op"] == "post"}

    @property
    def changes_who_decides(self) -> bool:
        """Whether it adds a rule, or posts or deletes a key."""
        return any(one["op"] == "rule" or one.get("path", "").endswith(".id") for one in self.actions)

    def __repr__(self) -> str:
        return f"Commit({self.to_json()!a})"


@dataclass(frozen=True)
class Envelope:
    """A commit, and signatures on it by public key."""

    commit: Commit
    signatures: dict[str, str]

    @classmethod
    def parse(cls, text: str | bytes) -> "Envelope":
        """Reads an envelope or a draft file as strictly as a referee does, and verifies its signatures."""

        def unique(members: list[tuple[str, object]]) -> Json:
            require(len(dict(members)) == len(members), "an object has one key twice")
            return dict(members)

        def integer(digits: str) -> int:
            require(digits != "-0", "write -0 as 0")
            return int(digits)

        try:
            content = json.loads(text, object_pairs_hook=unique, parse_int=integer)
        except (ValueError, RecursionError) as error:
            raise Invalid(f"it is not JSON: {error}") from None
        require(isinstance(content, dict) and content.keys() == {"commit", "signatures"}, "it is no envelope")
        return cls.from_json(content)

    @classmethod
    def from_json(cls, content: Json) -> "Envelope":
        """The members `commit` and `signatures` of `content`. The signatures are verified."""
        commit, signatures = Commit(content["commit"]), content["signatures"]
        require(isinstance(signatures, dict), "`signatures` must be an object")
        for key, signature in signatures.items():
            require(matches(HEX_32, key) and matches(HEX_32 * 2, signature), "keys and signatures are lower-case hex")
            if not verifies(key, commit.signed_bytes, signature):
                raise Invalid(f"the signature by {key} is not valid", "bad_signature")
        return cls(commit, dict(signatures))

    def to_json(self) -> Json:
        return {"commit": self.commit.to_json(), "signatures": self.signatures}
