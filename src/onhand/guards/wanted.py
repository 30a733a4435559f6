"""Whether a call is wanted at all, and how likely it is to be right. It acts only on the weights that were fitted.

A conversation's first message is judged with the call that the model wrote for it. A later one, which may be no more
than "yes please", is judged by the probe that was fitted on dialogues.
"""

from dataclasses import replace
from functools import cached_property

from onhand.events import CallOdds, Opening
from onhand.guards.context.parameters import is_search, parameters_of, takes_id
from onhand.guards.context.records import roots_of
from onhand.guards.effects import effect_of
from onhand.guards.fitted.evidence import Evidence
from onhand.guards.fitted.probes import mood_of
from onhand.guards.fitted.signals import Signals, at_best, chance_of, signals_of
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import among, in_prose
from onhand.messages import ToolCall
from onhand.models.base import Request
from onhand.models.odds import SURE

LEAST_WANTED = 0.3
FURTHEST_OPENER = 2.5
"""A call is tried if its opener is no further than this behind the likeliest token."""
_WORTH_TRYING = 0.5
_PLAINLY_WANTED = 0.85
_LEAST_FOR_A_HAND_OVER = 0.05
_LEAST_FOR_A_LATER_READ = 0.2
_LEAST_FOR_A_LATER_WRITE = 0.4
_HALF = 0.5
_LIKELY_A_WRITE = 0.5
_SURE_OF_EFFECT = 0.7
_SURELY_A_READ = 0.7
_MOOD_OF_THE_DATE = 0.7
"""How far a line with today's date lifts the mood of a message that wants no call. The probe was fitted without one."""


class WantedGuard(Guard):
    name = "wanted"

    def check_opening(self, request: Request, opening: Opening) -> Redirect | None:
        situation = self.situation
        if not self._applies or opening.call_margin > 0:
            return None
        if self._asks_for_a_search:
            return Redirect("A search seems to be wanted.", among(request, situation.reads))
        is_wanted = self._chance_in_dialogue > _PLAINLY_WANTED
        if not self._is_follow_up:
            best = at_best(situation.tools.values(), opening.call_margin, self._evidence, self._mood(request))
            is_wanted |= chance_of("wanted", best) >= _WORTH_TRYING
        if is_wanted and opening.call_margin > -FURTHEST_OPENER:
            return Redirect("A call seems to be wanted.", replace(request, tool_choice="required"))
        return None

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        situation = self.situation
        if not situation.has_probe("wanted"):
            return None
        margin = situation.opening.call_margin if situation.opening and not situation.accepted else SURE
        signals = signals_of(call, situation.tools[call.name], odds, margin, self._evidence, self._mood(request))
        call.confidence = round(chance_of("right", signals), 3)
        if not self._applies or situation.accepted or situation.withheld or self._is_plainly_asked_for(call, signals):
            return None
        chance = self._chance_in_dialogue if self._is_follow_up else chance_of("wanted", signals)
        reason = f"The chance that a call is wanted here is only {chance:.0%}."
        if chance < self._least_chance(call):
            return Redirect(reason, self._answering(request))
        return None

    def _least_chance(self, call: ToolCall) -> float:
        situation = self.situation
        if not self._is_follow_up:
            return LEAST_WANTED
        gives_a_value = situation.replies_to_question or situation.times_asked
        if not situation.is_write(call):
            return _LEAST_FOR_A_LATER_READ
        tool = situation.tools[call.name]
        # A hand-over to a person changes no record, and asking for one sounds like taking leave.
        is_hand_over = {parameter.last_word for parameter in parameters_of(tool).values()} in ({"summary"}, {"reason"})
        if is_hand_over and roots_of(situation.turn.typed) & roots_of(tool.description):
            return _LEAST_FOR_A_HAND_OVER
        return LEAST_WANTED if gives_a_value else _LEAST_FOR_A_LATER_WRITE

    def _answering(self, request: Request) -> Request:
        """Asked to do what no tool does, a model that sees tools says that it did. Without them it declines."""
        if self.situation.wants_write > _LIKELY_A_WRITE and not self._is_follow_up:
            return replace(in_prose(request), tools=())
        return in_prose(request)

    def _is_plainly_asked_for(self, call: ToolCall, signals: Signals) -> bool:
        """A guessed value makes a call look unwanted, when all that it needs is a look-up or a question."""
        situation = self.situation
        if not situation.is_write(call):
            return self._asks_for_a_search
        tool = situation.tools[call.name]
        if signals.named >= _HALF and signals.ungrounded >= _HALF and situation.wants_write > _SURE_OF_EFFECT:
            return True
        if not takes_id(tool) or not situation.intent:
            return False
        # Where the id must be found first, the probe is split between the look-up and the write.
        if signals.ungrounded >= _HALF and self._chance_in_dialogue > _PLAINLY_WANTED:
            return True
        return situation.intent[effect_of(tool)] > _SURE_OF_EFFECT

    @property
    def _applies(self) -> bool:
        return self.situation.intent is not None and not self.situation.turn.steps

    @property
    def _is_follow_up(self) -> bool:
        return len(self.situation.exchanges) > 1

    @property
    def _asks_for_a_search(self) -> bool:
        """A search takes any question, so the model's belief that it cannot know the answer is no reason to skip it."""
        situation = self.situation
        can_search = any(map(is_search, situation.reads))
        return can_search and bool(situation.intent and situation.intent["read"] > _SURELY_A_READ)

    @property
    def _chance_in_dialogue(self) -> float:
        return 1 - self.situation.intent["none"] if self.situation.intent else 1

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.situation.request.messages)

    def _mood(self, request: Request) -> float:
        situation = self.situation
        if not situation.opening or situation.turn.steps:
            return 0
        return mood_of(situation.opening.logits) - (_MOOD_OF_THE_DATE if request.aside else 0)
