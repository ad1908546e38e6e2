"""Keys: Countersign's own key files, OpenSSH's Ed25519 keys, and those in an ssh-agent."""

import base64
import json
import os
import re
import socket
from collections.abc import Callable
from pathlib import Path

from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

from .errors import KeyUnusable

LIST_KEYS, KEYS, SIGN, SIGNATURE = b"\x0b", b"\x0c", b"\x0d", b"\x0e"
# An agent may ask its owner before it signs.
AGENT_PATIENCE_SECONDS = 120
OTHER_TYPE = "only Ed25519 keys can sign here; make one with `ssh-keygen -t ed25519`"


def verifies(key: str, message: bytes, signature: str) -> bool:
    """Whether `signature` is that of `key` on `message`, by the strict rule that a referee uses. Both are in hex."""
    try:
        VerifyKey(bytes.fromhex(key)).verify(message, bytes.fromhex(signature))
    except (CryptoError, ValueError):
        return False
    return True


class Key:
    """A key that can sign. `public` is its public half in hex, and `sign` gives the 64 bytes of a signature."""

    def __init__(self, public: str, sign: Callable[[bytes], bytes]) -> None:
        self.public = public
        self.sign = sign

    @classmethod
    def from_seed(cls, seed: bytes) -> "Key":
        """The key of an RFC 8032 seed."""
        key = SigningKey(seed)
        return cls(bytes(key.verify_key).hex(), lambda message: key.sign(message).signature)

    def __repr__(self) -> str:
        return f"Key({self.public})"


def load_key(path: str | os.PathLike[str], passphrase: str | None = None) -> Key:
    """The key that a file stands for: a .key file, an OpenSSH private key, or the .pub file of a key in the ssh-agent.

    An encrypted file needs its `passphrase`, unless the agent has the key.
    """
    try:
        data = Path(path).expanduser().read_bytes()
        if b"{" in data[:8]:
            return _own_format(json.loads(data))
        text = data.decode("utf-8-sig").strip()
        if text.startswith("-----BEGIN"):
            return _openssh_private(text, passphrase)
        return _in_agent(_public_line(text))
    except (OSError, ValueError, KeyUnusable) as error:
        raise KeyUnusable(f"key file {path}: {error}") from None


def _own_format(content: dict[str, object]) -> Key:
    if content.get("version") != 1 or not re.fullmatch("[0-9a-fA-F]{64}", str(content.get("secret_key"))):
        raise KeyUnusable("it holds no private key of version 1; give a .key file that `contract keygen` made")
    key = Key.from_seed(bytes.fromhex(str(content["secret_key"])))
    if key.public != str(content.get("public_key")).lower():
        raise KeyUnusable("its two keys do not belong together, so it is damaged; restore it from a backup")
    return key


def _with_length(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


# What OpenSSH writes in front of the 32 bytes of an Ed25519 public key.
BLOB_START = _with_length(b"ssh-ed25519") + (32).to_bytes(4)


def _key_in(blob: bytes) -> bytes:
    _, start, rest = blob.partition(BLOB_START)
    if not start:
        raise KeyUnusable(OTHER_TYPE)
    return rest[:32]


def _public_line(text: str) -> bytes:
    if re.fullmatch("[0-9a-fA-F]{64}", text):
        return bytes.fromhex(text)
    words = text.split()
    if len(words) < 2 or not words[1].startswith("AAAA"):
        raise KeyUnusable("it holds no key; give a .key file, an OpenSSH private key, or a .pub file")
    if words[0] != "ssh-ed25519":
        raise KeyUnusable(OTHER_TYPE)
    return _key_in(base64.b64decode(words[1]))


def _openssh_private(text: str, passphrase: str | None) -> Key:
    # This import takes longer than all the others, and most programs never need it.
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_ssh_private_key

    # The public half comes first in the file, and is never encrypted.
    public = _key_in(base64.b64decode("".join(line for line in text.splitlines() if not line.startswith("-"))))
    try:
        private = load_ssh_private_key(text.encode(), None)
    except UnsupportedAlgorithm:
        return _in_agent(public, "its cipher cannot be read here; `ssh-add` it")
    except (TypeError, ValueError):
        if passphrase is None:
            return _in_agent(public, "it is encrypted; give its passphrase, or `ssh-add` it")
        try:
            private = load_ssh_private_key(text.encode(), passphrase.encode())
        except ValueError:
            raise KeyUnusable("the passphrase is wrong") from None
    if not isinstance(private, Ed25519PrivateKey):
        raise KeyUnusable(OTHER_TYPE)
    return Key.from_seed(private.private_bytes_raw())


def _in_agent(public: bytes, advice: str = "it holds no private key; give that file, or `ssh-add` it") -> Key:
    path = os.environ.get("SSH_AUTH_SOCK")
    if not path or BLOB_START + public not in _ask_agent(path, LIST_KEYS, KEYS):
        raise KeyUnusable(f"no ssh-agent has the key, and {advice}")

    def sign(message: bytes) -> bytes:
        no_flags = bytes(4)
        request = SIGN + _with_length(BLOB_START + public) + _with_length(message) + no_flags
        # The answer ends with the signature, after the name of its type.
        return _ask_agent(path, request, SIGNATURE)[-64:]

    return Key(public.hex(), sign)


def _ask_agent(path: str, request: bytes, expected: bytes) -> bytes:
    try:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as reader:
            connection.settimeout(AGENT_PATIENCE_SECONDS)
            connection.connect(path)
            connection.sendall(_with_length(request))
            answer = reader.read(int.from_bytes(reader.read(4)))
    except OSError as error:
        raise KeyUnusable(f"the ssh-agent at {path} does not answer ({error})") from None
    if not answer.startswith(expected):
        raise KeyUnusable("the ssh-agent refused; check with `ssh-add -l` that it has the key and is not locked")
    return answer
