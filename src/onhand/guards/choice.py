"""Where the model hesitates between tools, it is held to the one that suits the request."""

import math

from onhand.events import CallOdds
from onhand.guards.context.parameters import CODE, arguments_of, is_calculator, takes_id
from onhand.guards.context.records import roots_of
from onhand.guards.effects import effect_of, is_read_only
from onhand.guards.fitted.suitability import Suitability
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import among
from onhand.messages import ToolCall, ToolDefinition
from onhand.models.base import Request
from onhand.retrieval.catalog import MOST_SHOWN

_CLEARLY_BETTER = 0.4
"""In log-odds. A rival that leads by less leaves the model's first choice alone."""
_MOST_RIVALS = 3
_LEAST_DOUBT = 1e-4
_SURELY_A_WRITE = 0.65
_UNLIKELY = 0.25


class ChoiceGuard(Guard):
    name = "choice"

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        situation = self.situation
        # A request in several parts suits several tools, and in a large catalog the model has seen only some.
        is_open = situation.calls_written == 1 and not situation.looking_for and not situation.has_tried_to_write
        if not is_open or not 1 < len(request.callable_tools) <= MOST_SHOWN:
            return None
        if redirect := self._check_nothing_is_copied(request, call):
            return redirect
        better = self._better_tool(request, call, odds)
        if better is None:
            return None
        if not situation.is_write(call) and not is_read_only(better) and takes_id(better):
            situation.plan.put_off(better.name)  # the read may be how to find the id that it takes
            return None
        again = among(request, [better])
        if self._makes_things_up(situation.draft(again)):
            return None
        return Redirect(f"{better.name} suits the request better.", again)

    def _rivals(self, request: Request, call: ToolCall) -> list[ToolDefinition]:
        situation = self.situation
        others = [tool for tool in request.callable_tools if tool.name != call.name]
        reads = [tool for tool in others if is_read_only(tool)]
        writes = [tool for tool in others if not is_read_only(tool)]
        if situation.turn.steps:  # the request has been partly met, so its words no longer tell a read from a write
            return writes if situation.is_write(call) else []
        if situation.is_write(call):
            return others
        if situation.wants_write < _SURELY_A_WRITE:
            return reads
        if situation.replies_to_question:
            return others
        return reads + [tool for tool in writes if takes_id(tool)]

    def _better_tool(self, request: Request, call: ToolCall, odds: CallOdds) -> ToolDefinition | None:
        situation = self.situation
        rivals = self._rivals(request, call)
        if not rivals or not situation.intent:  # without the probe, the other cues gain nothing
            return None
        suitability = Suitability(situation, situation.intent)
        own, own_name = situation.tools[call.name], sum(odds.name)
        # Asking the model about a rival takes time, so it is asked only about those that could win.
        best_name = math.log(max(1 - math.exp(own_name), _LEAST_DOUBT))
        own_score = suitability.score(own, own_name)
        bounds = {tool.name: suitability.score(tool, best_name) for tool in rivals}
        hopeful = [name for name in bounds if bounds[name] > own_score]
        hopeful = sorted(hopeful, key=bounds.__getitem__, reverse=True)[:_MOST_RIVALS]
        if not hopeful:
            return None
        names = [call.name, *hopeful]
        likelihoods = situation.name_likelihoods(request, names)
        scores = {
            name: suitability.score(situation.tools[name], odd) for name, odd in zip(names, likelihoods, strict=True)
        }
        best = situation.tools[max(hopeful, key=scores.__getitem__)]
        margin = 0 if is_calculator(best) else _CLEARLY_BETTER
        return best if scores[best.name] > scores[call.name] + margin else None

    def _makes_things_up(self, draft: ToolCall | None) -> bool:
        """Whether a write needs a text that is not in the conversation. Ids and dates have guards of their own."""
        situation = self.situation
        if draft is None:
            return True
        for parameter, value in arguments_of(draft, situation.tools[draft.name]) if situation.is_write(draft) else ():
            is_text = isinstance(value, str) and not (parameter.has_choices or parameter.takes_time)
            if is_text and parameter.required and not parameter.identifies(value) and not situation.replies_to_question:
                roots = roots_of(value)
                if roots and not roots & roots_of(situation.everything):
                    return True
        return False

    def _check_nothing_is_copied(self, request: Request, call: ToolCall) -> Redirect | None:
        """A request about something that exists must not add another like it."""
        situation = self.situation
        tool = situation.tools[call.name]
        editors = [other for other in request.callable_tools if not is_read_only(other) and takes_id(other)]
        arguments = arguments_of(call, tool)
        names = [str(value) for parameter, value in arguments if parameter.last_word in ("name", "title")]
        if effect_of(tool) != "add" or takes_id(tool) or not editors or not names:
            return None
        intent = situation.intent
        wants_an_edit = bool(intent and intent["add"] < _UNLIKELY and situation.wants_write > _SURELY_A_WRITE)
        if wants_an_edit or any(map(CODE.fullmatch, names)):
            return Redirect("The request seems to be about something that exists.", among(request, editors))
        return None
