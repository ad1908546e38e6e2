"""The board in real Chromium, with an agent on the browser's own WebMCP."""

import pytest
from boards import HOSTILE, assert_accessible, audit, begin, call, cell, click_move, start, take_chair, tools
from playwright.sync_api import expect

EVERY_ANSWER = {"protocolVersion", "statusCode", "nextAction", "evaluationGuide", "fen", "owners", "legalMoves"}
EVERY_ANSWER |= {"history", "sessionId", "isGameOver"}


def code(page, tool, **given):
    answer = call(page, tool, **given)
    assert answer.keys() >= EVERY_ANSWER and answer["protocolVersion"] == "1.1"
    return answer["statusCode"]


def alternate(page, line):
    """The person's moves by clicking, and the agent's by its tools."""
    for ply, uci in enumerate(line.split()):
        if ply % 2 == 0:
            click_move(page, uci)
            assert code(page, "wait_for_turn") == "AGENT_TURN"
        else:
            assert code(page, "move_piece", move=uci) == "MOVE_ACCEPTED"


def test_the_acceptance_walk(page, url):
    begin(page, url, name=HOSTILE)
    assert tools(page) == ["get_board", "join_game", "move_piece", "wait_for_turn"]
    expect(page.locator("#armed")).to_have_text("WebMCP is armed, with 4 tools.")
    waiting = start(page, "wait_for_turn")
    assert code(page, "wait_for_turn") == "WAIT_ALREADY_ACTIVE"
    assert [code(page, "join_game", name=HOSTILE) for _ in "12"] == ["JOINED", "WAITING_FOR_HUMAN"]

    cell(page, "e2").click()
    expect(page.get_by_role("gridcell", name="legal move")).to_have_count(2)
    cell(page, "e4").click()
    turn = waiting()
    assert (turn["statusCode"], turn["history"][0]["san"], len(turn["legalMoves"])) == ("AGENT_TURN", "e4", 20)

    assert code(page, "move_piece", **{"from": "c7", "to": "c5", "san": "c5"}, note=HOSTILE) == "MOVE_ACCEPTED"
    assert cell(page, "c5").get_attribute("aria-label") == "c5, black pawn"
    assert page.locator("#moves li").all_text_contents() == ["1. e4", "c5"]
    assert page.locator("#turn").text_content() == "Your move"
    assert f"{HOSTILE} played c5{HOSTILE}" in page.locator("#trace").text_content()
    expect(page.locator("img")).to_have_count(0)
    assert_accessible(page)

    click_move(page, "g1f3")
    before = call(page, "wait_for_turn")
    for given, expected in [
        ({"move": "e4"}, "ILLEGAL_MOVE"),
        ({"move": "e4"}, "ILLEGAL_MOVE"),
        ({}, "INVALID_INPUT"),
        ({"from": "e7"}, "INVALID_INPUT"),
        ({"from": "e7", "to": "e9"}, "INVALID_INPUT"),
        ({"from": "e7", "to": "e6", "san": "e5"}, "INVALID_INPUT"),
        ({"move": 5}, "INVALID_INPUT"),
        ({"move": "e6", "note": "x" * 501}, "INVALID_INPUT"),
    ]:
        refused = call(page, "move_piece", **given)
        assert (refused["ok"], refused["statusCode"], refused["revision"]) == (False, expected, before["revision"])
    assert [code(page, "get_board"), code(page, "move_piece", move="Nc6")] == ["BOARD_STATE", "MOVE_ACCEPTED"]
    assert code(page, "move_piece", move="d6") == "WRONG_TURN"


def test_an_unassigned_side_and_then_playing_black(page, url):
    begin(page, url, side="later")
    assert [code(page, "get_board"), code(page, "move_piece", move="e4")] == ["SIDE_CHOICE_REQUIRED", "SIDE_UNASSIGNED"]
    waiting = start(page, "wait_for_turn")
    page.get_by_role("button", name="Play Black").click()
    assert waiting()["yourSide"] == "white"
    assert code(page, "move_piece", move="d4") == "MOVE_ACCEPTED"
    expect(page.get_by_role("gridcell").first).to_have_attribute("data-square", "h1")
    cell(page, "g8").drag_to(cell(page, "f6"))
    assert call(page, "wait_for_turn")["history"][-1]["san"] == "Nf6"
    page.get_by_role("button", name="Flip").click()
    expect(page.get_by_role("gridcell").first).to_have_attribute("data-square", "a8")


def test_en_passant_castling_and_an_underpromotion_that_replays(page, url, binaries, tmp_path):
    begin(page, url)
    alternate(page, "e2e4 h7h5 e4e5 d7d5 e5d6 h5h4 g1f3 h4h3 f1e2 h3g2 d6c7")
    assert call(page, "move_piece", move="g2h1")["message"].endswith("without a promotion")
    assert code(page, "move_piece", move="a6") == "MOVE_ACCEPTED"
    click_move(page, "c7b8")
    assert_accessible(page)
    page.get_by_role("dialog").get_by_role("button", name="knight").click()
    turn = call(page, "wait_for_turn")
    rook = next(move for move in turn["legalMoves"] if move["san"] == "g1=R+")
    assert code(page, "move_piece", **rook) == "MOVE_ACCEPTED"
    expect(page.get_by_role("gridcell", name="e1, white king, in check")).to_be_visible()
    alternate(page, "f3g1 a8b8 g1f3 e7e6 e1g1")
    page.reload()
    for square, piece in [("d5", "empty"), ("g1", "white king"), ("f1", "white rook")]:
        expect(cell(page, square)).to_have_attribute("aria-label", f"{square}, {piece}")
    said = audit(binaries, page, tmp_path)
    assert all(san in said for san in ["3. exd6", "7. cxb8=N", "7... g1=R+", "10. O-O", "sound"])
    page.get_by_role("link", name="Replay").click()
    page.get_by_role("button", name="7. cxb8=N").click()
    assert "Nb8" in page.locator("#board svg").get_attribute("aria-label").split()
    assert_accessible(page)


def test_checkmate_and_a_reset_under_a_pending_wait(page, url):
    begin(page, url)
    alternate(page, "f2f3 e7e5 g2g4 d8h4")
    expect(page.locator("#turn")).to_have_text("Agent wins by checkmate, 0-1")
    over, late = call(page, "wait_for_turn"), call(page, "move_piece", move="a6")
    assert [(answer["statusCode"], answer["ok"]) for answer in (over, late)] == [
        ("GAME_OVER", True),
        ("GAME_OVER", False),
    ]

    page.get_by_role("button", name="Swap sides").click()
    expect(page.locator("#turn")).to_have_text("Agent to move")
    assert [code(page, "move_piece", move="e4") for _ in "12"] == ["SESSION_RESET", "MOVE_ACCEPTED"]
    waiting = start(page, "wait_for_turn")
    page.get_by_role("button", name="Reset").click()
    reset = waiting()
    assert (reset["statusCode"], reset["sessionId"], reset["history"]) == ("SESSION_RESET", 3, [])
    assert reset["log"] != over["log"] and code(page, "move_piece", move="e4", sessionId=2) == "SESSION_RESET"
    expect(page.locator("#moves li")).to_have_count(0)


def test_two_tabs_keep_in_step_through_a_restart(page, referee):
    begin(page, referee.url)
    other = page.context.new_page()
    other.goto(page.url)
    alternate(page, "e2e4 e7e5")
    expect(other.locator("#moves li")).to_have_count(2)
    waiting = start(page, "wait_for_turn")
    referee.kill()
    click_move(other, "g1f3")
    referee.start("--long-poll", "1")
    assert waiting()["statusCode"] in ("AGENT_TURN", "WAIT_TIMEOUT")
    expect(page.locator("#moves li")).to_have_count(3)
    assert [code(page, "move_piece", move="Nc6"), code(page, "wait_for_turn")] == ["MOVE_ACCEPTED", "WAIT_TIMEOUT"]
    expect(other.locator("#moves li")).to_have_count(4)


def test_an_agents_move_needs_the_persons_signature(page, url, binaries, tmp_path):
    begin(page, url, opponent="team")
    assert len(tools(page)) == 6 and code(page, "wait_for_turn") == "AGENT_TURN"
    refused = call(page, "move_piece", move="e4", note="The centre.")
    assert (refused["statusCode"], refused["rules"][0]["name"], refused["history"]) == (
        "MOVE_REJECTED",
        "person_approves",
        [],
    )
    [proposal] = call(page, "list_proposals")["proposals"]
    assert (proposal["signers"], code(page, "sign_proposal", id=proposal["id"])) == (["agent"], "MOVE_REJECTED")
    assert code(page, "sign_proposal", id="0" * 64) == "INVALID_INPUT"
    waiting = start(page, "wait_for_turn")
    expect(page.locator("#proposals")).to_contain_text("e4, signed by agentThe centre.person_approves")
    assert_accessible(page)
    page.get_by_role("button", name="Sign e4").click()
    turn = waiting()
    assert (turn["statusCode"], turn["history"][0]["note"], len(turn["history"])) == ("AGENT_TURN", "The centre.", 2)
    said = audit(binaries, page, tmp_path)
    assert "refused by person_approves" in said and "1. e4  signed by person" in said


def test_without_webmcp_it_says_so_and_plays_by_keyboard_and_touch(launch, new_page, url):
    page = new_page(launch(), has_touch=True, viewport={"width": 390, "height": 800})
    begin(page, url)
    expect(page.locator("#armed")).to_contain_text("no WebMCP")
    cell(page, "e2").tap()
    cell(page, "e4").tap()
    expect(page.locator("#moves li")).to_have_count(1)

    begin(page, url, opponent="engine")
    cell(page, "e2").focus()
    for key in ["Enter", "Escape", "ArrowLeft", "Enter", "ArrowUp", "ArrowUp", "Space"]:
        page.keyboard.press(key)
    expect(page.locator("#spoken")).to_contain_text("Engine played")
    expect(page.locator("#moves li").first).to_have_text("1. d4")
    page.get_by_role("button", name="Resign").click()
    expect(page.locator("#turn")).to_have_text("Engine wins by resignation, 0-1")
    with page.expect_download() as download:
        page.get_by_role("link", name="PGN").click()
    assert '[Black "Engine"]' in download.value.path().read_text()


def test_a_friend_by_link_a_draw_and_the_front_page(new_page, url):
    host, guest, stranger = new_page(), new_page(), new_page()
    begin(host, url, opponent="friend", side="black", name=HOSTILE)
    expect(host.locator("#turn")).to_have_text("Waiting for the other player")
    link = host.locator("#link").input_value()
    take_chair(guest, link, "Bo")
    click_move(guest, "e2e4")
    stranger.goto(link)
    expect(stranger.locator("#alert")).to_contain_text("has been used")
    click_move(host, "e7e5")
    expect(stranger.locator("#moves li")).to_have_count(2)
    expect(stranger.get_by_role("button", name="Resign")).to_be_hidden()
    host.get_by_role("button", name="Offer draw").click()
    guest.get_by_role("button", name="Accept draw").click()
    expect(host.locator("#turn")).to_have_text("Draw by agreement, ½-½")

    host.goto(url)
    expect(host.locator("#logs .finished")).to_contain_text(f"Bo v {HOSTILE}")
    host.get_by_text("Rules", exact=True).click()
    expect(host.locator("#logs .finished li").first).to_contain_text("refused if it modifies /team")
    assert_accessible(host)
    host.get_by_role("link", name="Your game against Bo").click()
    expect(host.locator("#turn")).to_contain_text("Draw")


def test_the_playground_answers_as_one_types(page, url):
    page.goto(f"{url}/playground")
    expect(page.locator("#verdict")).to_have_text("0 errors, 0 warnings")
    expect(page.locator("#powers")).to_contain_text("any 13")
    rules = page.locator("#rules").input_value()
    page.locator("#rules").fill(rules.replace('"4"', '"3"'))
    claim = page.locator("#tests li", has_text="fails it takes 4 to add a rule")
    claim.get_by_text("The commits that show it").click()
    expect(claim.locator("pre")).to_contain_text('expect = "accepted"')
    assert_accessible(page)
    page.locator("#rules").fill(rules.replace("threshold", "treshold") + HOSTILE)
    expect(page.locator("#diagnostics")).to_contain_text("did you mean `threshold`")
    page.reload()
    page.locator("#diagnostics button").first.click()
    assert page.evaluate("document.activeElement.value.substr(document.activeElement.selectionStart, 8)") == "treshold"
    page.locator("#scenarios").fill(f'[members]\n"/team" = {[f"m{number}" for number in range(65)]}')
    expect(page.locator("#verdict")).to_contain_text("members and values")
    page.locator("#rules").fill("/" * 17_000)
    expect(page.locator("#verdict")).to_contain_text("16384")


def test_the_playground_claims_no_more_than_it_knows(page, url):
    page.goto(f"{url}/playground")
    expect(page.locator("#verdict")).to_have_text("0 errors, 0 warnings")
    expect(page.locator("#no-roster")).to_be_hidden()
    page.locator("#scenarios").fill("")
    expect(page.locator("#no-roster")).to_contain_text("nothing was analysed")

    # Amounts of 2 never add up to 7, but the proof knows only bounds on a total.
    twos = "always([+post_to_path(/a.num) -num_eq(posted(/a.num), 2)] false)"
    page.locator("#rules").fill(f"twos: {twos}\nodd: always(-GO | num_eq(sum(/a.num), 7))")
    claim = 'action = "GO"\nalways_needs = "nobody"\nbounded = true'
    page.locator("#scenarios").fill(f'[members]\n"/team" = ["a"]\n[[claim]]\n{claim}')
    expect(page.locator("#tests")).to_contain_text("not settled nobody can ever GO (searched ")


@pytest.mark.parametrize("path", ["/", "/board", "/playground"])
def test_pages_have_a_strict_policy_and_refuse_other_sites(page, url, path):
    policy = page.request.get(url + path).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "frame-ancestors 'none'" in policy
    for header in [{"Origin": "https://elsewhere.example"}, {"Host": "elsewhere.example"}]:
        assert page.request.get(url + path, headers=header).status == 403
        assert page.request.post(f"{url}/v1/board", headers=header).status == 403


def test_a_referee_with_a_token_asks_for_it_once(browser, referee, tmp_path):
    (tmp_path / "token").write_text("sesame\n")
    referee.kill()
    referee.start("--token-file", tmp_path / "token")
    answers = ["wrong", " sesame "]
    with browser.new_context() as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept(answers.pop(0)))
        begin(page, referee.url)
        assert (answers, code(page, "move_piece", move="resign", note="Good game.")) == ([], "MOVE_ACCEPTED")
        page.get_by_role("link", name="Replay").click()
        expect(page.locator("#cards")).to_contain_text("Good game.")
