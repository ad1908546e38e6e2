"""`contract found` in a real pseudo-terminal."""

import subprocess

import pytest
from terminals import ENTER, Terminal


@pytest.mark.parametrize(("answer", "status", "entries"), [("n", 1, 1), ("y", 0, 2)])
def test_a_person_is_asked_before_a_dead_contract_is_founded(binaries, url, tmp_path, answer, status, entries):
    environment = {"PATH": f"{binaries}:/usr/bin:/bin", "COUNTERSIGN_URL": url}

    def run(script):
        return subprocess.check_output(script, shell=True, cwd=tmp_path, env=environment, text=True)

    run("contract keygen me a b && contract roster --under /board a.pub b.pub > roster.toml")
    environment["COUNTERSIGN_LOG"] = run("contract create --contract main=me.pub").strip()
    (tmp_path / "c.rules").write_text("three: always(threshold(3, /board))\n")
    files = ["--roster", tmp_path / "roster.toml", "--rules", tmp_path / "c.rules", "--key", tmp_path / "me.key"]
    terminal = Terminal(["contract", "found", "main", *files], environment)
    terminal.shows("no commit can be accepted", r"Found it\?")
    terminal.press(answer + ENTER)
    assert terminal.process.wait() == status
    terminal.close()
    assert len(run("contract log --json").splitlines()) == entries
