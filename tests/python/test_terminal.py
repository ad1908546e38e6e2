"""The terminal board, driven by keys and the mouse in a real pseudo-terminal."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest
from countersign import Client
from nacl.signing import SigningKey
from terminals import ARROWS, ENTER, ESCAPE, Model


@pytest.fixture
def run(binaries, environment):
    def run(*words):
        return subprocess.run(
            [binaries / "referee", *words], env=environment, capture_output=True, text=True, check=True
        ).stdout

    return run


@pytest.fixture
def model():
    with Model() as model:
        yield model
        model.shutdown()


def test_a_whole_game_survives_an_undo_a_quit_and_a_kill(board, model, run, tmp_path):
    model.plays("f5", "g6", "a6", "a5", "b6", "a4")
    terminal = board(*model.flags)
    for uci, reply in [("e2e4", "f5"), ("e4f5", "g6")]:
        terminal.move(uci)
        terminal.shows(rf"\. \S+ +{reply}")
    terminal.quit()

    # The game remembers its opponent.
    terminal = board()
    terminal.move("f5g6")
    terminal.shows("fxg6 +a6")
    terminal.process.kill()

    terminal = board()
    terminal.move("g6h7")
    terminal.shows("gxh7 +a5")
    terminal.move("h7g8")
    terminal.shows("Promote to")
    terminal.press(ARROWS["up"] + ENTER)
    terminal.shows("hxg8=N +b6", "Your move")
    terminal.press("u")
    terminal.until(lambda: "hxg8" not in terminal.text and "♙" in terminal.square("h7"))
    terminal.move("h7g8")
    terminal.press(" ")
    terminal.shows("hxg8=Q +a4")
    terminal.move("g8g6")
    terminal.shows("You win: 1-0, checkmate")
    assert (terminal.square("e8"), len(model.requests)) == ("!♚!", 6)

    terminal.press("r")
    terminal.shows("Your move")
    terminal.press("g")
    terminal.shows("Games, latest first: 2", "> .* in play .*\n.* 6 moves +1-0 checkmate +Person v Scripted")
    terminal.press(ARROWS["down"] + ENTER)
    terminal.shows("You win")
    port = (tmp_path / ".local/share/countersign/chess/port").read_text().strip()
    log = json.loads(run("chess", "games", "--json"))["games"][1]["log"]
    export = Client(f"http://127.0.0.1:{port}").fetch(f"/{log}/export").decode()
    assert [export.count(text) for text in ("OFFER_TAKEBACK", "ACCEPT_TAKEBACK", '"hxg8=N"')] == [1, 1, 1]
    terminal.quit()
    assert "1-0 (checkmate)" in run("audit", tmp_path / ".local/share/countersign/chess/referee")


def test_the_engine_needs_no_set_up_and_every_highlight_shows(board):
    terminal = board()
    terminal.shows("Your move", "Engine")
    plain = {square: terminal.background(square) for square in ("e4", "g1", "f3")}
    assert terminal.square("e2") == "[♙]"
    terminal.drag("g1", "g1")
    terminal.until(lambda: [terminal.square(square) for square in ("g1", "f3", "e2")] == ["(♘)", " • ", " ♙ "])
    assert plain["g1"] != terminal.background("g1") and plain["f3"] != terminal.background("f3")
    terminal.press(ESCAPE)
    terminal.until(lambda: terminal.square("g1") == "[♘]")
    terminal.drag("e2", "e4")
    terminal.shows(r"1\. e4 +\w", "Your move")
    terminal.until(lambda: sum(row[:27].count("'") for row in terminal.screen.display[:8]) == 2)
    terminal.press("F")
    terminal.shows("h  g  f")
    terminal.press("r")
    terminal.shows("R restarts once the game is over")

    terminal.press("n")
    terminal.shows(r"♚ Person \(you\)", r"1\. \w+ ", "Your move", "h  g  f")
    terminal.press("u")
    terminal.shows("no move to take back")
    terminal.press("xx")
    terminal.shows("Engine wins: 1-0, resignation")
    terminal.press(ESCAPE)
    terminal.ends()


def test_a_uci_engine_opens_for_a_person_who_is_black(board):
    terminal = board("new", "BLACK", "--uci", "stockfish")
    terminal.shows("♔ stockfish", r"1\. \w+ ", "Your move")
    terminal.quit()


def test_a_model_cannot_freeze_the_screen_or_write_to_it_or_lose_the_game(board, model):
    terminal = board(*model.flags)
    terminal.move("e2e4")
    terminal.shows("Thinking")
    terminal.press("f")
    terminal.shows("h  g  f", "Thinking")
    model.plays("e4", "Ke7\x1b]0;title\x07")
    model.replies.put({"move": "e5", "remark": "Hi\x1b]0;title\x07\x9b2J"})
    terminal.shows(r"1\.\.\. e5: Hi")
    told = model.requests[2]["messages"][-1]
    assert (len(model.requests), told["role"], "not a legal move" in told["content"]) == (3, "tool", True)

    model.plays(*["Ke7\x1b]0;title\x07x"] * 3)
    terminal.move("g1f3")
    terminal.shows("Scripted did not move", r"no\s+legal\s+move\s+in\s+3\s+tries")
    assert len(model.requests) == 6
    model.replies.put(401)
    terminal.press(ENTER)
    terminal.shows("401", "The game is saved")
    model.shutdown()
    model.server_close()
    terminal.press(ENTER)
    terminal.shows(r"cannot\s+be\s+reached", "The game is saved")
    terminal.press("e")
    terminal.shows(r"2\. Nf3 +\w", "Played by Engine", "Your move")
    terminal.quit()
    assert not re.search(b"\x1b]|\x07|\xc2\x9b", terminal.raw)


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, "\x03"])
def test_the_terminal_is_restored_while_a_model_thinks(board, model, end):
    terminal = board("black", *model.flags)
    terminal.shows("Thinking")
    assert not terminal.is_restored()
    terminal.press(end) if isinstance(end, str) else terminal.process.send_signal(end)
    terminal.ends()


def test_a_small_window_and_a_suspension(board):
    terminal = board()
    terminal.shows("Your move")
    terminal.resize(55, 15)
    terminal.shows("The window is too small: 55x15. Make it 56x15")
    terminal.resize(1, 1)
    terminal.shows("^T$")
    terminal.resize(56, 15)
    terminal.shows("Your move", r"♔ Person \(you\)")
    terminal.press("\x1a")
    terminal.until(lambda: "(stopped)" in Path(f"/proc/{terminal.process.pid}/status").read_text())
    terminal.until(terminal.is_restored)
    terminal.process.send_signal(signal.SIGCONT)
    terminal.until(lambda: not terminal.is_restored())
    terminal.move("e2e4")
    terminal.shows(r"1\. e4 +\w")
    terminal.quit()


def test_a_second_terminal_shares_the_game_and_outlives_the_first(board, model):
    first = board(*model.flags)
    first.shows("Your move")
    second = board()
    second.move("e2e4")
    first.shows("Thinking")
    model.plays("e5", "Nc6")
    for terminal in (first, second):
        terminal.shows("e4 +e5")
    first.process.kill()
    second.move("g1f3")
    second.shows("Nf3 +Nc6")
    assert len(model.requests) == 2
    second.quit()


def test_two_people_and_a_watcher_at_another_referee(board, referee, tmp_path):
    host = board("--url", referee.url, "--player", "outside", "--name", "Host")
    guest = board("--url", host.invitation(), "--data", tmp_path / "guest", "--name", "Guest")
    host.move("e2e4")
    watcher = board("--url", referee.url, "--data", tmp_path / "watcher")
    watcher.shows("Games, latest first: 1", "Host v Guest")
    watcher.press(ENTER)
    watcher.shows("Guest to move")
    watcher.press(ENTER)
    watcher.shows("You are watching")

    referee.kill()
    guest.shows("Trying again")
    referee.start()
    guest.move("e7e5")
    guest.shows("e4 +e5")
    guest.press("u")
    host.shows("Guest asks for a takeback")
    host.press("u")
    guest.shows("Your move")
    guest.press("d")
    host.shows("Guest asks for a draw")
    host.press("d")
    watcher.shows("Draw: 1/2-1/2, agreement")


def test_the_list_shows_twenty_and_then_older_ones_and_names_stay_text(board, url):
    contracts = {side: {"founder": bytes(SigningKey.generate().verify_key).hex()} for side in ["white", "black"]}
    for number in range(23):
        names = {"white": f"No{number}\x1b]0;x\x07"}
        Client(url).create({"nonce": "n", "contracts": contracts, "names": names, "game": {"kind": "chess"}})
    terminal = board("games", "--url", url)
    terminal.shows("Games: the latest 20", "> .*No22")
    terminal.press(ARROWS["down"] * 20)
    terminal.shows("Games, latest first: 23")
    terminal.press(ARROWS["down"] * 20 + ENTER)
    terminal.shows("No0.* to move")
    terminal.quit()
    assert b"\x1b]" not in terminal.raw
