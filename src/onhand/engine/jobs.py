"""A piece of work for a model, such as one reply, as the scheduler sees it."""

from collections.abc import Generator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from onhand.backends.base import Logits
from onhand.engine.cache import Extension, Slot
from onhand.engine.prefixes import Source


@dataclass(frozen=True)
class Proposal:
    """What a job needs evaluated next."""

    source: Source
    tokens: list[int]
    """The prompt, and the reply as far as it is settled."""
    draft: list[int] = field(default_factory=list)
    """Tokens that may come next."""
    rows: list[int] = field(default_factory=list)
    """The logits that are wanted, each given by how many of the draft's tokens come before it."""


class Evaluation(NamedTuple):
    rows: list[Logits]
    """Valid until the job's next proposal."""
    reused: int
    """How many of the prompt's tokens were found in the cache."""


Work = Generator[Proposal, Evaluation, Any]


class Job:
    def __init__(self, work: Work) -> None:
        self.future: Future[Any] = Future()
        """Stays pending until the end, so that cancelling it stops the job."""
        self.slot: Slot | None = None
        self.reused = 0
        self._work = work
        self.proposal = Proposal(Source([]), [])

    @property
    def unread(self) -> int:
        """How many of its settled tokens have yet to be evaluated."""
        held = len(self.slot.tokens) if self.slot else 0
        return len(self.proposal.tokens) - held

    def extension(self, most_tokens: int) -> Extension:
        """Its part of the next batch. The draft comes along with the last of the settled tokens."""
        assert self.slot
        proposal, start = self.proposal, len(self.slot.tokens)
        count = self.slot.room_before_checkpoint(min(most_tokens, self.unread))
        tokens = proposal.tokens[start : start + count]
        if count < self.unread:
            return Extension(self.slot, tokens, following=self.unread - count)
        return Extension(self.slot, tokens + proposal.draft, [count - 1 + row for row in proposal.rows])

    def advance(self, rows: list[Logits] | None) -> None:
        """Run the work up to its next proposal. At first there are no rows."""
        try:
            if rows is None:
                self.proposal = next(self._work)
            else:
                self.proposal = self._work.send(Evaluation(rows, self.reused))
        except StopIteration as end:
            if self.future.set_running_or_notify_cancel():
                self.future.set_result(end.value)
        except Exception as error:
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        if not self.future.done() and self.future.set_running_or_notify_cancel():
            self.future.set_exception(error)
