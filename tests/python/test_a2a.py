"""`referee peer` as the official A2A client sees it, and `referee challenge` against a peer that lies."""

import asyncio
import io
import json
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request, urlopen

import chess
import chess.pgn
import pytest
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_artifact_text, get_data_parts, new_data_message, new_text_message
from a2a.types import GetTaskRequest, ListTasksRequest, Role, SendMessageRequest, TaskState
from a2a.utils.errors import UnsupportedOperationError
from countersign import Client, sign
from nacl.signing import SigningKey


@pytest.fixture
def peer(binaries, tmp_path):
    command = [binaries / "referee", "peer", "--listen", "127.0.0.1:0", "--data", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        yield process.stdout.readline().strip()
        process.kill()


async def play(peer, streaming):
    key, board, choose = SigningKey.generate(), chess.Board(), random.Random(1).choice
    agent, states = await create_client(peer, ClientConfig(streaming=streaming)), []

    async def send(message):
        async for event in agent.send_message(SendMessageRequest(message=message)):
            if not event.HasField("artifact_update"):
                states.append((event.task if event.HasField("task") else event.status_update).status.state)
            task_id = event.task.id or event.status_update.task_id
        return await agent.get_task(GetTaskRequest(id=task_id))

    challenge = new_data_message({"key": bytes(key.verify_key).hex(), "name": 'The "SDK"'}, role=Role.ROLE_USER)
    task = await send(challenge)
    assert states == [TaskState.TASK_STATE_WORKING] * streaming + [TaskState.TASK_STATE_INPUT_REQUIRED]
    assert (await send(challenge)).id == task.id

    while True:
        [data] = get_data_parts(task.status.message.parts)
        document = data["chess"]
        if document["ply"] > board.ply():
            assert document["prev"] == board.fen()
            board.push_san(document["last"])
        assert (document["fen"], task.status.state) == (board.fen(), TaskState.TASK_STATE_INPUT_REQUIRED)
        if document["result"]:
            break
        assert {move["uci"] for move in data["legal"]} == {move.uci() for move in board.legal_moves}
        move, referee = choose(data["legal"]), Client(data["referee"])
        envelope = sign(referee.draft_move(task.id, move["agent"], move["uci"]), [key])
        board.push_uci(move["uci"])
        # A move goes to the referee, or in the message.
        text = json.dumps(envelope) if board.fullmove_number % 2 else referee.submit(envelope)["ruling"]["san"]
        task = await send(new_text_message(text, task_id=task.id, role=Role.ROLE_USER))

    game = chess.pgn.read_game(io.StringIO(get_artifact_text(task.artifacts[0])))
    assert (game.errors, game.end().board(), game.headers["Result"]) == ([], board, board.result())
    assert board.is_game_over()
    approval = new_text_message("approve", task_id=task.id, role=Role.ROLE_USER)
    assert (await send(approval)).status.state == TaskState.TASK_STATE_COMPLETED
    with pytest.raises(UnsupportedOperationError):
        await send(approval)
    later = await send(challenge)
    first = await agent.list_tasks(ListTasksRequest(page_size=1))
    second = await agent.list_tasks(ListTasksRequest(page_size=1, page_token=first.next_page_token))
    assert [listed.id for listed in [*first.tasks, *second.tasks]] == [later.id, task.id]
    await agent.close()


@pytest.mark.parametrize("streaming", [False, True])
def test_the_official_client_plays_to_the_end_and_reads_the_pgn(peer, streaming):
    # The browser's tests keep an event loop of their own on the main thread.
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, play(peer, streaming)).result()


@pytest.mark.parametrize(
    ("path", "truth", "lie", "complaint"),
    [
        ("/a2a", b"1. e4", b"1. d4", "the peer's PGN is not that of the log"),
        ("/export", b"e2e4", b"e2e3", "its log fails the audit"),
        ("", b'"max_illegal":2', b'"max_illegal":1', "on other terms"),
        ("", b'"max_illegal":2', b'"max_illegal":2,"illegal_loses":true', "on other terms"),
        (".json", b"127.0.0.1", b"elsewhere.invalid", "points to another site"),
    ],
)
def test_a_challenger_catches_a_lie(peer, binaries, environment, path, truth, lie, complaint):
    class Liar(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            with urlopen(Request(peer + self.path, body or None, dict(self.headers))) as response:
                answer = response.read()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answer.replace(truth, lie) if self.path.endswith(path) else answer)

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Liar) as liar:
        threading.Thread(target=liar.serve_forever, daemon=True).start()
        steps = [f"challenge 127.0.0.1:{liar.server_port} --player outside", "game move e4", "game resign"]
        script = " && ".join(f"{binaries}/referee {step}" for step in steps)
        played = subprocess.run(script, shell=True, env=environment, capture_output=True, text=True, check=False)
        liar.shutdown()
    assert (played.returncode, complaint in played.stderr) == (1, True), played.stderr


@pytest.mark.parametrize("state", ["FAILED", "REJECTED"])
@pytest.mark.parametrize("task_id", ["ab" * 32, "a-task-of-another-kind"])
def test_a_challenger_takes_either_way_of_declining(peer, binaries, environment, state, task_id):
    class Decliner(BaseHTTPRequestHandler):
        def do_GET(self):
            with urlopen(Request(peer + self.path, None, dict(self.headers))) as card:
                self.answer(card.read())

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            message = {"messageId": "1", "role": "ROLE_AGENT", "parts": [{"text": "not today"}]}
            task = {"id": task_id, "contextId": "c", "status": {"state": f"TASK_STATE_{state}", "message": message}}
            result = {"task": task} if request["method"] == "SendMessage" else task
            self.answer(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode())

        def answer(self, body):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Decliner) as decliner:
        threading.Thread(target=decliner.serve_forever, daemon=True).start()
        command = [binaries / "referee", "challenge", f"127.0.0.1:{decliner.server_port}"]
        played = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        decliner.shutdown()
    assert (played.returncode, "declined: not today" in played.stdout + played.stderr) == (1, True), played.stderr
