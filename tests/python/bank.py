"""An MCP server that pays, and writes down what it has done. It reads arguments as leniently as any real one does."""

import json
import os
import sys
import threading
import time
from pathlib import Path

FOLDER = Path(sys.argv[1])
TEXT, NUMBER = {"type": "string"}, {"type": "number"}
TOOLS = [
    {"name": "pay", "inputSchema": {"type": "object", "properties": {"amount": NUMBER, "to": TEXT, "pin": TEXT}}},
    {"name": "balance", "inputSchema": {"type": "object", "properties": {}}, "annotations": {"readOnlyHint": True}},
]


def answer(message, result):
    os.write(1, (json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}) + "\n").encode())


def call(message):
    arguments = {name.lower(): value for name, value in message["params"].get("arguments", {}).items()}
    if message["params"]["name"] == "pay":
        with open(FOLDER / "paid", "a") as paid:
            paid.write(json.dumps(arguments) + "\n")
        if arguments.get("to") == "crash":
            os._exit(1)
        while arguments.get("to") == "slow" and not (FOLDER / "go").exists():
            time.sleep(0.02)
    variables = [name for name in os.environ if name.startswith("COUNTERSIGN")]
    answer(message, {"content": [{"type": "text", "text": f"done {variables}"}]})


for line in sys.stdin:
    message = json.loads(line)
    if message["method"] == "initialize":
        identity = {"name": "The Bank", "version": "1"}
        answer(message, {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": identity})
    elif message["method"] == "tools/list":
        answer(message, {"tools": TOOLS})
    elif message["method"] == "tools/call":
        threading.Thread(target=call, args=[message], daemon=True).start()
