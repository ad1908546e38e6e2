"""What a person and an agent do at the browser board."""

import json
import subprocess
from pathlib import Path

from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=alert(1)>"
AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
EXECUTE = """async ([name, input]) => {
  const tool = (await document.modelContext.getTools()).find((tool) => tool.name === name);
  (window.calls ??= []).push(document.modelContext.executeTool(tool, input));
  return window.calls.length - 1;
}"""


def begin(page, url, opponent="agent", side="white", name=""):
    page.goto(url)
    page.locator(f"[name=opponent][value={opponent}]").check()
    page.locator(f"[name=side][value={side}]").check()
    page.locator("#name").fill(name)
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("gridcell", name="e2, white pawn")).to_be_visible()


def take_chair(page, link, name):
    page.goto(link)
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Sit down").click()


class Teams:
    """A game that `contract` has made with `flags`, between two teams of sixteen keys."""

    def __init__(self, binaries, url, folder, *flags, rules=True):
        def contract(*words):
            command = [binaries / "contract", *words]
            return subprocess.check_output(command, cwd=folder, env={"COUNTERSIGN_URL": url}, text=True).strip()

        self.url, self.folder = url, folder
        for side in ("white", "black"):
            contract("keygen", "--team", side, side)
        self.log = contract("create", "--white", "white/founder.pub", "--black", "black/founder.pub", *flags)
        terms = ["--rules", Path(__file__).parents[2] / "examples/chess/team.rules"] if rules else []
        for side in ("white", "black"):
            files = ["--roster", f"{side}/roster.toml", "--key", f"{side}/founder.key"]
            contract("found", side, "--log", self.log, *files, *terms)

    def open(self, page, piece):
        page.goto(f"{self.url}/board#log={self.log}")
        expect(page.locator("#files")).to_be_visible()
        page.locator("#files").set_input_files(self.folder / f"white/{piece}.key")
        expect(page.locator("#turn")).to_have_text("Your move")


def cell(page, square):
    return page.locator(f"[role=gridcell][data-square={square}]")


def click_move(page, uci):
    expect(page.locator("#turn")).to_contain_text("Your")
    cell(page, uci[:2]).click()
    cell(page, uci[2:4]).click()


def start(page, tool, **given):
    """Has the agent begin a call, and returns what gives its answer."""
    number = page.evaluate(EXECUTE, [tool, given])
    return lambda: json.loads(page.evaluate("(number) => window.calls[number]", number))


def call(page, tool, **given):
    return start(page, tool, **given)()


def tools(page):
    return sorted(page.evaluate("async () => (await document.modelContext.getTools()).map((tool) => tool.name)"))


def audit(binaries, page, folder):
    """What the audit says of the export that the page links to."""
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    (folder / "key.json").write_text(page.request.get(page.url.split("/board")[0] + "/v1/key").text())
    command = [binaries / "referee", "audit", download.value.path(), "--key", folder / "key.json"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def assert_accessible(page):
    page.evaluate(AXE.read_text() + "; 0")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found = page.evaluate("axe.run()")["violations"]
        serious = [
            (fault["id"], fault["nodes"][0]["html"]) for fault in found if fault["impact"] in ("serious", "critical")
        ]
        assert serious == []
    size = page.viewport_size
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.set_viewport_size(size)
