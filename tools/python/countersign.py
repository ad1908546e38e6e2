"""A complete Countersign client. A refusal raises Refused, whose argument is the problem document."""

import json
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

import rfc8785
from nacl.signing import SigningKey

Json = dict[str, Any]


class Refused(Exception):
    pass


def post(path: str, value: object) -> Json:
    return {"op": "post", "path": path, "value": value}


def sign(commit: Json, keys: list[SigningKey]) -> Json:
    message = b"countersign/v1\n" + rfc8785.dumps(commit)
    return {"commit": commit, "signatures": {bytes(k.verify_key).hex(): k.sign(message).signature.hex() for k in keys}}


class Client:
    def __init__(self, url: str, token: str = "") -> None:
        self.url, self.headers = url.rstrip("/"), {"Authorization": f"Bearer {token}"} if token else {}

    def fetch(self, path: str, body: Json | None = None) -> bytes:
        data = None if body is None else rfc8785.dumps(body)
        try:
            with urlopen(Request(f"{self.url}/v1/logs{path}", data, self.headers), timeout=60) as response:
                return bytes(response.read())
        except HTTPError as error:
            raise Refused(json.load(error)) from None

    def create(self, charter: Json) -> str:
        return str(json.loads(self.fetch("", charter))["log"])

    def status(self, log: str, wait: int = 0) -> Json:
        return dict(json.loads(self.fetch(f"/{log}?wait={wait}")))

    def contract(self, log: str, name: str) -> Json:
        return dict(json.loads(self.fetch(f"/{log}/contracts/{quote(name, safe='')}")))

    def draft(self, log: str, contract: str, actions: list[Json]) -> Json:
        return {"log": log, "contract": contract, "parent": self.contract(log, contract)["head"], "actions": actions}

    def draft_move(self, log: str, agent: str, uci: str) -> Json:
        game = self.status(log)["game"]
        turn = [post("/turn/ply.num", game["ply"]), post("/turn/fen.text", game["fen"])]
        return self.draft(log, game["turn"], [post(f"/moves/{agent}.text", uci), *turn])

    def submit(self, envelope: Json) -> Json:
        return dict(json.loads(self.fetch(f"/{envelope['commit']['log']}/commits", envelope)))
