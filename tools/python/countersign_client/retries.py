"""Reaching a referee, and trying again while it is busy or away. Every request may safely be sent twice."""

import os
import random
import time
from typing import Any

import httpx

from .errors import BadAnswer, CountersignError, Refused, Unreachable

# This is longer than a long poll, and than the silence of a stream.
ANSWER_SECONDS = 60.0
FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 1.0
# The last three are also what a proxy says while the referee behind it is away.
PASSING_STATUSES = {429, 502, 503, 504}


def http_settings(url: str | None, token: str | None) -> dict[str, Any]:
    """The arguments for an httpx client. This machine is reached directly, whatever proxy is set."""
    url = (url or os.environ.get("COUNTERSIGN_URL") or "http://127.0.0.1:7300").strip()
    token = token or os.environ.get("COUNTERSIGN_TOKEN")
    return {
        "base_url": url if "://" in url else f"http://{url}",
        "headers": {"Authorization": f"Bearer {token}"} if token else {},
        "mounts": {"all://localhost": None, "all://127.0.0.1": None},
        "timeout": ANSWER_SECONDS,
    }


def refusal(response: httpx.Response) -> CountersignError:
    try:
        return Refused(response.json())
    except (ValueError, KeyError, AttributeError):
        return BadAnswer(f"HTTP {response.status_code} from {response.url}; check that the URL is a referee's")


def check_is_stream(response: httpx.Response) -> None:
    if "text/event-stream" not in response.headers.get("content-type", ""):
        raise BadAnswer(f"{response.url} gives no stream of events; check that the URL is a referee's")


class Retries:
    """The tries of one request. They go on for `patience` seconds from the first failure, and never past `deadline`."""

    def __init__(self, patience: float, deadline: float | None = None) -> None:
        self._patience = patience
        self._deadline = deadline
        self._first_failure: float | None = None
        self._pause = FIRST_PAUSE_SECONDS

    def timeout(self) -> float:
        """The seconds that the next try may take."""
        left = ANSWER_SECONDS if self._deadline is None else self._deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError("the wait has ended, and the commit may still be accepted; decline it to give it up")
        return min(left, ANSWER_SECONDS)

    def pause_after(self, failure: httpx.Response | httpx.TransportError) -> float:
        """The seconds until the next try. If there is to be none, this raises the error."""
        self.timeout()
        now = time.monotonic()
        self._first_failure = self._first_failure or now
        has_run_out = now - self._first_failure >= self._patience
        if isinstance(failure, httpx.Response):
            if has_run_out or failure.status_code not in PASSING_STATUSES:
                raise refusal(failure)
        elif has_run_out or isinstance(failure, httpx.UnsupportedProtocol):
            raise Unreachable(f"cannot reach the referee ({failure!r}); check the URL, and that it is running")
        self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)
        # Many agents lose their referee at the same moment, and should not all come back at one.
        return random.uniform(self._pause / 2, self._pause)
