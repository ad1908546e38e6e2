import os
import shutil
import subprocess
from pathlib import Path

import pytest
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect, sync_playwright
from terminals import Terminal

ROOT = Path(__file__).parents[2]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def binaries():
    return Path(os.environ.get("COUNTERSIGN_BIN", ROOT / "target" / "release"))


@pytest.fixture(scope="session")
def with_programs(binaries):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("COUNTERSIGN_", "SSH_"))}
    return inherited | {"PATH": f"{binaries.resolve()}:{os.environ['PATH']}"}


class Referee:
    """A `referee serve` that can be killed, and started again at the same address."""

    def __init__(self, binaries, folder):
        self.command, self.url = [binaries / "referee", "serve", "--data", folder], "http://127.0.0.1:0"
        self.start()

    def start(self, *flags):
        command = [*self.command, "--listen", self.url.removeprefix("http://"), *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.url = self.process.stdout.readline().strip()

    def kill(self):
        with self.process:
            self.process.kill()


@pytest.fixture
def referee(binaries, tmp_path):
    referee = Referee(binaries, tmp_path / "data")
    yield referee
    referee.kill()


@pytest.fixture
def url(referee):
    return referee.url


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def launch(playwright):
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    return lambda *flags: playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*quiet, *flags])


@pytest.fixture
def firefox(tmp_path):
    """Debian's own Firefox. Playwright cannot drive that, so Mozilla's Marionette does."""
    log = str(tmp_path / "firefox.log")
    driver = Marionette(bin=shutil.which("firefox-esr"), port=0, headless=True, gecko_log=log, workspace=str(tmp_path))
    driver.start_session()
    yield driver
    driver.cleanup()


@pytest.fixture(scope="session")
def browser(launch):
    """Chromium with its own WebMCP."""
    return launch("--enable-features=WebMCP")


@pytest.fixture
def new_page(browser):
    """Makes tabs that share nothing. A script error, or anything that a page's own policy blocks, fails the test."""
    faults, contexts = [], []

    def new_page(browser=browser, **options):
        contexts.append(browser.new_context(**options))
        contexts[-1].on("weberror", lambda error: faults.append(str(error.error)))
        contexts[-1].on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        contexts[-1].on("dialog", lambda dialog: dialog.accept())
        return contexts[-1].new_page()

    yield new_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def environment(tmp_path):
    return {"HOME": str(tmp_path), "TERM": "xterm-256color", "PATH": os.environ["PATH"]}


@pytest.fixture
def board(binaries, environment):
    opened = []

    def board(*words):
        opened.append(Terminal([binaries / "referee", "chess", *map(str, words)], environment))
        return opened[-1]

    yield board
    for terminal in opened:
        terminal.close()
