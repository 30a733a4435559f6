"""The numbers and names in an answer are held to the results."""

import re
from dataclasses import replace
from functools import cached_property

from onhand.guards.context.figures import Figures, Slip
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import in_prose
from onhand.models.base import Request

_UNFINISHED = re.compile(r"(?:\d[,.\u202f]?|\b[A-Z]\w*)$")
"""A number or a name at the end of the text, which the next token may add to."""
_LONGEST_FIGURE = 40


class FiguresGuard(Guard):
    name = "figures"
    _checked = 0
    """How much of the answer is known to be sound."""

    def holds(self, request: Request, text: str) -> bool:
        if not self._applies(request):
            return False
        if _UNFINISHED.search(text[-_LONGEST_FIGURE:]) or self._first_slip(request, text):
            return True
        self._checked = text.rfind(" ") + 1
        return False

    def check_answer(self, request: Request, shown: str, text: str) -> Redirect | None:
        slip = self._first_slip(request, text) if self._applies(request) else None
        if slip is None or slip.start < len(shown):
            return None
        continued = replace(in_prose(request), lead=text[: slip.start] + slip.right, thinking=False)
        return Redirect(f"The answer had {slip.written} where the result has {slip.right}.", continued)

    def _applies(self, request: Request) -> bool:
        return request.answer_schema is None and any(not step.failed for step in self.situation.turn.steps)

    def _first_slip(self, request: Request, text: str) -> Slip | None:
        return self._figures.first_slip(text, max(min(self._checked, len(text)), len(request.lead)))

    @cached_property
    def _figures(self) -> Figures:
        return Figures(self.situation)
