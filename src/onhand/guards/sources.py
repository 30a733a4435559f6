"""An answer from the user's documents names its source, and one that they do not support is not given."""

from functools import cached_property

from onhand.guards.context.records import Record, facts_in, passages_in
from onhand.guards.guard import Guard, Redirect
from onhand.models.base import Request

NOT_FOUND = "I could not find the answer in your documents."
_LEAST_SUPPORT = 0.5
"""The share of an answer's own words and numbers that the passages must have."""


class SourcesGuard(Guard):
    name = "sources"

    def holds(self, request: Request, text: str) -> bool:
        return bool(self._passages) and request.answer_schema is None and not self.situation.request.lead

    def check_answer(self, request: Request, shown: str, text: str) -> Redirect | None:
        if not self.holds(request, text):
            return None
        stated = facts_in(text)
        claimed = stated - facts_in(self.situation.asked)
        facts = [facts_in(passage.text) for passage in self._passages]
        supported = claimed & set().union(*facts)
        if not supported or len(supported) < _LEAST_SUPPORT * len(claimed):
            closest = self._passages[0].fields
            words = f"{NOT_FOUND} The closest passage is: “{closest.get('text')}” ({closest['source']})"
            return Redirect("The passages do not support the answer.", say=words)
        overlaps = [(len(claimed & own), len(stated & own)) for own in facts]
        source = self._passages[overlaps.index(max(overlaps))].fields["source"]
        if source in text:
            return None
        return Redirect("The source was added to the answer.", say=f"{text.removeprefix(shown).strip()} ({source})")

    @cached_property
    def _passages(self) -> list[Record]:
        return passages_in(self.situation.turn)
