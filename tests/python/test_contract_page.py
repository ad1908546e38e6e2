"""The page of a contract, in a real browser."""

import json
import re
import subprocess

import pytest
import rfc8785
from boards import HOSTILE, assert_accessible
from countersign import Client, Refused, post, sign
from nacl.signing import SigningKey
from playwright.sync_api import expect

PAY = {"op": "action", "name": "PAY"}
RULES = {
    "large": "always([+PAY -num_lte(posted(/pay/amount.num), /limit.num) -threshold(3, /people)] false)",
    "daily": "always(+num_lte(sum([+PAY -threshold(3, /people)] /pay/amount.num, 24h), 500))",
    "keys": "always([+modifies(/people) -threshold(2, /people)] false)",
}


def public(key):
    return bytes(key.verify_key).hex()


class Club:
    def __init__(self, url, folder, token=""):
        self.client, self.folder = Client(url, token), folder
        self.keys = {name: SigningKey.generate() for name in ("ann", "bo", "cy")}
        charter = {"nonce": "n", "version": 2, "contracts": {"constructor": {"founder": public(self.keys["ann"])}}}
        self.log = self.client.create({**charter, "names": {"constructor": HOSTILE}})
        members = [post(f"/people/{name}.id", public(key)) for name, key in self.keys.items()]
        rules = [{"op": "rule", "name": name, "formula": formula} for name, formula in RULES.items()]
        self.send(self.client.draft(self.log, "constructor", [*members, *rules, post("/limit.num", 100)]), "ann")
        self.page = f"{url}/contract#log={self.log}"
        self.expires = self.client.status(self.log)["time"] + 3600_000

    def draft(self, *actions):
        return {"log": self.log, "contract": "constructor", "expires": self.expires, "actions": list(actions)}

    def payment(self, amount, to="the shop"):
        return self.draft(PAY, post("/pay/amount.num", amount), post("/pay/to.text", to))

    def send(self, commit, *names):
        try:
            self.client.submit(sign(commit, [self.keys[name] for name in names]))
        except Refused as refusal:
            assert refusal.args[0]["code"] == "rule_refused"

    def open_as(self, page, name):
        file = self.folder / f"{name}.key"
        file.write_text(json.dumps({"secret_key": bytes(self.keys[name]).hex()}))
        page.goto(self.page)
        page.locator("#files").set_input_files(file)
        expect(page.locator("#keys li")).to_contain_text(f"people/{name}")


@pytest.fixture
def club(url, tmp_path):
    return Club(url, tmp_path)


def test_a_proposal_is_one_card_that_follows_its_signatures(club, page, referee):
    club.open_as(page, "cy")
    expect(page.locator("#nothing")).to_have_text("Nothing waits for your keys.")
    odd = {"__proto__": 1, "😀": [None], "\uff5e": "", "10": 1, "9": 2}
    payment = club.draft(
        PAY, post("/pay/amount.num", 900), post("/pay/to.text", f"a\u202eb{HOSTILE}"), post("/x.json", odd)
    )
    club.send(payment, "ann")
    club.send(club.payment(60), "bo")
    club.send(payment, "bo")

    card = page.locator("#mine .commit")
    expect(card).to_contain_text("Signed by people/ann and people/bo. It waits for people/cy.")
    expect(card).to_contain_text(f"/pay/amount.num900/pay/to.textaU+202Eb{HOSTILE}")
    expect(card).to_contain_text("/limit.num100")
    expect(card).to_contain_text("only 2 of the 3 signatures")
    expect(page.locator("#history .tag")).to_have_text(["waiting", "accepted", "accepted"])
    expect(page.locator("#rules")).to_contain_text("440 of 500 left; more comes free at")
    expect(page).to_have_title(f"(1) {HOSTILE} · Countersign")
    assert_accessible(page)

    referee.kill()
    referee.start()
    club.send(payment, "ann", "bo")
    page.get_by_role("button", name="Sign", exact=True).click()
    expect(page.locator("#history .commit").first).to_contain_text(
        "accepted, signed by people/ann, people/bo and people/cy"
    )
    expect(page.locator("#history .tag")).to_have_text(["accepted"] * 3)
    expect(page.locator("#values")).to_contain_text("/pay/amount.num900")
    expect(page.locator("#mine .commit, img")).to_have_count(0)
    page.locator("[name=verdict]").select_option("refused")
    expect(page.locator("#history .tag")).to_have_text([re.compile(r"accepted later, as entry \d")])


def test_a_change_of_key_is_shown_and_is_not_signed_unseen(club, page):
    club.send(club.payment(5), "cy")
    old, new = public(club.keys["cy"]), SigningKey.generate()
    swap = club.draft(
        post("/people/cy.id", public(new)), post("/moves/van.text", "Tuesday"), post("/turn/of.text", "bo")
    )
    club.send(swap, "ann")
    club.open_as(page, "bo")
    expect(page.locator("#mine")).to_contain_text("contract sign")
    expect(page.locator("#mine button")).to_have_text(["Decline"])

    club.send(swap, "bo")
    expect(page.locator("#changes li").first).to_contain_text(re.compile(f"people/cy had its key replaced.*was {old}"))
    expect(page.locator("#history .commit").first).to_contain_text("/moves/van.textTuesday/turn/of.textbo")
    page.locator("#signer").select_option(old)
    expect(page.locator("#history .commit")).to_have_text([re.compile(rf"signed by people/cy \(former key {old[:8]}")])
    page.get_by_role("button", name="Remove the key").click()
    expect(page.locator("#nothing")).to_contain_text("Load your key")


def test_a_long_history_is_searched_and_paged(club, page, url):
    for number in range(130):
        club.send(club.payment(1, f'Straße "{number}"'), "ann" if number % 2 else "bo")
    against = club.keys["cy"].sign(b"countersign/decline/v1\n" + rfc8785.dumps(club.payment(2))).signature.hex()
    club.client.fetch(
        f"/{club.log}/declines", {"commit": club.payment(2), "signatures": {public(club.keys["cy"]): against}}
    )
    page.goto(f"{url}/v1/logs/{club.log}/view")
    cards = page.locator("#history > li")
    expect(cards).to_have_count(50)
    expect(cards.first).to_contain_text("declined by people/cy")
    page.get_by_role("button", name="Show older").click()
    expect(page.locator("#found")).to_have_text("100 entries found, back to entry 33.")
    for name, value, count in [
        ("text", 'STRAßE "7"', 1),
        ("text", "signatures", 0),
        ("action", "rule", 1),
        ("path", "people/", 1),
        ("path", "/peo", 0),
        ("until", "2001-01-01", 0),
        ("since", "2999-01-01", 0),
    ]:
        page.locator(f"[name={name}]").fill(value)
        expect(page.locator("#found")).to_have_text(f"{count} {'entry' if count == 1 else 'entries'} found.")
        page.locator(f"[name={name}]").fill("")
        expect(cards).to_have_count(50)


def test_the_pages_of_a_private_referee_ask_once_for_its_token(referee, browser, tmp_path):
    referee.kill()
    referee.start("--private")
    token = (tmp_path / "data/token").read_text().strip()
    Club(referee.url, tmp_path, token)
    asked = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: asked.append(dialog.accept(token)))
        page.goto(referee.url)
        page.get_by_role("link", name="Open").click()
        expect(page.locator("#members li")).to_have_count(3)
        page.goto(referee.url)
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#turn")).to_have_text("Your move")
        with page.expect_download() as download:
            page.get_by_role("link", name="PGN").click()
        assert "[White " in download.value.path().read_text()
        page.get_by_role("link", name="Replay").click()
        expect(page.locator("#status")).to_have_text("Live.")
    assert len(asked) == 1


def test_a_game_shows_its_open_proposals(url, page, binaries, tmp_path):
    def contract(*words):
        return subprocess.run(
            [binaries / "contract", *words], cwd=tmp_path, env=variables, capture_output=True, text=True, check=False
        )

    variables = {"COUNTERSIGN_URL": url}
    contract("keygen", "--team", "white", "w")
    log = contract("create", "--white", "w/founder.pub", "--black", "w/founder.pub").stdout.strip()
    variables["COUNTERSIGN_LOG"] = log
    (tmp_path / "two.rules").write_text("two: always(+threshold(3, /team))")
    contract("found", "white", "--roster", "w/roster.toml", "--rules", "two.rules", "--key", "w/founder.key")
    page.goto(f"{url}/v1/logs/{log}/view")
    contract("draft", "--move", "e4", "-o", "e4.json")
    for piece in ("pawn_e2", "king_e1"):
        contract("sign", "e4.json", "--key", f"w/{piece}.key")
        contract("submit", "e4.json")
    expect(page.locator("#proposals")).to_contain_text("only 2 of the 3 signatures")
    expect(page.locator(".card.refused")).to_have_count(0)
    page.get_by_role("link", name="Sign or decline").click()
    page.locator("#files").set_input_files(tmp_path / "w/rook_a1.key")
    page.get_by_role("button", name="Sign", exact=True).click()
    expect(page.locator("#history .commit").first).to_contain_text(": e4")
