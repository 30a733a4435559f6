"""A sum goes to the calculator, if there is one, and is not worked out in the answer."""

from functools import cached_property

from onhand.events import Opening
from onhand.guards.context.exchanges import text_of_arguments
from onhand.guards.context.figures import Figures
from onhand.guards.context.parameters import is_calculator
from onhand.guards.context.records import numbers_in
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import among
from onhand.messages import ToolDefinition
from onhand.models.base import Request
from onhand.reading import read_numbers

_NEARLY_CALLED = -4.0
"""A model whose call was further than this behind its prose does not take the request for a sum."""
_LONGEST_HELD = 300
"""In characters. A longer answer is no mere result of a sum, and is let through so that it streams."""
_LONGEST_RESULT = 2000


class ArithmeticGuard(Guard):
    name = "arithmetic"

    def check_opening(self, request: Request, opening: Opening) -> Redirect | None:
        """A number that was asked about and not used, beside one that was looked up, is a sum still to be done."""
        situation = self.situation
        steps = situation.turn.steps
        if not steps or steps[-1].failed or opening.call_margin > 0 or situation.has_tried_to_write:
            return None
        if not self._calculator or len(read_numbers(situation.without_times(steps[-1].result[:_LONGEST_RESULT]))) != 1:
            return None
        used = numbers_in("\n".join(text_of_arguments(step.call) for step in steps if not step.failed))
        said = [set(number.values) for number in read_numbers(situation.asked_without_times)]
        unused = set().union(*(readings for readings in said if not readings & used))
        summing = among(request, [self._calculator])
        draft = situation.draft(summing) if unused else None
        if draft and unused & numbers_in(text_of_arguments(draft)):
            return Redirect("A number in the request has not been used.", summing)
        return None

    def holds(self, request: Request, text: str) -> bool:
        opening = self.situation.opening
        is_near = opening is not None and opening.call_margin > _NEARLY_CALLED
        return request.tool_choice == "auto" and is_near and len(text) <= _LONGEST_HELD and bool(self._calculator)

    def check_answer(self, request: Request, shown: str, text: str) -> Redirect | None:
        if shown or not self._calculator or not self.holds(request, text):
            return None
        if strange := Figures(self.situation).unknown_numbers(text):
            return Redirect(f"{strange[0][0]} was not worked out by a tool.", among(request, [self._calculator]))
        return None

    @cached_property
    def _calculator(self) -> ToolDefinition | None:
        """One that has not been called yet, for a request that has a number in it."""
        situation = self.situation
        called = {step.call.name for step in situation.turn.steps}
        calculators = [tool for tool in situation.reads if tool.name not in called and is_calculator(tool)]
        if calculators and read_numbers(situation.asked_without_times):
            return calculators[0]
        return None
