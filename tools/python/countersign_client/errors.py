"""What can go wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .documents import Proposal


class CountersignError(Exception):
    """The base of every error of this library. Its message is safe to print, whoever wrote a part of it."""

    def __init__(self, message: object) -> None:
        super().__init__("".join(one if one.isprintable() else ascii(one)[1:-1] for one in str(message)))


class Invalid(CountersignError):
    """No referee would take this commit or envelope. `code` is the one that a referee would give."""

    def __init__(self, why: str, code: str = "malformed") -> None:
        super().__init__(why)
        self.code = code


class KeyUnusable(CountersignError):
    """A key cannot be loaded, or its ssh-agent does not sign."""


class NeedsConsent(CountersignError):
    """The commit adds a rule or changes keys, and was not signed."""


class Refused(CountersignError):
    """The referee said no. `problem` is its whole answer."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem.get("detail", ""))
        self.problem = problem
        self.code = str(problem["code"])


class Stuck(CountersignError):
    """No further signature can make `proposal` pass for now, or the referee keeps none for it."""

    def __init__(self, proposal: "Proposal") -> None:
        reasons = "; ".join(f"{refusal.name}: {refusal.why}" for refusal in proposal.missing)
        super().__init__(f"commit {proposal.id} cannot pass for now ({reasons})")
        self.proposal = proposal


class Unreachable(CountersignError):
    """No answer came in time. A commit may have been accepted; sending it again is safe, and tells."""


class BadAnswer(CountersignError):
    """An answer, a receipt or a checkpoint is not what an honest referee would give."""


@contextmanager
def reading_an_answer() -> Iterator[None]:
    """Within this, an answer that lacks a member or has one of the wrong type raises `BadAnswer`."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise BadAnswer(f"the answer has the wrong shape ({error!r}); check that the URL is a referee's") from error
