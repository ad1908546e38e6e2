import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def binaries():
    return Path(os.environ.get("COUNTERSIGN_BIN", ROOT / "target" / "release"))


@pytest.fixture
def url(binaries, tmp_path):
    command = [binaries / "referee", "serve", "--data", tmp_path / "data", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as referee:
        yield referee.stdout.readline().strip()
        referee.terminate()
