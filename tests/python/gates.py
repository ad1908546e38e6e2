"""A gate as `referee gate init` sets it up, and the clients that talk to one."""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

HERE = Path(__file__).parent
FILESYSTEM_SERVER = HERE.parents[1] / "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"


def eventually(happened):
    for _ in range(1200):
        if outcome := happened():
            return outcome
        time.sleep(0.05)
    raise AssertionError("it never happened")


def bank(folder):
    return ["--", sys.executable, HERE / "bank.py", folder]


def paid(folder):
    """The arguments of each payment that the bank has made."""
    file = folder / "paid"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


class Gate:
    def __init__(self, binaries, folder, server):
        self.binaries, self.folder, self.server = binaries, folder, server
        self.init()

    def init(self):
        command = [self.binaries / "referee", "gate", "init", "--json", "--data", self.folder, *self.server]
        self.made = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        [server] = self.made["mcpServers"].values()
        self.command = [server["command"], *server["args"]]

    def use_examples(self, *words):
        """Takes up each paragraph of examples that has one of `words`, or each such line of the list of tools."""
        rules = Path(self.made["rules"])
        parts = [
            part
            for paragraph in rules.read_text().split("\n\n")
            for part in (paragraph.split("\n") if "calls_need_a_person" in paragraph else [paragraph])
        ]
        parts = [part.replace("//>", "") if any(word in part for word in words) else part for part in parts]
        rules.write_text("\n".join(parts))
        self.init()

    def shell(self, script):
        """Runs `script` as the person does, with the variables that `init` wrote."""
        script = f"set -e; . {shlex.quote(str(self.folder / 'env'))}; {script}"
        environment = {**os.environ, "PATH": f"{self.binaries}:{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-c", script], env=environment, cwd=self.folder, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def entries(self):
        return [json.loads(line) for line in self.shell("contract --json log").splitlines()]


class Answer:
    def __init__(self, result):
        self.result = result
        self.text = "\n".join(part["text"] for part in result["content"])
        own = result.get("_meta", {}).get("countersign", {})
        self.status, self.call = own.get("status", "failed" if result.get("isError") else "ran"), own.get("call")


class Agent:
    """The official MCP client."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def start(self, tool, **arguments):
        future = self.portal.start_task_soon(self.client.call_tool, tool, arguments)
        return lambda: Answer(future.result(90).model_dump(by_alias=True, exclude_none=True))

    def call(self, tool, **arguments):
        return self.start(tool, **arguments)()

    def tools(self):
        return {tool.name: tool.model_dump() for tool in self.portal.call(self.client.list_tools).tools}


@contextmanager
def connect(command, **options):
    server = StdioServerParameters(command=str(command[0]), args=list(map(str, command[1:])))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, **options)) as client:
        yield Agent(portal, client)


class RawAgent:
    """A client that sends its arguments as they are spelled, and whose gate can be killed."""

    def __init__(self, command, **options):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)
        self.requests, self.answers = 0, {}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
        self.receive(self.send("initialize", json.dumps(hello)))
        self.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}')

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.__exit__(None, None, None)

    def write(self, line):
        print(line, file=self.process.stdin, flush=True)

    def send(self, method, params):
        self.requests += 1
        self.write(f'{{"jsonrpc": "2.0", "id": {self.requests}, "method": "{method}", "params": {params}}}')
        return self.requests

    def receive(self, request):
        while request not in self.answers:
            message = json.loads(self.process.stdout.readline())
            self.answers[message.get("id")] = message
        return self.answers[request]

    def start(self, tool, arguments):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        return self.send("tools/call", f'{{"name": "{tool}", "arguments": {text}}}')

    def call(self, tool, arguments):
        return Answer(self.receive(self.start(tool, arguments))["result"])

    def cancel(self, request):
        self.write(
            json.dumps({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request}})
        )
