"""The replay page in a real browser, and simulated games as other people's programs see them."""

import json
import subprocess

import chess
import chess.pgn
import pytest
import rfc8785
from countersign import Client, post, sign
from nacl.signing import SigningKey
from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=alert(1)></script>{data}"


@pytest.fixture
def play(binaries, tmp_path):
    def play(*flags):
        command = [binaries / "referee", "play", "--json", "--out", tmp_path, *flags]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["game"]

    return play


def shown(page):
    """Each piece on the board, and its agent, by square."""
    pieces = "[...document.querySelectorAll('#board .piece')].map(piece => [piece.dataset.square, piece.textContent])"
    return dict(page.evaluate(pieces))


def placement(page):
    return set(page.locator("#board svg").get_attribute("aria-label").split())


def test_every_ply_is_the_position_that_python_chess_reaches(play, page, tmp_path):
    play("--seed", "7")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "game.html").as_uri())
    with open(tmp_path / "game.pgn") as pgn:
        game = chess.pgn.read_game(pgn)
    assert not game.errors and game.end().board().is_checkmate()
    for node in game.mainline():
        page.keyboard.press("ArrowRight")
        pieces = node.board().piece_map().items()
        assert placement(page) == {piece.symbol() + chess.square_name(square) for square, piece in pieces}
        expect(page.locator("#heading")).to_contain_text(node.san())
    assert len(requests) == 1


def test_incidents_show_the_plan_the_stray_the_signers_and_the_rules(play, page, tmp_path):
    play("--seed", "7")
    page.goto((tmp_path / "game.html").as_uri())
    white, black = (page.locator(f"[data-contract={side}]") for side in ("white", "black"))
    expect(page.locator("#status")).to_contain_text("built-in writer")
    expect(white).to_contain_text("Nothing yet")

    page.keyboard.press("n")
    expect(page.locator("#heading")).to_have_text("5. hxg5greedoff planretro")
    expect(page.locator(".remark.plan")).to_contain_text("Qc3")
    expect(page.locator("#board .arrow")).to_have_count(2)
    expect(white.locator(".paper li")).to_have_count(1)
    expect(black).to_contain_text("No rules yet")

    page.get_by_role("button", name="Next incident").click()
    expect(page.locator(".card .verdict")).to_have_text(["accepted", "too late", "accepted"])
    expect(page.locator(".card").nth(1).get_by_role("img", name="knight_b8 did not sign")).to_be_visible()
    expect(page.locator(".card").nth(1).locator(".signed")).to_have_count(15)
    expect(black.locator(".new")).to_contain_text("fewer than 9 signatures")
    page.reload()
    page.keyboard.press("p")
    expect(page.locator("#heading")).to_contain_text("5. hxg5")

    page.keyboard.press("Home")
    page.keyboard.press("Space")
    expect(page.locator("#heading")).to_have_text("1… g5")
    page.keyboard.press("End")
    expect(page.locator("#play")).to_have_text("Play")
    with page.expect_download() as download:
        page.locator("#export").click()
    assert download.value.path().read_bytes() == (tmp_path / "game.jsonl").read_bytes()
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_a_refusal_names_its_rule_and_text_stays_text(play, page, tmp_path):
    play("--seed", "7", "--black", "preset", "--rogues", "black", "--script", HOSTILE)
    page.goto((tmp_path / "game.html").as_uri() + "#10")
    expect(page.locator(".card.refused").first).to_contain_text("refused by team_moves")
    expect(page.locator("[data-contract=black] .refuses").last).to_contain_text("team_moves")
    page.keyboard.press("End")
    expect(page.locator(".paper li").first).to_have_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)


def test_the_server_shows_any_game_live(url, page):
    client, key = Client(url), SigningKey.generate()
    founder = {"founder": bytes(key.verify_key).hex()}
    fen = "r3k3/1P6/8/8/3p4/8/4P3/4K2R w Kq - 0 1"
    charter = {"nonce": "n", "contracts": {"white": founder, "black": founder}, "names": {"white": HOSTILE}}
    log = client.create({**charter, "game": {"kind": "chess", "fen": fen}})

    def commit(side, action):
        game = json.loads(client.fetch(f"/{log}"))["game"]
        turn = [post("/turn/ply.num", game["ply"]), post("/turn/fen.text", game["fen"])]
        client.submit(sign(client.draft(log, side, [action, *turn]), [key]))

    assert "frame-ancestors 'none'" in page.goto(f"{url}/v1/logs/{log}/view").headers["content-security-policy"]
    expect(page.locator("#title")).to_have_text(f"{HOSTILE} v black")
    commit("white", {"op": "rule", "name": "stay", "formula": "always([+RESIGN] false)"})
    expect(page.locator("[data-contract=white]")).to_contain_text("it has the action RESIGN")
    moves = [("pawn_e2", "e2e4"), ("pawn_d4", "d4e3"), ("king_e1", "e1g1"), ("king_e8", "e8d7"), ("pawn_b7", "b7a8q")]
    for ply, (agent, uci) in enumerate(moves):
        commit(["white", "black"][ply % 2], post(f"/moves/{agent}.text", uci))
    expect(page.locator("#heading")).to_have_text("3. bxa8=Q")
    assert shown(page) == {"a8": "pawn_b7", "d7": "king_e8", "e3": "pawn_d4", "f1": "rook_h1", "g1": "king_e1"}

    page.keyboard.press("ArrowLeft")
    commit("white", {"op": "action", "name": "OFFER_TAKEBACK"})
    commit("black", {"op": "action", "name": "ACCEPT_TAKEBACK"})
    commit("black", {"op": "action", "name": "RESIGN"})
    expect(page.locator("#result")).to_have_text("1-0 resignation")
    expect(page.locator("#heading")).to_have_text("2… Kd7")
    page.keyboard.press("n")
    expect(page.locator("#heading")).to_contain_text("takeback")
    assert shown(page)["a8"] == "rook_a8"


def test_the_reader_stays_in_control_of_the_replay(play, page, tmp_path):
    play("--seed", "7", "--black", "preset")
    page.goto((tmp_path / "game.html").as_uri())
    rule = page.locator("[data-contract=black] details", has_text="owns_moves")
    rule.locator("summary").focus()
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Play")
    page.keyboard.press("ArrowRight")
    expect(rule).to_have_attribute("open", "")
    while page.locator("#later").is_enabled():
        page.keyboard.press("n")
    last_incident = page.locator("#heading").text_content()
    page.keyboard.press("n")
    expect(page.locator("#heading")).to_have_text(last_incident)
    expect(page.locator("#home")).to_be_hidden()


@pytest.mark.parametrize("log", ["ab" * 32, "cut-short"])
def test_an_unknown_game_gets_a_page_that_leads_home(url, page, log):
    assert page.goto(f"{url}/v1/logs/{log}/view").status == 404
    expect(page.locator("#status")).to_contain_text("no such game")
    page.locator("#home").click()
    expect(page.get_by_role("heading", name="New game")).to_be_visible()


def test_the_report_explains_its_terms_and_is_legible_on_a_phone(binaries, page, tmp_path):
    flags = ["--games", "1", "--only", "chat v chat", "--out", tmp_path]
    subprocess.run([binaries / "referee", "experiments", *flags], capture_output=True, check=True)
    page.set_viewport_size({"width": 412, "height": 915})
    page.goto((tmp_path / "index.html").as_uri())
    expect(page.locator("dt", has_text="off plan")).to_have_count(1)
    assert "differs" not in page.locator("table").first.text_content()
    assert min(text.bounding_box()["height"] for text in page.locator("svg text").all()) >= 10
    assert page.evaluate("document.documentElement.scrollWidth") == 412


def test_pooled_signatures_are_one_commit_and_no_incident(play, url, page):
    game = play("--url", url, "--white", "preset", "--black", "chat", "--faults", "white=0", "--faults", "black=1")
    page.goto(f"{url}/v1/logs/{game['log']}/view#1")
    expect(page.locator("#result")).to_contain_text(game["reason"])
    expect(page.locator(".card .verdict")).to_have_text(["accepted"])
    expect(page.locator("#heading .tag")).to_have_count(0)


def test_stockfish_plans_better_than_the_built_in_engine(play):
    flags = ["--white", "preset", "--black", "preset", "--faults", "0", "--planner", "black=uci", "--uci", "stockfish"]
    game = play(*flags)
    assert (game["result"], game["reason"]) == ("0-1", "checkmate")
    assert play(*flags) == game


def test_a_decline_is_not_shown_as_a_signature_and_a_new_key_is_not_shown_as_a_new_member(url, page):
    client, ann, bo = Client(url), SigningKey.generate(), SigningKey.generate()
    ann_key, bo_key = (bytes(key.verify_key).hex() for key in (ann, bo))
    sides = {side: {"founder": ann_key} for side in ("white", "black")}
    log = client.create({"nonce": "n", "version": 2, "contracts": sides, "game": {"kind": "chess"}})
    client.submit(sign(client.draft(log, "white", [post("/ann.id", ann_key), post("/bo.id", bo_key)]), [ann]))
    expires = client.status(log)["time"] + 60_000
    commit = {"log": log, "contract": "white", "expires": expires, "actions": [post("/bo.id", ann_key)]}
    against = bo.sign(b"countersign/decline/v1\n" + rfc8785.dumps(commit)).signature.hex()
    client.fetch(f"/{log}/declines", {"commit": commit, "signatures": {bo_key: against}})
    client.submit(sign(commit, [ann]))
    page.goto(f"{url}/v1/logs/{log}/view")
    expect(page.locator(".card .verdict")).to_have_text(["declined by bo", "accepted"])
    expect(page.locator(".seat.signed")).to_have_text(["ann"])
    expect(page.locator(".card.accepted")).to_contain_text(f"replaces the key of bo: {bo_key[:8]}")
