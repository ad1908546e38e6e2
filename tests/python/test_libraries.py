"""The two libraries as installed packages, the example team, and the tutorial."""

import json
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RULES = """
two: always(+threshold(2, /board))
limit: always([+PAY -num_lte(posted(/pay/amount.num), /limit.num)] false)
"""


def run(script, folder, environment):
    """Runs a shell script that must succeed, and gives what it printed. Nothing that it started outlives it."""
    output = folder / "output.txt"
    with output.open("w") as file:
        command = ["bash", "-euo", "pipefail", "-c", script]
        streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": subprocess.STDOUT}
        shell = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams)
        try:
            shell.wait(timeout=600)
        finally:
            subprocess.run(["bash", "-c", f"kill -{signal.SIGKILL} -- -{shell.pid}"], check=False, capture_output=True)
    assert shell.returncode == 0, output.read_text()
    return output.read_text()


@pytest.fixture(scope="session")
def installed(tmp_path_factory, with_programs):
    """A folder outside the checkout, with both packages and the tests of each."""
    folder = tmp_path_factory.mktemp("installed")
    run(f"{ROOT}/examples/team/install.sh . && venv/bin/pip install --quiet pytest", folder, with_programs)
    shutil.copytree(ROOT / "tests/libraries", folder, dirs_exist_ok=True)
    shutil.copytree(ROOT / "spec/vectors", folder / "vectors")
    return folder


@pytest.fixture
def contract(url, tmp_path, with_programs):
    """The environment of a contract in which two of ann, bo, cy and di decide. Only the ssh-agent has di's key."""
    agent = subprocess.Popen(["ssh-agent", "-D", "-a", tmp_path / "agent"], stdout=subprocess.PIPE)
    agent.stdout.readline()
    referee_key = json.loads((tmp_path / "data/format.json").read_text())["public_key"]
    places = {"COUNTERSIGN_URL": url, "SSH_AUTH_SOCK": str(tmp_path / "agent"), "KEYS": str(tmp_path)}
    environment = with_programs | places | {"REFEREE_KEY": referee_key}
    (tmp_path / "board.rules").write_text(RULES)
    set_up = """
        contract keygen ann bo
        ssh-keygen -q -t ed25519 -N secret -f cy
        ssh-keygen -q -t ed25519 -N '' -f di && ssh-add di && rm di
        ssh-keygen -q -t ecdsa -N '' -f other_type
        contract roster --under /board ann.pub bo.pub cy.pub di.pub > roster.toml
        contract create --contract main=ann.pub > log.txt
        contract found main --log $(cat log.txt) --roster roster.toml --rules board.rules \
            --post /limit.num=1000 --key ann.key
    """
    with agent:
        try:
            run(set_up, tmp_path, environment)
            yield environment | {"COUNTERSIGN_LOG": (tmp_path / "log.txt").read_text().strip()}
        finally:
            agent.kill()


def test_the_python_package(installed, contract):
    assert " passed" in run("venv/bin/pytest --quiet library_test.py", installed, contract)


def test_the_typescript_package(installed, contract):
    assert "# fail 0" in run("node --test --test-reporter tap library.test.js", installed, contract)


def test_the_typescript_package_in_a_browser(installed, contract, new_page, tmp_path):
    esbuild = ROOT / "node_modules/.bin/esbuild"
    run(f"{esbuild} browser.js --bundle --format=esm --outfile=bundle.js", installed, contract)
    page = new_page(bypass_csp=True)
    page.goto(f"{contract['COUNTERSIGN_URL']}/llms.txt")
    page.add_script_tag(path=installed / "bundle.js", type="module")
    page.wait_for_function("globalThis.payTogether !== undefined")
    given = {
        "log": contract["COUNTERSIGN_LOG"],
        "refereeKey": contract["REFEREE_KEY"],
        "keyFiles": [(tmp_path / f"{name}.key").read_text() for name in ("ann", "bo")],
        "signatures": json.loads((installed / "vectors/signatures.json").read_text())["cases"],
    }
    result = page.evaluate("given => payTogether(given)", given)
    assert result == {"amount": 900, "size": 4, "valid": [case["valid"] for case in given["signatures"]]}


WAITERS = {
    "venv/bin/python -c": """
import os
from countersign_client import *
client = Client()
commit = client.draft([action("NOTE")], on_head=True)
outcome = client.propose(commit, load_key(os.environ["KEYS"] + "/ann.key"))
print(commit.id, flush=True)
print(client.wait(outcome).accepted)""",
    "node --input-type=module -e": """
import { Client, action } from "countersign-client";
import { loadKey } from "countersign-client/node";
const client = new Client();
const commit = await client.draft([action("NOTE")], { onHead: true });
const outcome = await client.propose(commit, await loadKey(process.env.KEYS + "/ann.key"));
console.log(commit.id);
console.log((await client.wait(outcome)).accepted);""",
}


@pytest.mark.parametrize("command", WAITERS)
def test_a_wait_outlasts_a_killed_referee(command, installed, contract, referee, tmp_path):
    words = [*command.split(), WAITERS[command]]
    with subprocess.Popen(words, cwd=installed, env=contract, stdout=subprocess.PIPE, text=True) as waiter:
        try:
            commit = waiter.stdout.readline().strip()
            referee.kill()
            time.sleep(0.5)
            referee.start()
            run(f"contract inbox --key bo.pub --wait && contract sign {commit} --key bo.key", tmp_path, contract)
            assert waiter.communicate(timeout=60)[0].lower() == "true\n"
        finally:
            waiter.kill()


def test_thirty_two_agents_play_through_a_killed_referee(installed, with_programs, tmp_path):
    said = run(f"{ROOT}/examples/team/play.py --installed {installed} --kill-at 150", tmp_path, with_programs)
    _, after_the_kill = said.split("The referee has been killed")
    assert "moves by 32 agents" in after_the_kill
    assert "sound:" in after_the_kill


def test_the_tutorial_works_as_written(with_programs, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    said = run(f"cd {ROOT}\n" + "".join(blocks), tmp_path, with_programs | {"TMPDIR": str(tmp_path)})
    for expected in ["50 is approved", "/pay/amount.num", "1 proposal waits", "900 is approved", "sound:"]:
        assert expected in said
