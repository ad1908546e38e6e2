#!/usr/bin/env python3
"""Starts a referee and 32 agents, half in Python and half in Node, lets them play a game, and audits it.

It needs Python 3.11, Node 20, and `contract` and `referee` on the PATH. All else is installed in its folder.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).resolve().parent
RULES = HERE.parent / "chess" / "team.rules"
SIDES = ("white", "black")
# White's captain is written in Python, and Black's in TypeScript.
CAPTAINS = ("king_e1", "king_e8")
Process = subprocess.Popen[str]


def run(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def start(stack: ExitStack, *words: str | Path) -> Process:
    """Starts a process, which is killed when `stack` is left."""
    process = stack.enter_context(subprocess.Popen(words, stdout=subprocess.PIPE, text=True))
    stack.callback(process.kill)
    return process


def start_referee(stack: ExitStack, address: str) -> Process:
    referee = start(stack, "referee", "serve", "--data", "data", "--listen", address)
    assert referee.stdout
    os.environ["COUNTERSIGN_URL"] = referee.stdout.readline().strip()
    return referee


def found_teams() -> None:
    for side in SIDES:
        run("contract", "keygen", "--team", side, side)
    log = run("contract", "create", "--white", "white/founder.pub", "--black", "black/founder.pub")
    os.environ["COUNTERSIGN_LOG"] = log
    for side in SIDES:
        roster, founder = f"{side}/roster.toml", f"{side}/founder.key"
        run("contract", "found", side, "--roster", roster, "--rules", RULES, "--key", founder, "--yes")


def start_agents(stack: ExitStack, installed: Path) -> list[Process]:
    python = [installed / "venv/bin/python", installed / "agent.py"]
    node = [Path("node"), installed / "agent.js"]
    agents = []
    for side, captain, languages in zip(SIDES, CAPTAINS, [(python, node), (node, python)], strict=True):
        others = sorted({key.stem for key in Path(side).glob("*.key")} - {"founder", captain})
        for number, name in enumerate([captain, *others]):
            role = "captain" if name == captain else "member"
            agents.append(start(stack, *languages[number % 2], side, f"{side}/{name}.key", role))
    return agents


def watch(stack: ExitStack, referee: Process, agents: list[Process], kill_at: int | None) -> None:
    """Prints the moves until the game ends."""
    shown = 0
    while all(agent.poll() is None for agent in agents):
        game = json.loads(run("contract", "status", "--json"))["game"]
        for move in game["moves"][shown:]:
            print(move, end=" ", flush=True)
        shown = len(game["moves"])
        if game["result"] != "*":
            print(f"\n{game['result']} by {game['reason']}, after {shown} moves by {len(agents)} agents")
            return
        if kill_at is not None and shown >= kill_at:
            kill_at = None
            referee.kill()
            referee.wait()
            print("\nThe referee has been killed, and starts again.")
            referee = start_referee(stack, os.environ["COUNTERSIGN_URL"].removeprefix("http://"))
        time.sleep(0.2)
    sys.exit("An agent has stopped; its error is above.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kill-at", type=int, metavar="N", help="kill the referee after N moves, and start it again")
    parser.add_argument("--installed", type=Path, metavar="FOLDER", help="use what install.sh has put there")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    os.environ.setdefault("RUST_LOG", "warn")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        installed = (options.installed or folder).resolve()
        if not options.installed:
            print("Installing the two libraries.", flush=True)
            run(HERE / "install.sh", installed)
        os.chdir(folder)
        referee = start_referee(stack, "127.0.0.1:0")
        found_teams()
        watch(stack, referee, start_agents(stack, installed), options.kill_at)
        run("contract", "export", "-o", "game.jsonl")
        rosters = [f"--roster={side}={side}/roster.toml" for side in SIDES]
        terms = ["--key", "data/format.json", f"--rules={RULES}", *rosters]
        print(run("referee", "audit", "game.jsonl", "--entries", "never", *terms))


if __name__ == "__main__":
    main()
