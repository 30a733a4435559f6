"""An answer is true to the results: it uses a good one, and gives a failure's real reason."""

from dataclasses import replace
from functools import cached_property

from onhand.guards.asking import report_failure
from onhand.guards.context.exchanges import Step, text_of_arguments
from onhand.guards.context.records import facts_in, passages_in, records_in
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import in_prose
from onhand.models.base import Request

_FINDINGS_LEAD = "Here is what I found:"
_SHORT_RESULT = 600
"""In characters. A result this short is listed as it is, which is quicker and truer than a second answer."""
_MOST_LISTED = 10
_LONGEST_LISTING = 2000
_SHARE_OF_REASON = 0.6
_FEWEST_FACTS = 3
"""A result with fewer new words and numbers than this, such as "No results found", needs no quoting."""


class AnswersGuard(Guard):
    name = "answers"
    _has_used_results = False

    def prepare(self, request: Request) -> Redirect | None:
        has_results = any(exchange.steps for exchange in self.situation.exchanges)
        if has_results and request.temperature is None:
            return Redirect("", replace(request, temperature=0))
        return None

    def holds(self, request: Request, text: str) -> bool:
        situation = self.situation
        # A caller's own lead already says what was not run.
        if request.answer_schema is not None or situation.request.lead or not situation.turn.steps:
            return False
        return bool(situation.failure or situation.plan.question or self._ignores_results(text))

    def check_answer(self, request: Request, shown: str, text: str) -> Redirect | None:
        situation = self.situation
        if not self.holds(request, text):
            return None
        if situation.failure:
            return self._check_reason(situation.failure, text)
        if situation.plan.question:
            words = f"I have done only part of that. {situation.plan.question}"
            return Redirect("Part of the request was not carried out.", say=words)
        reason = "The answer did not use the results."
        if request.lead or len(situation.turn.steps[-1].result) < _SHORT_RESULT:
            return Redirect(reason, say=_FINDINGS_LEAD + self._listing())
        # Earlier answers are what the model tends to repeat, so it is asked again without them.
        start = max((index for index, message in enumerate(request.messages) if message.role == "user"), default=0)
        system = [message for message in request.messages[:start] if message.role == "system"]
        messages = [*system, *request.messages[start:]]
        return Redirect(reason, replace(in_prose(request), messages=messages, lead=_FINDINGS_LEAD, thinking=False))

    def _check_reason(self, failure: Step, text: str) -> Redirect | None:
        wanted = facts_in(failure.reason) - facts_in(text_of_arguments(failure.call))
        if len(wanted & facts_in(text)) >= _SHARE_OF_REASON * len(wanted):
            return None
        reason = "The answer did not give the reason for the failure."
        return Redirect(reason, say=report_failure(self.situation, failure))

    def _listing(self) -> str:
        records = records_in(self.situation.turn.steps[-1])
        listing = "".join(f"\n- {record.line}" for record in records[:_MOST_LISTED])
        is_cut = len(records) > _MOST_LISTED or len(listing) > _LONGEST_LISTING
        return listing[:_LONGEST_LISTING] + ("\n- …" if is_cut else "")

    def _ignores_results(self, text: str) -> bool:
        if not self._has_used_results:
            self._has_used_results = len(self._findings) < _FEWEST_FACTS or bool(self._findings & facts_in(text))
        return not self._has_used_results

    @cached_property
    def _findings(self) -> set[str]:
        """The words and numbers that the latest read has added to what the user said."""
        situation = self.situation
        if situation.has_tried_to_write or passages_in(situation.turn):  # passages may well lack the answer
            return set()
        steps = situation.turn.steps
        old = [situation.turn.user.content, *(f"{step.call.name} {text_of_arguments(step.call)}" for step in steps)]
        old += [situation.system, str(situation.now.date())]
        # An answer that only repeats the one before it has not used a long result.
        if len(steps[-1].result) >= _SHORT_RESULT:
            old += [exchange.answer for exchange in situation.exchanges[-2:-1]]
        found = "\n".join(record.text for record in records_in(steps[-1]))
        return facts_in(found) - facts_in("\n".join(old))
