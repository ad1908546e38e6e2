"""`referee mcp`, driven by the official MCP client against a person's clicks."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from boards import audit, begin, click_move, take_chair
from mcp import Client, StdioServerParameters
from playwright.sync_api import expect


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool.input_schema for tool in self.portal.call(self.client.list_tools).tools}

    def start(self, tool, **given):
        return self.portal.start_task_soon(self.client.call_tool, tool, given)

    def call(self, tool, **given):
        result = self.start(tool, **given).result(60)
        assert result.is_error != result.structured_content["ok"]
        return result.structured_content


@contextmanager
def connect(server):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client)


def server_of(binaries, folder, *flags):
    environment = {"XDG_DATA_HOME": str(folder / "home")}
    return StdioServerParameters(command=str(binaries / "referee"), args=["mcp", *map(str, flags)], env=environment)


@pytest.fixture
def stdio(binaries, tmp_path):
    return lambda *flags: connect(server_of(binaries, tmp_path, *flags))


def test_a_whole_game_to_mate_with_no_flags(stdio, page, binaries, tmp_path):
    with stdio() as agent:
        first = agent.call("wait_for_turn")
        assert first["statusCode"] == "SIDE_CHOICE_REQUIRED"
        assert agent.call("move_piece", move="e4")["statusCode"] == "SIDE_UNASSIGNED"
        served = page.request.get(first["boardUrl"].split("/board")[0] + "/v1/board/tools").json()["tools"]
        offered = agent.tools()
        assert offered.pop("chess_move") and offered.pop("chess_get_board")
        assert offered == {tool["name"]: tool["inputSchema"] for tool in served if not tool["teamOnly"]}
        agent.call("join_game", name="Scholar")
        take_chair(page, first["boardUrl"], "Person")
        waiting = agent.start("wait_for_turn")
        page.get_by_role("button", name="Play Black").click()
        assert waiting.result(60).structured_content["statusCode"] == "AGENT_TURN"
        agent.call("move_piece", move="e4")
        waits = [agent.start("wait_for_turn") for _ in "12"]
        with ThreadPoolExecutor() as pool:
            codes = [pool.submit(lambda wait: wait.result(60).structured_content["statusCode"], wait) for wait in waits]
            expect(page.locator("#turn")).to_have_text("Your move")
            while not any(code.done() for code in codes):
                page.wait_for_timeout(20)
            click_move(page, "e7e5")
            assert sorted(code.result() for code in codes) == ["AGENT_TURN", "WAIT_ALREADY_ACTIVE"]
        with stdio() as second:
            assert second.call("get_board")["boardUrl"] != first["boardUrl"]

    with stdio() as agent:
        for san, reply in [("Bc4", "b8c6"), ("Qh5", "g8f6"), ("Qxf7#", None)]:
            move = next(move for move in agent.call("wait_for_turn")["legalMoves"] if move["san"] == san)
            last = agent.call("move_piece", **move, note=f"I play {san}.")
            if reply:
                expect(page.locator("#trace")).to_contain_text(f"I play {san}.")
                click_move(page, reply)
        assert (last["statusCode"], last["isGameOver"], last["result"]) == ("MOVE_ACCEPTED", True, "1-0")
        expect(page.locator("#turn")).to_have_text("Scholar wins by checkmate, 1-0")
        assert "1-0 (checkmate)" in audit(binaries, page, tmp_path)
        page.get_by_role("button", name="Reset").click()
        expect(page.locator("#moves li")).to_have_count(0)
        assert agent.call("move_piece", move="e4")["statusCode"] == "SESSION_RESET"


def test_streamable_http_joins_by_link_and_refuses_web_pages(binaries, page, url, tmp_path):
    begin(page, url, opponent="friend", side="black")
    command = [binaries / "referee", "mcp", "--join", page.locator("#link").input_value(), "--listen", "127.0.0.1:0"]
    with subprocess.Popen([*command, "--data", tmp_path / "one"], stdout=subprocess.PIPE, text=True) as server:
        try:
            endpoint = server.stdout.readline().strip()
            with connect(endpoint) as agent:
                assert agent.call("wait_for_turn")["statusCode"] == "AGENT_TURN"
                assert agent.call("move_piece", move="e4")["statusCode"] == "MOVE_ACCEPTED"
            expect(page.locator("#trace")).to_contain_text("Agent played e4")
            not_json = page.request.post(endpoint, data="{", headers={"content-type": "text/plain"})
            assert (not_json.status, not_json.json()["error"]["code"]) == (400, -32700)
            for header in [{"Origin": "https://elsewhere.example"}, {"Host": "elsewhere.example"}]:
                assert page.request.post(endpoint, headers=header, data={}).status == 403
        finally:
            server.terminate()
    late = subprocess.run([*command, "--data", tmp_path / "two"], capture_output=True, text=True, check=False)
    assert (late.returncode, "has been used" in late.stderr) == (1, True)


def test_an_agent_plays_the_terminal_with_the_two_short_tools(stdio, board):
    terminal = board("--player", "outside")
    with stdio("--join", terminal.invitation()) as agent:
        waiting = agent.start("chess_get_board", wait=True)
        terminal.move("e2e4")
        first = waiting.result(60).structured_content
        assert first["lastMove"] == "e4" and all(move in first["markedMoves"] for move in ["● e5", "◐ d5", "○ f5"])
        assert agent.call("chess_move", move="e4")["statusCode"] == "ILLEGAL_MOVE"
        assert agent.call("chess_move", move="a6", remark="Quietly.")["statusCode"] == "MOVE_ACCEPTED"
        terminal.shows("a6: Quietly.")

        terminal.press("u")
        waiting = agent.start("chess_get_board", wait=True)
        terminal.until(lambda: "e4" not in terminal.text)
        terminal.move("d2d4")
        assert waiting.result(60).structured_content["lastMove"] == "d4"
        waiting = agent.start("chess_move", move="d5", wait=True)
        terminal.shows("d4 +d5")
        assert "Quietly" not in terminal.text
        terminal.move("c2c4")
        assert "● dxc4(p)" in waiting.result(60).structured_content["markedMoves"]


def test_a_team_at_a_table_needs_the_person(stdio, page):
    with stdio("--team") as agent:
        take_chair(page, agent.call("wait_for_turn")["boardUrl"], "Person")
        page.get_by_role("button", name="Play Black").click()
        move = agent.call("wait_for_turn")["legalMoves"][0]
        assert agent.call("move_piece", **move)["rules"][0]["name"] == "person_approves"
        page.get_by_role("button", name=f"Sign {move['san']}").click()
        assert len(agent.call("wait_for_turn")["history"]) == 3


def test_a_person_and_an_agent_each_hold_some_of_sixteen_keys(stdio, page, url, binaries, tmp_path, pytestconfig):
    def contract(line):
        environment = {"COUNTERSIGN_URL": url, "COUNTERSIGN_LOG": log} if log else {"COUNTERSIGN_URL": url}
        command = [binaries / "contract", *line.split()]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        ).stdout

    log = None
    contract("keygen --team white white")
    log = contract("create --white white/founder.pub --black white/founder.pub").strip()
    rules = pytestconfig.rootpath / "examples/chess/team.rules"
    contract(f"found white --roster white/roster.toml --rules {rules} --key white/founder.key")
    keys = {name: tmp_path / f"white/{name}.key" for name in ["pawn_e2", "king_e1", "rook_a1", "rook_h1"]}
    page.goto(url)
    page.get_by_role("link", name="Sign with your keys").click()
    expect(page.locator("#files")).to_be_visible()
    page.locator("#files").set_input_files([keys["pawn_e2"], keys["king_e1"]])
    click_move(page, "e2e4")
    expect(page.locator("#proposals")).to_contain_text("2 of the 4 signatures")

    (tmp_path / "mine.rules").write_text("mine: always([-signed_by(/team/pieces/pawn_a2.id)] false)")
    contract("draft white --rules mine.rules -o rule.json")
    contract("sign rule.json --key white/pawn_a2.key --yes")
    contract("submit rule.json")
    with stdio("--url", url, "--log", log, "--key", keys["rook_a1"], keys["rook_h1"]) as agent:
        assert {"list_proposals", "sign_proposal"} < agent.tools().keys()
        move, rule = agent.call("list_proposals")["proposals"]
        assert (move["move"]["san"], sorted(move["signers"])) == ("e4", ["king_e1", "pawn_e2"])
        assert agent.call("sign_proposal", id=rule["id"])["statusCode"] == "INVALID_INPUT"
        assert agent.call("sign_proposal", id=move["id"])["statusCode"] == "MOVE_ACCEPTED"
    expect(page.locator("#moves li")).to_have_text(["1. e4"])


def test_messages_as_clients_really_send_them(binaries, tmp_path):
    command = [binaries / "referee", "mcp", "--data", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def exchange(line):
            print(line, file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        def ask(method, **parameters):
            return exchange(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}))

        def call(tool, arguments):
            return ask("tools/call", name=tool, arguments=arguments)["result"]["structuredContent"]

        assert exchange('{"jsonrpc": "2.0", "id"')["error"]["code"] == -32700
        ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo={"name": "t", "version": "1"})
        assert call("chess_get_board", {"wait": "true"})["statusCode"] == "SIDE_CHOICE_REQUIRED"
        assert exchange("\n" + "[" * 1000)["error"]["code"] == -32700
        for tool, arguments in [
            ("get_board", None),
            ("chess_get_board", None),
            ("chess_get_board", {"wait": None}),
            ("chess_get_board", {"wait": "False"}),
            ("join_game", {"name": None}),
        ]:
            assert call(tool, arguments)["ok"], (tool, arguments)
        assert call("move_piece", {"move": "e4", "from": None, "sessionId": "1"})["statusCode"] == "SIDE_UNASSIGNED"
        assert "true or false" in call("chess_get_board", {"wait": "soon"})["message"]
        server.stdin.close()
