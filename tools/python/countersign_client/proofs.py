"""Checkpoints and receipts, which are all that a referee signs."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass
from hashlib import sha256

from .errors import BadAnswer
from .keys import verifies

HASH = "[A-Za-z0-9+/]{43}="
NUMBER = "0|[1-9][0-9]{0,15}"
CHECKPOINT = re.compile(rf"((\S+)/([0-9a-f]{{64}}))\n({NUMBER})\n({HASH})\n(?:.+\n)*")
RECEIPT = re.compile(rf"c2sp\.org/tlog-proof@v1\n(?:extra .*\n)?index ({NUMBER})\n((?:{HASH}\n)*)\n((?s:.*))")
SIGNATURE_LINE = re.compile(r"^— (\S+) ([A-Za-z0-9+/]{91}=)$", re.MULTILINE)
ED25519 = b"\x01"


@dataclass(frozen=True)
class Checkpoint:
    """A referee's signed word that a log's first `size` entries have this `root`."""

    origin: str
    log: str
    size: int
    root: bytes


def _key_id(name: str, key: str) -> bytes:
    return sha256(f"{name}\n".encode() + ED25519 + bytes.fromhex(key)).digest()[:4]


def verifier_key(origin: str, log: str, key: str) -> str:
    """The C2SP verifier key of a log, for other tools that read signed notes."""
    name = f"{origin}/{log}"
    return f"{name}+{_key_id(name, key).hex()}+{b64encode(ED25519 + bytes.fromhex(key)).decode()}"


def open_checkpoint(note: str, key: str) -> Checkpoint:
    """The checkpoint in `note`, which must be signed by the referee's `key`."""
    text, _, lines = note.rpartition("\n\n")
    found = CHECKPOINT.fullmatch(text + "\n")
    if found is None:
        raise BadAnswer("the checkpoint is malformed")
    name, origin, log, size, root = found.groups()
    signed = [b64decode(encoded) for signer, encoded in SIGNATURE_LINE.findall(lines) if signer == name]
    signature = next((one[4:] for one in signed if one[:4] == _key_id(name, key)), b"")
    if not verifies(key, found.string.encode(), signature.hex()):
        raise BadAnswer(f"the checkpoint is not signed by {key}; check that this is the referee's key")
    return Checkpoint(origin, log, int(size), b64decode(root))


def _root(leaf: bytes, index: int, size: int, proof: list[bytes]) -> bytes | None:
    """The root to which an RFC 6962 `proof` leads from the leaf at `index`, if it has the right length."""
    if size == 1 or not proof:
        return leaf if size == 1 and not proof else None
    # The left subtree has the largest power of two that is less than the size, and the last hash is the other subtree.
    left_size = 1 << (size - 1).bit_length() - 1
    if index < left_size:
        left, right = _root(leaf, index, left_size, proof[:-1]), proof[-1]
        return left and sha256(b"\x01" + left + right).digest()
    inner = _root(leaf, index - left_size, size - left_size, proof[:-1])
    return inner and sha256(b"\x01" + proof[-1] + inner).digest()


def open_receipt(receipt: str, entry: bytes, key: str) -> tuple[int, Checkpoint]:
    """The index of `entry`, and the checkpoint by the referee's `key` in which `receipt` proves it to be."""
    found = RECEIPT.fullmatch(receipt)
    if found is None:
        raise BadAnswer("the receipt is malformed")
    index, proof, checkpoint = int(found[1]), list(map(b64decode, found[2].split())), open_checkpoint(found[3], key)
    leaf = sha256(b"\x00" + entry).digest()
    if index >= checkpoint.size or _root(leaf, index, checkpoint.size, proof) != checkpoint.root:
        raise BadAnswer("the receipt's proof does not lead from the entry to its checkpoint")
    return index, checkpoint
