"""After a look-up, or an error that can be mended, the model goes on."""

import re

from onhand.events import Opening
from onhand.guards.context.exchanges import Step
from onhand.guards.context.lookups import lookups_for
from onhand.guards.context.parameters import arguments_of
from onhand.guards.context.records import mentions, stems_of
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import among, in_prose, written_again
from onhand.models.base import Request

_NEARLY_CALLED = -3.0
"""After an error, a model whose call was no further than this behind its apology has another idea."""
_SURELY_DONE = -8.0
"""After a read, a model whose call was further than this behind its answer has nothing left to do."""
_MOST_FAILURES = 3
_SURELY_A_WRITE = 0.65
_LIST_IN_ERROR = re.compile(r":((?:[^,:.]{1,40},)+[^,:.]{1,40})\.?$")


class ChainsGuard(Guard):
    name = "chains"

    def prepare(self, request: Request) -> Redirect | None:
        latest = self.situation.turn.steps[-_MOST_FAILURES:]
        if request.tool_choice == "auto" and len(latest) == _MOST_FAILURES and all(step.failed for step in latest):
            return Redirect(
                f"{_MOST_FAILURES} calls in a row have failed, so the model must answer.", in_prose(request)
            )
        return None

    def check_opening(self, request: Request, opening: Opening) -> Redirect | None:
        situation = self.situation
        steps, plan = situation.turn.steps, situation.plan
        if not steps or request.lead:  # a lead says that the user or a limit stopped a call
            return None
        if steps[-1].failed and steps[-1].call.name in situation.tools:
            return self._recover(request, opening, steps[-1])
        if steps[-1].call.name in plan.waiting:
            plan.waiting.remove(steps[-1].call.name)
        if plan.waiting and plan.waiting[-1] in situation.tools:
            tool = situation.tools[plan.waiting.pop()]
            return Redirect(f"The look-up was a step towards {tool.name}.", among(request, [tool]))
        is_unsure = _SURELY_DONE < opening.call_margin < 0
        owes_a_write = situation.wants_write > _SURELY_A_WRITE and not situation.has_tried_to_write
        if is_unsure and owes_a_write and situation.writes:
            return Redirect("The user seems to have asked for more than a look-up.", among(request, situation.writes))
        return None

    def _recover(self, request: Request, opening: Opening, failure: Step) -> Redirect | None:
        """The model may read, or try the same tool another way. It is never pushed towards a different write."""
        situation = self.situation
        if opening.call_margin > 0 or sum(step.failed for step in situation.turn.steps) > 1:
            return None
        tool = situation.tools[failure.call.name]
        if redirect := self._choose_from_error(request, failure):
            return redirect
        tools = [tool, *situation.reads] if opening.call_margin > _NEARLY_CALLED else []
        for parameter, value in arguments_of(failure.call, tool):
            if parameter.identifies(value) and mentions(failure.result, value) and not tools:
                tools = lookups_for(situation, tool, parameter)
        draft = situation.draft(among(request, tools)) if tools else None
        if draft and draft.repeats(failure.call):
            tools = [other for other in tools if other != tool]
        if not tools:
            return None
        if situation.is_write(failure.call):
            situation.plan.put_off(tool.name)
        situation.looking_for.append(tool.name)
        return Redirect("The error may be mended.", among(request, tools))

    def _choose_from_error(self, request: Request, failure: Step) -> Redirect | None:
        """An error that names the value at fault often lists those that would do. One like it may be meant."""
        listed = _LIST_IN_ERROR.search(failure.result[-2000:])
        options = [option.strip(" '\"") for option in listed[1].split(",")] if listed else []
        for parameter, value in arguments_of(failure.call, self.situation.tools[failure.call.name]):
            wanted = stems_of(value) if isinstance(value, str) and not parameter.has_choices else set()
            alike = [option for option in options if wanted and wanted <= stems_of(option) and len(option) > len(value)]
            if len(alike) == 1 and value not in options:
                reason = f"The error lists a value like {value}."
                return Redirect(reason, written_again(request, failure.call, parameter.name, alike))
        return None
