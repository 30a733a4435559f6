"""A write is not made with a stand-in for something that the user has yet to say. Text that is asked for stays free."""

import re

from onhand.events import CallOdds
from onhand.guards.asking import ask_for, leave_out_or_ask
from onhand.guards.context.exchanges import text_of_arguments
from onhand.guards.context.parameters import Parameter, arguments_of
from onhand.guards.context.records import mentions, numbers_in, records_in, roots_of
from onhand.guards.effects import effect_of
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import written_again
from onhand.messages import ToolCall
from onhand.models.base import Request

_DOUBTFUL = -0.7
"""A short text that is not in the conversation, and has a lower log-probability than this, was made up."""
_MOST_WORDS = 8
_SEVERAL_OPTIONS = 2
_CONTENT_WORDS = {"body", "comment", "content", "message", "note", "notes", "text"}
"""Such a text may be the user's own, put in other words."""
_LONGEST_ASSENT = 4
_LONGEST_REPLY = 500
_YEAR = re.compile(r"\b20\d\d\b")
_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ]\w+")
"""A word with a capital that does not begin a sentence."""


class PlaceholdersGuard(Guard):
    name = "placeholders"
    guards_any_model = True

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        for parameter, value in arguments_of(call, self.situation.tools[call.name]):
            is_text = isinstance(value, str) and not parameter.identifies(value) and not parameter.takes_time
            if not is_text or value == parameter.schema.get("default"):
                continue
            is_doubtful = sum(odds.arguments.get(parameter.name, ())) < _DOUBTFUL
            if parameter.has_choices:
                redirect = self._check_option(request, call, parameter, value, is_doubtful)
            elif self.situation.is_write(call):
                redirect = self._check_text(request, call, parameter, value, is_doubtful)
            else:
                redirect = self._check_query(request, call, parameter, value)
            if not redirect and is_doubtful and not self.situation.is_write(call):
                redirect = self._check_filter(request, call, parameter, value)
            if redirect:
                return redirect
        return self._check_something_changes(call)

    def _check_option(
        self, request: Request, call: ToolCall, parameter: Parameter, value: str, is_doubtful: bool
    ) -> Redirect | None:
        """An option that nobody asked for changes a write, and keeps a look-up from finding anything."""
        situation = self.situation
        if parameter.required or roots_of(value) & roots_of(situation.asked):
            return None
        if situation.looking_for or (is_doubtful and situation.is_write(call)):
            return leave_out_or_ask(situation, request, call, parameter)
        return None

    def _check_filter(self, request: Request, call: ToolCall, parameter: Parameter, value: str) -> Redirect | None:
        """A read with a filter that nobody gave answers another question."""
        situation = self.situation
        if parameter.required or not self._is_unheard_of(value):
            return None
        # The value may have been worked out from a name, as a time zone is from a country.
        names = roots_of(" ".join(_NAME.findall(situation.asked_without_times)))
        if names - roots_of(text_of_arguments(call)):
            return None
        return leave_out_or_ask(situation, request, call, parameter)

    def _check_text(
        self, request: Request, call: ToolCall, parameter: Parameter, value: str, is_doubtful: bool
    ) -> Redirect | None:
        situation = self.situation
        is_spare = not (parameter.required or parameter.is_composed or _CONTENT_WORDS & set(parameter.words))
        if is_spare and self._fills_every_option(call) and not mentions(situation.everything, value):
            return leave_out_or_ask(situation, request, call, parameter)
        is_blank = parameter.required and not value.strip() and not situation.turn.steps
        could_be_stand_in = is_doubtful and len(value.split()) <= _MOST_WORDS and not parameter.is_composed
        if not is_blank and not (could_be_stand_in and self._is_unheard_of(value)):
            return None
        reply = situation.turn.typed.strip()
        if situation.replies_to_question and len(reply) <= _LONGEST_REPLY and parameter.required:
            # A reply that gave another value, or a mere "yes", is not this one.
            is_used = bool(
                situation.times_in(reply) or numbers_in(reply) or roots_of(reply) & roots_of(text_of_arguments(call))
            )
            is_asked_for = parameter.label in situation.exchanges[-2].answer or len(reply.split()) > _LONGEST_ASSENT
            if is_asked_for and not is_used:
                reason = f"{parameter.name} is not what the user replied."
                return Redirect(reason, written_again(request, call, parameter.name, [reply]))
        return leave_out_or_ask(situation, request, call, parameter)

    def _fills_every_option(self, call: ToolCall) -> bool:
        """Whether this call has already lost several options that nobody gave. The rest are then no better."""
        earlier = [withheld for withheld in self.situation.withheld if withheld.name == call.name]
        return any(len(withheld.arguments) - len(call.arguments) >= _SEVERAL_OPTIONS for withheld in earlier)

    def _is_unheard_of(self, value: str) -> bool:
        situation = self.situation
        roots = roots_of(value)
        return bool(roots) and not roots & roots_of(situation.at_hand) and not roots <= roots_of(situation.everything)

    def _check_query(self, request: Request, call: ToolCall, parameter: Parameter, value: str) -> Redirect | None:
        """Asked about "this year", a model searches for the year that it was trained in."""
        situation = self.situation
        years = set(_YEAR.findall(value)) if parameter.name == "query" else set()
        if not years:
            return None
        known = {int(year) for year in _YEAR.findall(f"{situation.everything} {situation.now.year}")}
        if all(known & {int(year) - 1, int(year), int(year) + 1} for year in years):
            return None
        timeless = " ".join(_YEAR.sub("", value).split())
        return Redirect(f"Nobody gave the year {min(years)}.", written_again(request, call, parameter.name, [timeless]))

    def _check_something_changes(self, call: ToolCall) -> Redirect | None:
        """With no new value to give, a model copies the present ones, and then reports a change."""
        situation = self.situation
        tool = situation.tools[call.name]
        arguments = [(parameter, value) for parameter, value in arguments_of(call, tool) if value is not None]
        if effect_of(tool) != "change" or len(arguments) < 2 or situation.times_asked:
            return None
        target, *new_values = [value for _, value in arguments]
        said = list(numbers_in(situation.asked))
        if any(mentions(situation.asked, value) or value in said for value in new_values):
            return None
        steps = [step for exchange in situation.exchanges[-3:] for step in exchange.steps]
        if any(situation.is_write(step.call) and target in step.call.arguments.values() for step in steps):
            return None  # the user may be undoing that
        records = [record for step in steps if not situation.is_write(step.call) for record in records_in(step)]
        if any(all(mentions(record.text, value) for value in (target, *new_values)) for record in records):
            return Redirect("The call would change nothing.", say=ask_for(arguments[-1][0]))
        return None
