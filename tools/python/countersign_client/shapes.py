"""Checking that JSON has the shape of a commit. What a rule's formula means is left to the referee."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any

from nacl.bindings import crypto_core_ed25519_add
from nacl.exceptions import CryptoError

from .errors import Invalid

MAX_INTEGER = 2**53 - 1
JSON_DEPTH = 32
ACTIONS = 256
NONCE_BYTES = 128
# From format version 2 on.
PATH_BYTES = 1024
HEX_32 = "[0-9a-f]{64}"
IDENTITY = (1).to_bytes(32, "little")
TIME = r"[Tt]([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)"


def require(holds: object, why: str) -> None:
    if not holds:
        raise Invalid(why)


def matches(pattern: str, text: object) -> bool:
    return isinstance(text, str) and re.fullmatch(pattern, text, re.ASCII) is not None


def _is_date(text: object) -> bool:
    if not matches(r"\d{4}-\d\d-\d\d", text):
        return False
    year, month, day = map(int, str(text).split("-"))
    try:
        # The calendar repeats every 400 years, and Python's has no year 0.
        date(year + 400 if year == 0 else year, month, day)
    except ValueError:
        return False
    return True


def _can_sign(key: object) -> bool:
    """Whether `key` is a point on the curve that is not of small order."""
    if not matches(HEX_32, key):
        return False
    point = bytes.fromhex(str(key))
    try:
        for _ in range(3):
            point = crypto_core_ed25519_add(point, point)
    except CryptoError:
        return False
    return point != IDENTITY


# For each ending of a path, what its value must be.
TYPES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "id": ("a public key of 64 lower-case hex digits", _can_sign),
    "text": ("a string", lambda value: isinstance(value, str)),
    "num": ("an integer", lambda value: type(value) is int),
    "bool": ("true or false", lambda value: isinstance(value, bool)),
    "date": ("a real date such as 2026-01-31", _is_date),
    "datetime": ("an RFC 3339 time", lambda value: matches(f".{{10}}{TIME}", value) and _is_date(value[:10])),
    "hash": ("64 hex digits", lambda value: matches("[0-9a-fA-F]{64}", value)),
    "json": ("JSON", lambda _: True),
}


def check_json(value: object, levels: int) -> None:
    """Checks that `value` has only exact integers, and no more than so many `levels` of arrays and objects."""
    if isinstance(value, dict | list):
        require(levels > 0, f"it has more than {JSON_DEPTH} levels of JSON; flatten it")
        for inner in value.values() if isinstance(value, dict) else value:
            check_json(inner, levels - 1)
    elif isinstance(value, int | float):
        is_exact = isinstance(value, int) and abs(value) <= MAX_INTEGER
        require(is_exact, f"{value} is no integer within ±(2^53−1); give amounts in their smallest unit")


def _check_action(action: Any) -> None:
    fields = {"post": {"path", "value"}, "delete": {"path"}, "rule": {"name", "formula"}, "action": {"name"}}
    op = action.get("op") if isinstance(action, dict) else None
    require(isinstance(op, str) and fields.get(op) == action.keys() - {"op"}, f"{action!r:.80} is no action")
    if op == "action":
        is_name = matches("(?!(POST|DELETE|RULE)$)[A-Z][A-Z0-9_]{0,63}", action["name"])
        require(is_name, f"{action['name']!r:.80} cannot name an action; use a word in capitals")
    elif op == "rule":
        is_rule = matches(r"[A-Za-z_]\w{0,63}", action["name"]) and isinstance(action["formula"], str)
        require(is_rule, "a rule needs a name of letters, digits and `_`, and its formula as text")
    else:
        path = action["path"]
        require(matches(rf"(/[\w-]+)+\.({'|'.join(TYPES)})", path), f"{path!r:.80} is no path like /pay/amount.num")
        description, admits = TYPES[path.rpartition(".")[2]]
        require(op == "delete" or admits(action["value"]), f"the value at {path} must be {description}")


def check_commit(commit: Any) -> None:
    require(isinstance(commit, dict), "a commit is an object")
    require(commit.keys() <= {"log", "contract", "parent", "expires", "nonce", "actions"}, "it has an unknown field")
    # A commit lies one level down in its envelope.
    check_json(commit, JSON_DEPTH - 1)
    require(matches(HEX_32, commit.get("log")), "`log` must be 64 lower-case hex digits")
    require(isinstance(commit.get("contract"), str), "`contract` must be a string")
    require("parent" in commit or "expires" in commit, "it needs a `parent`, or an expiry if it is to float")
    require(commit.get("parent") is None or matches(HEX_32, commit["parent"]), "`parent` must be a commit id or null")
    expires, nonce, actions = commit.get("expires", 0), commit.get("nonce", ""), commit.get("actions")
    require(type(expires) is int and expires >= 0, "`expires` must be a time in Unix milliseconds")
    is_nonce = isinstance(nonce, str) and len(nonce.encode(errors="replace")) <= NONCE_BYTES
    require(is_nonce, f"`nonce` must be text of {NONCE_BYTES} bytes at most")
    require(isinstance(actions, list) and 0 < len(actions) <= ACTIONS, f"it needs from 1 to {ACTIONS} actions")
    for action in actions:
        _check_action(action)
    paths = [action["path"] for action in actions if "path" in action]
    require(len(set(paths)) == len(paths), "it has one path twice")
    is_version_2 = "expires" in commit or "nonce" in commit
    require(not is_version_2 or all(len(path) <= PATH_BYTES for path in paths), f"a path has over {PATH_BYTES} bytes")
