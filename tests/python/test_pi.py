"""The README's MCP line and the skill, in the real coding agent pi. A script stands in for its language model."""

import json
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from boards import click_move, take_chair
from gates import eventually

ROOT = Path(__file__).parents[2]
# `.ci/run` installs pi here, together with the newer Node that it needs.
PI = ROOT / "target/pi/bin"

pytestmark = pytest.mark.skipif(not (PI / "pi").exists(), reason="pi is not installed")


class ScriptedModel(ThreadingHTTPServer):
    """Answers as OpenAI's streams do. `script` is sent each request, and yields a call or a text."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Answering)
        self.script = script
        next(script)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Answering(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        step = self.server.script.send(request)
        if isinstance(step, str):
            delta, reason = {"content": step}, "stop"
        else:
            function = {"name": step[0], "arguments": json.dumps(step[1])}
            call = {"index": 0, "id": f"call{len(request['messages'])}", "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        chunk = {"id": "1", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())


def last_said(request):
    content = request["messages"][-1]["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


@pytest.fixture
def pi(binaries, tmp_path):
    """Starts a shell command that has pi, with the model that `script` plays."""
    path = f"{PI}:{binaries.resolve()}:{os.environ['PATH']}"
    environment = {"HOME": str(tmp_path), "PATH": path, "PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def pi(command, script):
        model = ScriptedModel(script)
        endpoint = f"http://127.0.0.1:{model.server_port}/v1"
        provider = {"baseUrl": endpoint, "api": "openai-completions", "apiKey": "none", "models": [{"id": "scripted"}]}
        (tmp_path / ".pi/agent").mkdir(parents=True)
        (tmp_path / ".pi/agent/models.json").write_text(json.dumps({"providers": {"local": provider}}))
        command += " && pi --provider local --model scripted --print 'Let us play chess.'"
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, shell=True, cwd=tmp_path, env=environment, text=True, **streams)

    return pi


def test_pi_plays_a_person_through_the_readmes_mcp_line(pi, page):
    links = []

    def script():
        request = yield
        names = {tool["function"]["name"].split("__")[-1]: tool["function"]["name"] for tool in request["tools"]}
        request = yield names["chess_get_board"], {}
        links.append(re.search(r"http://[^\"]+invite=\w+", last_said(request))[0])
        for move in ["e5", "Qh4#"]:
            while "AGENT_TURN" not in last_said(request):
                request = yield names["chess_get_board"], {"wait": True}
            request = yield names["chess_move"], {"move": move, "wait": True}
        yield f"The result is {re.search('1-0|0-1', last_said(request))[0]}."

    line = re.search(r"^pi mcp add [^#\n]*", (ROOT / "README.md").read_text(), re.MULTILINE)[0]
    with pi(line, script()) as agent:
        try:
            eventually(lambda: links or agent.poll() is not None)
            assert links, agent.stdout.read()
            take_chair(page, links[0], "Ann")
            page.get_by_role("button", name="Play White").click()
            click_move(page, "f2f3")
            page.get_by_text("e5", exact=True).wait_for()
            click_move(page, "g2g4")
            assert "The result is 0-1." in agent.communicate(timeout=60)[0]
        finally:
            agent.kill()


def test_pi_installs_the_repository_and_plays_a_peer_by_its_skill(pi, binaries, tmp_path):
    def script():
        request = yield
        location = re.search(r"[^\s<>\"]+/countersign-chess/SKILL\.md", json.dumps(request["messages"][0]))[0]
        request = yield "read", {"path": location}
        challenge = re.search(r"`(referee challenge URL[^`]*)`", last_said(request))[1]
        request = yield "bash", {"command": challenge.replace("URL", peer_url)}
        for _ in range(3):
            move = re.search(r"[●◐○] ([\w=-]+)", last_said(request))[1]
            yield "bash", {"command": f"referee game move {move}"}
            request = yield "bash", {"command": "referee game wait"}
        request = yield "bash", {"command": "referee game resign"}
        yield last_said(request)

    command = [binaries / "referee", "peer", "--listen", "127.0.0.1:0", "--data", tmp_path / "peer"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as peer:
        peer_url = peer.stdout.readline().strip()
        try:
            said = pi(f"pi install {ROOT}", script()).communicate(timeout=120)[0]
        finally:
            peer.terminate()
    assert re.search(r"3\.\.\. \S+ · 0-1 \(resignation\)", said), said
