"""The board as people use it: on a phone, on a slow line, in many tabs, behind a proxy, and in Firefox."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import time

import pytest
from boards import Teams, assert_accessible, begin, call, cell, click_move, start, take_chair
from gates import eventually
from playwright.sync_api import expect
from test_mcp import connect, server_of


def two_people(new_page, url):
    host, guest = new_page(), new_page()
    begin(host, url, opponent="friend", name="Ann")
    take_chair(guest, host.locator("#link").input_value(), "Bo")
    return host, guest


def play(white, black, line):
    for ply, uci in enumerate(line.split()):
        click_move([white, black][ply % 2], uci)
        expect([white, black][ply % 2].locator("#moves li")).to_have_count(ply + 1)


def pgn(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="PGN").click()
    return download.value.path().read_text()


def hold(page, pattern):
    """Keeps the page's requests for `pattern` back, and gives their list."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


@pytest.fixture
def https_url(referee, tmp_path, pytestconfig):
    """The referee with the token `sesame`, behind nginx as the operator's page sets that up."""
    (tmp_path / "token").write_text("sesame\n")
    referee.kill()
    referee.start("--token-file", tmp_path / "token", "--behind-proxy")
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout chess.key -out chess.pem"
    subprocess.run(certificate.split(), cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = re.search(r"```nginx\n(.*?)```", (pytestconfig.rootpath / "docs/operating.md").read_text(), re.DOTALL)[1]
    for written, here in [("443", f"127.0.0.1:{port}"), ("/etc/ssl", tmp_path), ("http://127.0.0.1:7300", referee.url)]:
        server = server.replace(written, str(here), 1 if written == "443" else -1)
    folders = "".join(f"{kind}_temp_path temp;" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    settings = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {server} }}"
    (tmp_path / "nginx.conf").write_text(settings)
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        eventually((tmp_path / "pid").exists)
        yield f"https://localhost:{port}"
        proxy.terminate()


def test_only_the_host_needs_the_token_behind_an_https_proxy(browser, https_url):
    asked = []
    with (
        browser.new_context(ignore_https_errors=True) as of_host,
        browser.new_context(ignore_https_errors=True) as of_guest,
    ):
        host, guest = of_host.new_page(), of_guest.new_page()
        host.on("dialog", lambda dialog: dialog.accept("sesame"))
        guest.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
        begin(host, https_url, opponent="friend", name="Ann")
        take_chair(guest, host.locator("#link").input_value(), "Bo")
        play(host, guest, "f2f3 e7e5 g2g4 d8h4")
        assert '[White "Ann"]\n[Black "Bo"]\n[Result "0-1"]' in pgn(guest)

        host.close()
        guest.get_by_role("button", name="Swap sides").click()
        click_move(guest, "e2e4")
        expect(guest.locator("#moves li")).to_have_text(["1. e4"])
        log = guest.locator("#pgn").get_attribute("href").removesuffix("/pgn")
        charter = guest.request.get(f"{https_url}/{log}/entries").json()["entries"][0]["charter"]
        next_game = charter["nonce"].replace("session 2", "session 3")
        for changed in [{"nonce": next_game}, {"names": {"white": "Cy"}}]:
            assert guest.request.post(f"{https_url}/v1/logs", data=charter | changed).status == 401
    assert asked == []


def test_an_agent_joins_without_the_token_and_its_name_reaches_the_pgn(page, referee, binaries, tmp_path):
    (tmp_path / "token").write_text("sesame\n")
    referee.kill()
    referee.start("--token-file", tmp_path / "token")
    page.goto(f"{referee.url}/#token=sesame")
    begin(page, referee.url, opponent="friend", side="black")
    link = page.locator("#link").input_value()
    page.goto("about:blank")
    with connect(server_of(binaries, tmp_path, "--join", link)) as agent:
        assert agent.call("join_game", name="Deep Thought")["statusCode"] == "JOINED"
        log = agent.call("move_piece", move="e4")["log"]
    assert '[White "Deep Thought"]' in page.request.get(f"{referee.url}/v1/logs/{log}/pgn").text()


@pytest.mark.parametrize("opponent", ["agent", "team"])
def test_without_webmcp_the_page_gives_a_command_that_works(launch, new_page, url, binaries, tmp_path, opponent):
    page = new_page(launch())
    begin(page, url, opponent=opponent, side="black" if opponent == "agent" else "white")
    program, verb, *flags = shlex.split(page.locator("#command").input_value())
    assert (program, verb) == ("referee", "mcp")
    with connect(server_of(binaries, tmp_path, *flags)) as agent:
        agent.call("move_piece", move="e4")
    expect(page.locator("#moves" if opponent == "agent" else "#proposals")).to_contain_text("e4")


def test_a_game_between_firefox_and_chromium(firefox, page, url):
    def element(selector):
        return eventually(
            lambda: [one for one in firefox.find_elements("css selector", selector) if one.is_displayed()]
        )[0]

    def move(uci):
        eventually(lambda: "Your" in element("#turn").text)
        for square in (uci[:2], uci[2:]):
            element(f"[role=gridcell][data-square={square}]").click()

    begin(page, url, opponent="friend", name="Ann")
    firefox.navigate(page.locator("#link").input_value())
    element("#name").send_keys("Bo")
    element("form .primary").click()
    click_move(page, "f2f3")
    move("e7e5")
    expect(page.locator("#moves li")).to_have_count(2)
    click_move(page, "g2g4")
    firefox.refresh()
    move("d8h4")
    expect(page.locator("#turn")).to_have_text("Bo wins by checkmate, 0-1")
    eventually(lambda: element("#turn").text == "Bo wins by checkmate, 0-1")


@pytest.mark.parametrize("flipped", [False, True])
def test_a_tap_never_chooses_the_promotion(new_page, url, binaries, tmp_path, flipped):
    page = new_page(has_touch=True, is_mobile=True, viewport={"width": 412, "height": 915})
    teams = Teams(binaries, url, tmp_path, "--fen", "8/PPPPPPPP/8/8/8/8/k7/7K w - - 0 1", rules=False)
    teams.open(page, "pawn_e2")
    if flipped:
        page.get_by_role("button", name="Flip").click()
    for file in "abcdefgh":
        cell(page, f"{file}7").tap()
        cell(page, f"{file}8").tap()
        page.get_by_role("dialog").get_by_role("button", name="Cancel").tap()
        expect(page.get_by_role("dialog")).to_have_count(0)
    cell(page, "c7").tap()
    cell(page, "c8").tap()
    page.get_by_role("dialog").get_by_role("button", name="rook").tap()
    expect(page.locator("#moves li")).to_have_text(["1. c8=R"])


def test_to_reset_is_to_resign_and_the_result_stays_in_view(new_page, url):
    host, guest = two_people(new_page, url)
    play(host, guest, "e2e4 f7f6 d2d4 g7g5")
    guest.get_by_role("button", name="Reset").click()
    for either in (host, guest):
        expect(either.locator("#previous")).to_contain_text("Ann wins by resignation, 1-0")
    play(host, guest, "f2f3 e7e5 g2g4 d8h4")
    host.get_by_role("button", name="Swap sides").click()
    expect(guest.locator("#turn")).to_have_text("Your move")
    guest.reload()
    expect(guest.locator("#previous")).to_contain_text("Bo wins by checkmate, 0-1")
    assert_accessible(guest)


def test_a_game_that_is_left_against_the_engine_does_not_stay_live(page, url):
    begin(page, url, opponent="engine")
    click_move(page, "e2e4")
    expect(page.locator("#moves li")).to_have_count(2)
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#previous")).to_contain_text("Engine wins by resignation")


def test_a_move_on_its_way_is_shown_and_no_other_is_taken(page, url):
    begin(page, url)
    held = hold(page, "**/commits")
    cell(page, "e2").drag_to(cell(page, "e4"))
    expect(page.locator("#turn")).to_have_text("Sending e4…")
    expect(page.locator("#board .piece[data-square=e4]")).to_have_count(1)
    cell(page, "d2").click()
    cell(page, "d4").click()
    page.get_by_role("button", name="Resign").click(force=True)
    eventually(lambda: page.wait_for_timeout(1) or held)
    held[0].continue_()
    expect(page.locator("#moves li")).to_have_text(["1. e4"])
    assert (len(held), page.locator("#alert").text_content()) == (1, "")


def test_a_timed_game_shows_its_clock_whatever_the_devices_time(page, url, binaries, tmp_path):
    page.add_init_script("Date.now = () => 0")
    Teams(binaries, url, tmp_path, "--move-seconds", "600", rules=False).open(page, "pawn_e2")
    expect(page.locator("#bottom #clock")).to_have_text(re.compile(r"9:\d\d"))
    first = page.locator("#clock").text_content()
    expect(page.locator("#clock")).not_to_have_text(first)
    click_move(page, "e2e4")
    expect(page.locator("#top #clock")).to_have_text(re.compile(r"9:\d\d"))


def test_eight_tabs_leave_connections_for_a_move(page, referee):
    # A request that had to wait for a long poll to end would take 25 seconds, and so would miss each time-out here.
    referee.kill()
    referee.start("--long-poll", "25")
    page.context.set_default_timeout(15_000)
    tabs = [page] + [page.context.new_page() for _ in range(7)]
    waits = []
    for tab in tabs:
        begin(tab, referee.url)
        waits.append(start(tab, "wait_for_turn"))
    click_move(tabs[-1], "e2e4")
    assert waits[-1]()["statusCode"] == "AGENT_TURN"
    call(tabs[-1], "move_piece", move="e5")
    expect(tabs[-1].locator("#moves li")).to_have_count(2)


def test_keys_that_are_loaded_later_can_sign_and_any_can_be_removed(page, url, binaries, tmp_path):
    teams = Teams(binaries, url, tmp_path)
    teams.open(page, "pawn_e2")
    click_move(page, "e2e4")
    expect(page.locator("#turn")).to_have_text("Waiting for your teammates to sign")
    files = ["king_e1.key", "rook_a1.key", "rook_h1.key", "founder.pub"]
    page.locator("#files").set_input_files([tmp_path / "white" / name for name in files])
    page.get_by_role("button", name="Sign e4").click()
    expect(page.locator("#moves li")).to_have_text(["1. e4"])
    page.locator("#files").set_input_files(tmp_path / "white/roster.toml")
    expect(page.locator("#keys .problem")).to_contain_text("roster.toml")
    page.get_by_role("button", name="Remove the key").first.click()
    expect(page.locator("#keys li")).to_have_count(3)


def test_a_board_that_opens_while_the_referee_is_away_recovers(page, url):
    begin(page, url)
    page.clock.install()
    page.route("**/v1/board", lambda route: route.abort())
    page.reload()
    eventually(lambda: page.clock.run_for(1000) or "cannot be reached" in page.locator("#alert").text_content())
    page.unroute("**/v1/board")
    expect(page.locator("#turn")).to_have_text("Your move")
    expect(page.locator("#alert")).to_be_hidden()


def test_a_team_is_asked_before_anything_is_lost_and_is_told_who_did_what(browser, url):
    questions = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
        begin(page, url, opponent="team", name="Ann")
        click_move(page, "e2e4")
        expect(page.locator("#trace li").last).to_have_text("Ann played e4")
        expect(page.locator("#moves li")).to_have_count(2)
        call(page, "move_piece", move="RESIGN", note="It is hopeless.")
        expect(page.locator("#proposals")).to_contain_text("It is hopeless.")
        page.get_by_role("button", name="Offer draw").click()
        page.get_by_role("button", name="Sign resign").click()
        assert ["void" in questions[0], "end the game" in questions[1]] == [True, True]
        assert len(call(page, "list_proposals")["proposals"]) == 1


def test_an_offer_names_its_maker_and_last_words_are_shown(page, url):
    begin(page, url)
    call(page, "move_piece", move="OFFER_DRAW")
    expect(page.locator("#turn")).to_have_text("Your move, Agent offers a draw")
    call(page, "move_piece", move="RESIGN", note="Good game.")
    expect(page.locator("#trace")).to_contain_text("Agent ended the gameGood game.")


def create(page, url, nonce, contracts=("main",)):
    key = page.request.get(f"{url}/v1/key").json()["public_key"]
    charter = {"nonce": nonce, "contracts": {name: {"founder": key} for name in contracts}}
    time.sleep(0.002)
    return page.request.post(f"{url}/v1/logs", data=json.dumps(charter)).json()["log"]


def test_the_front_page_leads_back_to_ones_own_game_and_finds_any_log(page, url):
    page.goto(url)
    page.locator("#name").fill("Ann")
    page.get_by_role("button", name="Start").dblclick()
    click_move(page, "e2e4")
    assert len(page.request.get(f"{url}/v1/logs").json()["logs"]) == 2
    page.goto(url)
    expect(page.locator("#logs li.live")).to_contain_text("Ann v Engine")
    expect(page.get_by_role("link", name="Play", exact=True)).to_be_visible()

    oldest = create(page, url, "a lease", ["host", "guest"])
    expect(page.locator("#logs > li").first).to_contain_text(re.compile(f"guest, host1 entry .* {oldest[:12]}"))
    for number in range(130):
        create(page, url, str(number))
    page.reload()
    expect(page.get_by_role("link", name="Your game against Engine")).to_be_visible()
    expect(page.locator("#logs > li")).to_have_count(60)
    page.get_by_role("button", name="Show older").dblclick()
    expect(page.locator("#logs > li")).to_have_count(120)
    page.locator("#logs > li").nth(100).get_by_role("link", name="Open").click()
    expect(page.locator("#title")).to_have_text("main")
    page.go_back()
    expect(page.locator("#logs > li").nth(100)).to_be_in_viewport()

    page.get_by_label("Name or id").fill(oldest)
    expect(page.locator("#logs > li")).to_have_count(1)
    page.route("**/contracts/*", lambda route: route.fulfill(status=500, json={"detail": "It broke."}))
    page.get_by_text("Rules", exact=True).click()
    expect(page.locator("#logs details")).to_contain_text("It broke.")
    assert_accessible(page)


def test_the_playground_loses_no_draft_and_shows_no_stale_result(page, url):
    other = page.context.new_page()
    for tab, name in [(page, "first"), (other, "second")]:
        tab.goto(f"{url}/playground")
        expect(tab.locator("#verdict")).to_contain_text("error")
        tab.locator("#rules").fill(f"{name}: always([+PAY] false)\n\n")
    for tab, name in [(page, "first"), (other, "second")]:
        tab.reload()
        expect(tab.locator("#rules")).to_have_value(re.compile(f"^{name}"))
    expect(page.locator(".editor pre").first).to_have_text("1 2 3")
    page.close()
    [label] = [text for text in other.locator("#drafts option").all_text_contents() if text.endswith("first")]
    other.locator("#drafts").select_option(label=label)
    expect(other.locator("#rules")).to_have_value(re.compile("^first"))

    expect(other.locator("#verdict")).to_contain_text("error")
    keep = other.get_by_role("button", name="Add to the scenarios").first
    other.get_by_text("The commits that show it").first.click()
    before = other.locator("#scenarios").input_value().count("[[scenario]]")
    keep.dblclick()
    assert other.locator("#scenarios").input_value().count("[[scenario]]") == before + 1

    other.set_viewport_size({"width": 412, "height": 915})
    other.locator("#rules").fill("bad: alwys(")
    other.get_by_role("button", name=re.compile(r"\d errors?,")).click()
    expect(other.locator("#diagnostics")).to_be_in_viewport()
    other.locator("#rules").fill("/" * 17_000)
    expect(other.locator("#verdict")).to_contain_text("16384")
    expect(other.locator("#results li")).to_have_count(0)
