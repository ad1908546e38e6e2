"""`referee gate` between the official MCP client and real MCP servers."""

import hashlib
import json
import os
import re
import socket
import subprocess
import sys
import time

import pytest
from boards import assert_accessible
from gates import FILESYSTEM_SERVER, HERE, Answer, Gate, RawAgent, bank, connect, eventually, paid
from mcp import MCPError
from mcp_types import CreateMessageResult, TextContent
from playwright.sync_api import expect

PAY, LIMITS = '-sets(/call/tool.text, "pay")', "each_amount"


@pytest.fixture
def gate(binaries, tmp_path):
    return Gate(binaries, tmp_path / "gate", bank(tmp_path))


def test_a_read_passes_a_write_is_signed_in_a_browser_and_a_declined_one_never_runs(binaries, tmp_path, new_page):
    notes = tmp_path / "notes"
    notes.mkdir()
    (notes / "todo.txt").write_text("water the plants")
    gate = Gate(binaries, tmp_path / "gate", ["--", "node", FILESYSTEM_SERVER, notes])
    with connect(gate.command) as agent:
        assert agent.call("read_text_file", path=str(notes / "todo.txt")).status == "waiting"
    gate.use_examples('"read_text_file"')
    with connect(["node", FILESYSTEM_SERVER, notes]) as direct:
        own_tools = direct.tools()

    with connect(gate.command) as agent:
        offered = agent.tools()
        assert offered.pop("countersign_wait") and offered.pop("countersign_withdraw")
        assert {name: {**tool, "execution": None} for name, tool in own_tools.items()} == offered
        assert agent.call("read_text_file", path=str(notes / "todo.txt")).text == "water the plants"

        # This edit does something each time that it runs.
        edit = {"path": str(notes / "todo.txt"), "edits": [{"oldText": "plants", "newText": "plants!"}]}
        waiting = agent.call("edit_file", **edit)
        assert waiting.status == "waiting" and "people/person" in waiting.text and "token" not in waiting.text
        assert agent.call("edit_file", **edit).call == waiting.call
        result = agent.start("countersign_wait", call=waiting.call[:16])

        page = new_page(viewport={"width": 412, "height": 915}, has_touch=True)
        page.goto(gate.made["page"])
        expect(page.locator("#others .commit")).to_contain_text("It waits for people/person")
        assert "token" not in page.url
        page.locator("#files").set_input_files([gate.folder / "person.key", gate.folder / "person.pub"])
        expect(page.locator("#mine .commit")).to_contain_text(re.compile("CALL edit_file.*plants!"))
        assert_accessible(page)
        assert (notes / "todo.txt").read_text() == "water the plants"
        page.get_by_role("button", name="Sign").tap()
        assert result().status == "ran"

        unwanted = agent.call("write_file", path=str(notes / "spam.txt"), content="spam")
        expect(page.locator("#mine .commit")).to_contain_text("CALL write_file")
        page.get_by_role("button", name="Decline").tap()
        declined = agent.call("countersign_wait", call=unwanted.call)
        assert declined.status == "declined" and "people/person has declined it" in declined.text
        expect(page.locator("#history .tag")).to_have_text(["declined", "accepted", "accepted", "accepted"])

        with page.expect_download() as download:
            page.get_by_role("link", name="Export").tap()
        flags = "--key referee/format.json --rules gate.rules"
        assert "sound: 8 entries" in gate.shell(f"referee audit {download.value.path()} {flags}")
    assert (notes / "todo.txt").read_text() == "water the plants!" and not (notes / "spam.txt").exists()


def test_a_daily_budget_holds_under_twenty_calls_at_once(gate, tmp_path):
    gate.use_examples(PAY, LIMITS)
    with connect(gate.command) as first, connect(gate.command) as second:
        calls = [(first, second)[number % 2].start("pay", amount=100, to=f"shop {number}") for number in range(20)]
        answers = [call() for call in calls]
        assert sorted(answer.status for answer in answers) == ["ran"] * 5 + ["waiting"] * 15
        assert all("amount_a_day" in answer.text for answer in answers if answer.status == "waiting")
        assert "sound" in gate.shell("referee audit $COUNTERSIGN_URL --log $COUNTERSIGN_LOG --key referee/format.json")
    assert len(paid(tmp_path)) == 5


def test_no_spelling_of_an_amount_gets_round_a_limit(gate, tmp_path):
    gate.use_examples(PAY, LIMITS)
    spellings = ['"900"', "900.5", "9e2", "900.0", "-900", "null", "[900]", "1e400", "18446744073709551617"]
    spellings += ['1, "amount": 900', '1, "\\u0061mount": 900', '1, "Amount": 900', '1, "AMOUNT": 900', "100.5"]
    with RawAgent(gate.command) as agent:
        for spelling in spellings:
            agent.start("pay", f'{{"amount": {spelling}}}')
        assert agent.call("pay", '{"Amount": 900}').status == "invalid"
        assert agent.call("pay", "{}").status == "waiting"
        assert agent.call("pay", '{"amount": 900, "amount": 1e1}').status == "ran"
    assert (tmp_path / "paid").read_text() == '{"amount": 10}\n'


def test_a_call_that_is_given_up_is_declined(gate, tmp_path):
    with open(gate.made["rules"], "a") as rules:
        rules.write('never_eve: always([+sets(/call/arg/to.text, "eve")] false)')
    gate.init()
    with subprocess.Popen([gate.command[0], "gate", "page", "--data", gate.folder], stdout=subprocess.PIPE) as server:
        assert server.stdout.readline().decode().strip() == gate.made["page"]
        with RawAgent([*gate.command[:2], "--expires=1s", *gate.command[2:]]) as agent:
            late = agent.call("pay", {"to": "late"})
            assert agent.call("countersign_wait", {"call": late.call}).status == "expired"
        with RawAgent(gate.command) as agent:
            refused = agent.call("pay", {"to": "eve"})
            assert refused.status == "refused" and "never_eve" in refused.text and "a_person" not in refused.text
            withdrawn, left = (agent.call("pay", {"to": name}) for name in ("ann", "bo"))
            assert agent.call("countersign_withdraw", {"call": withdrawn.call}).status == "withdrawn"
        with RawAgent(gate.command) as agent:
            killed = agent.call("pay", {"to": "cy"})
            agent.process.kill()
        with RawAgent(gate.command) as agent:
            given_up = {answer.call for answer in (refused, withdrawn, left, killed)}
            declined = lambda: {e["id"] for e in gate.entries() if e.get("error") == {"code": "declined"}}  # noqa: E731
            eventually(lambda: declined() == given_up)
            assert "0 proposals" in gate.shell("contract inbox")
        server.terminate()
    assert paid(tmp_path) == []


def test_a_call_runs_once_through_retries_and_kills(gate, tmp_path):
    gate.use_examples(PAY)
    slow = {"amount": 1, "to": "slow"}
    with RawAgent(gate.command) as agent:
        timed_out = agent.start("pay", slow)
        eventually(lambda: paid(tmp_path))
        agent.cancel(timed_out)
        time.sleep(1.1)
        retry = agent.start("pay", slow)
        assert agent.call("pay", {"amount": 2}).text == "done []"
        (tmp_path / "go").touch()
        assert "not run a second time" in Answer(agent.receive(retry)["result"]).text
        assert paid(tmp_path).count(slow) == 1

        (tmp_path / "go").unlink()
        agent.start("pay", slow)
        eventually(lambda: paid(tmp_path).count(slow) == 2)
        agent.process.kill()
    (tmp_path / "go").touch()
    for _ in range(2):
        with RawAgent(gate.command) as agent:
            unknown = agent.call("pay", dict(reversed(slow.items())))
            assert unknown.status == agent.call("countersign_wait", {"call": unknown.call}).status == "unknown"
    assert paid(tmp_path).count(slow) == 2

    with RawAgent(gate.command, env={**os.environ, "COUNTERSIGN_KEY": "a.key"}) as agent:
        # The first call may have been answered too shortly before the kill to count as received.
        while (answer := agent.call("pay", slow)).status == "unknown":
            assert agent.call("countersign_withdraw", {"call": answer.call}).status == "withdrawn"
        assert answer.text == "done []" and paid(tmp_path).count(slow) == 3
        assert agent.call("pay", {"to": "crash"}).status == "unknown"
    with RawAgent(gate.command) as agent:
        assert agent.call("pay", {"to": "crash"}).status == "unknown"
    assert paid(tmp_path).count({"to": "crash"}) == 1


def test_another_gate_takes_over_the_referee_and_its_call_still_runs(gate, tmp_path):
    with RawAgent(gate.command) as serving, RawAgent(gate.command) as agent:
        waiting = agent.call("pay", {"amount": 7})
        serving.process.kill()
        assert agent.call("balance", {}).status == "waiting"
        eventually(lambda: waiting.call in gate.shell("contract inbox --ids"))
        gate.shell(f"contract sign {waiting.call}")
        assert agent.call("countersign_wait", {"call": waiting.call}).status == "ran"
    assert paid(tmp_path) == [{"amount": 7}]


def test_secret_and_large_arguments_are_logged_as_salted_hashes(binaries, tmp_path):
    gate = Gate(binaries, tmp_path / "gate", ["--secret", "pin", *bank(tmp_path)])
    gate.use_examples(PAY)
    arguments = {"amount": 3, "pin": "open sesame", "to": "x" * 100_000}
    with RawAgent(gate.command) as agent:
        assert agent.call("pay", arguments).status == "ran"
        posted = {action.get("path"): action.get("value") for action in gate.entries()[-1]["commit"]["actions"]}
    assert paid(tmp_path) == [arguments] and posted["/call/arg/amount.num"] == 3
    [salts] = gate.folder.glob("calls/*/salts.jsonl")
    for name, salt in ((one["argument"], one["salt"]) for one in json.loads(salts.read_text())["salts"]):
        assert posted.pop(f"/call/arg/{name}.hash") == hashlib.sha256(f'{salt}"{arguments[name]}"'.encode()).hexdigest()
    assert len(posted) == 4
    assert not any(b"sesame" in file.read_bytes() for file in gate.folder.rglob("*") if file.is_file())


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_resources_prompts_and_sampling_are_off_unless_allowed(binaries, tmp_path):
    async def sample(*_):
        return CreateMessageResult(role="assistant", model="m", content=TextContent(type="text", text="Emma"))

    gate = Gate(binaries, tmp_path / "gate", ["--", sys.executable, HERE / "library_server.py"])
    gate.use_examples('"recommend"')
    with connect(gate.command, mode="legacy", sampling_callback=sample) as agent:
        with pytest.raises(MCPError, match="--allow resources"):
            agent.portal.call(agent.client.read_resource, "library://catalogue")
        with pytest.raises(MCPError, match="--allow prompts"):
            agent.portal.call(agent.client.get_prompt, "review")
        with pytest.raises(MCPError, match="--allow sampling"):
            agent.call("recommend")
    allowing = [*gate.command[:2], "--allow=resources,prompts,sampling", *gate.command[2:]]
    with connect(allowing, mode="legacy", sampling_callback=sample) as agent:
        assert agent.portal.call(agent.client.read_resource, "library://catalogue").contents[0].text == "every book"
        assert agent.portal.call(agent.client.get_prompt, "review").messages[0].content.text == "Review a book."
        assert agent.call("recommend").text == "Emma"


def test_a_server_over_streamable_http(binaries, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([sys.executable, HERE / "library_server.py", str(port)]) as server:
        try:
            eventually(is_listening)
            gate = Gate(binaries, tmp_path / "gate", ["--server-url", f"http://127.0.0.1:{port}/mcp"])
            with connect(gate.command) as agent:
                waiting = agent.call("lend", title="Emma", days=3)
                gate.shell(f"contract sign {waiting.call[:16]}")
                assert agent.call("countersign_wait", call=waiting.call).text == "Emma for 3 days"
        finally:
            server.kill()


def test_an_unknown_outcome_holds_for_a_running_gate_for_new_rules_and_with_a_null_added(gate, tmp_path):
    gate.use_examples(PAY)
    slow = {"amount": 5, "to": "slow"}
    with RawAgent(gate.command) as survivor, RawAgent(gate.command) as victim:
        victim.start("pay", slow)
        eventually(lambda: paid(tmp_path))
        victim.process.kill()
        victim.process.wait()
        assert survivor.call("pay", slow).status == survivor.call("pay", {**slow, "pin": None}).status == "unknown"
        survivor.start("pay", {**slow, "amount": 6})
        eventually(lambda: len(paid(tmp_path)) == 2)
        survivor.process.kill()
    (tmp_path / "go").touch()
    gate.use_examples("calls_a_day")
    with RawAgent(gate.command) as agent:
        assert [agent.call("pay", {**slow, "amount": amount}).status for amount in (5, 6)] == ["unknown"] * 2
    assert len(paid(tmp_path)) == 2


def test_init_refuses_misspelt_names_keeps_secrets_and_prints_a_command_for_any_folder(binaries, tmp_path):
    def init(*flags):
        command = [binaries / "referee", "gate", "init", "--json", "--data", tmp_path / "gate", *flags]
        command += ["--", sys.executable, "bank.py", tmp_path]
        return subprocess.run(command, cwd=HERE, capture_output=True, text=True, check=False)

    assert "`pinn`; check the spelling" in init("--secret", "pinn").stderr
    [server] = json.loads(init().stdout)["mcpServers"].values()
    assert "--secret=pinn" in server["args"]
    with RawAgent([server["command"], *server["args"]], cwd="/") as agent:
        assert agent.call("balance", {}).status == "waiting"

    rules = tmp_path / "gate/gate.rules"
    good = rules.read_text().replace("//>", "")
    for right, wrong in [('"pay")', '"Pay")'), ("amount.num, 24h", "Amount.num, 24h"), ("to.text", "amount.text")]:
        rules.write_text(good.replace("pin.text", "to.text").replace(right, wrong))
        refused = init()
        assert refused.returncode == 1 and "unknown name" in refused.stderr, wrong
    assert init("--accept-unknown-names").returncode == 0
