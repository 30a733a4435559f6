"""An id, phone number or address in a call is one that the conversation gave, for the thing that the user means."""

import re
from typing import Any

from onhand.events import CallOdds
from onhand.guards.asking import ask_for, leave_out_or_ask, report_failure
from onhand.guards.context.candidates import Candidates
from onhand.guards.context.exchanges import text_of_arguments
from onhand.guards.context.lookups import lookups_for
from onhand.guards.context.parameters import Parameter, arguments_of, is_search
from onhand.guards.context.records import mentions, records_in, roots_of, stems_of
from onhand.guards.effects import effect_of, words_of_name
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import among, held_to, written_again
from onhand.messages import ToolCall
from onhand.models.base import Request

_FEWEST_NEW_WORDS = 2
_MOST_LEAVES = 100
_MOST_LOOKUPS = 3
_BY_NAME = {"type": "object", "properties": {"name": {"type": "string", "maxLength": 40}}, "required": ["name"]}


class IdentifiersGuard(Guard):
    name = "identifiers"
    guards_any_model = True

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        situation = self.situation
        for parameter, value in arguments_of(call, situation.tools[call.name]):
            redirect = None
            if isinstance(value, list | dict):
                redirect = self._check_nested(request, call, parameter, value)
            elif parameter.takes_path and not situation.is_write(call):
                redirect = self._check_file_to_read(request, call, parameter, value)
            elif self._must_be_known(call, parameter, value) and not self._was_given(call, parameter, value):
                redirect = self._check(request, call, parameter, value)
            if redirect:
                return redirect
        return None

    def _check_file_to_read(
        self, request: Request, call: ToolCall, parameter: Parameter, value: Any
    ) -> Redirect | None:
        """Asked about something new, a model reads the file that it read last, or makes one up. A search is surer."""
        situation = self.situation
        searches = [tool for tool in situation.reads if is_search(tool)]
        if not searches or not parameter.required or situation.turn.steps or situation.withheld:
            return None
        about = roots_of(situation.asked) - roots_of(situation.tools[call.name].description)
        is_named = bool(roots_of(str(value).rpartition("/")[2].rsplit(".", 1)[0]) & about)
        is_new = len(about - roots_of(situation.known_before)) >= _FEWEST_NEW_WORDS
        is_known = mentions(situation.everything, value)
        if mentions(situation.asked, value) or (is_known and (is_named or not is_new)):
            return None
        return Redirect(f"The user did not name {value}, so the files are searched.", among(request, searches))

    def _must_be_known(self, call: ToolCall, parameter: Parameter, value: Any) -> bool:
        """A read does no harm, so it is stopped only for what the model plainly cannot know."""
        is_at_stake = self.situation.is_write(call) or (parameter.required and parameter.is_named_for_a_handle)
        return is_at_stake and parameter.identifies(value)

    def _check_nested(self, request: Request, call: ToolCall, parameter: Parameter, value: Any) -> Redirect | None:
        """In a list of recipients, say, each must at least have come up."""
        situation = self.situation
        for leaf in _leaves_of(value)[:_MOST_LEAVES] if situation.is_write(call) else ():
            is_handle = parameter.identifies(leaf) and parameter.has_the_form(leaf) and not parameter.takes_path
            if is_handle and not mentions(situation.everything, leaf):
                return self._look_up_or_ask(request, call, parameter, f"{leaf} does not come from the conversation.")
        return None

    def _was_given(self, call: ToolCall, parameter: Parameter, value: Any) -> bool:
        """By the user for this request, by the application, by the schema or by an error."""
        situation = self.situation
        if value == parameter.schema.get("default"):
            return True
        if parameter.takes_path or ("address" in parameter.words and " " in str(value)):
            # People give these in parts, and a new one is made of those.
            pieces = re.sub(r"\.\w{1,5}$", "", str(value))
            return stems_of(pieces) <= stems_of(situation.everything)
        if not parameter.has_the_form(value):
            return parameter.takes_id and self._may_be_a_name(call, parameter, value)
        verdict = self._verdict_of_errors(parameter, value)
        if verdict is not None:
            return verdict
        attached = [exchange.user.content[: exchange.user.attached] for exchange in situation.open_exchanges]
        return mentions("\n".join([situation.asked_without_times, situation.system, *attached]), value)

    def _may_be_a_name(self, call: ToolCall, parameter: Parameter, value: Any) -> bool:
        """Some ids are words. One that the user said is taken for an id if there is no way to look it up."""
        situation = self.situation
        is_suspect = situation.is_write(call) or "@" in str(value)
        if is_suspect and lookups_for(situation, situation.tools[call.name], parameter):
            return False
        return mentions("\n".join([situation.system, situation.asked, situation.known_before]), value)

    def _verdict_of_errors(self, parameter: Parameter, value: Any) -> bool | None:
        """An error of this turn may rule a value out, give the right one, or say what the one that was tried lacks."""
        steps = self.situation.turn.steps
        for step in steps:
            if not step.failed or parameter.name not in step.call.arguments:
                continue
            tried, written = str(step.call.arguments[parameter.name]), str(value)
            if tried == written:
                return step is steps[-1] or not mentions(step.result, value)
            if mentions(step.result, value) or (tried in written and written.replace(tried, "") in step.result):
                return True
        return None

    def _check(self, request: Request, call: ToolCall, parameter: Parameter, value: Any) -> Redirect | None:
        situation = self.situation
        candidates = Candidates(situation, parameter, value)
        is_known = value in candidates.described
        if is_known and not situation.is_write(call):
            return None
        failed = [step.call.arguments.get(parameter.name) for step in situation.turn.steps if step.failed]
        meant = [] if parameter.takes_path else self._meant(request, call, parameter, candidates, value)
        meant = [found for found in meant if found not in failed]
        if value in meant:
            return None
        fault = "is not the one that the user means" if is_known else "does not come from the conversation"
        reason = f"The {parameter.label} {value} {fault}."
        if len(meant) == 1:
            return Redirect(reason, written_again(request, call, parameter.name, meant))
        if meant:
            return Redirect(reason, say=f"More than one fits: {', '.join(map(str, meant[:6]))}. Which do you mean?")
        if not parameter.required and not is_known:
            return leave_out_or_ask(situation, request, call, parameter)
        return self._look_up_or_ask(request, call, parameter, reason)

    def _meant(
        self, request: Request, call: ToolCall, parameter: Parameter, candidates: Candidates, value: Any
    ) -> list[Any]:
        """The candidates that the user may mean, by the surest evidence that there is."""
        situation = self.situation
        if not candidates.described:
            return []
        tool_words = roots_of(" ".join(words_of_name(call.name)))
        for words in (situation.turn.typed, situation.asked):
            if described := candidates.best_for(words, tool_words):
                return described
        if found := self._found_by_search(candidates):
            return found
        unseen = roots_of(situation.asked_without_times) - roots_of(situation.known_before) - tool_words
        if unseen and self._must_look_before_removing(call, parameter):
            return []
        # The user says "it", uses another language, or names something not yet seen. The model can tell which.
        name = self._name_of_referent(request, call)
        if unseen & roots_of(" ".join(name.split()[:2])):
            return []
        earlier = situation.exchanges[:-1]
        seen = set().union(*map(candidates.shown_in, earlier[-3:]))
        just_seen = candidates.shown_in(earlier[-1]) if earlier else set()
        if len(just_seen) == 1:
            return list(just_seen)
        last_words = [f"{exchange.typed} {exchange.answer}" for exchange in situation.closed_exchanges[-1:]]
        spoken_of = candidates.best_for(" ".join(last_words), tool_words)
        named = [found for found in candidates.best_for(name, tool_words) if found in seen]
        if value in spoken_of or value in named:
            return [value]
        return spoken_of or named

    def _must_look_before_removing(self, call: ToolCall, parameter: Parameter) -> bool:
        """A word that nothing has explained may name another thing. A list with no arguments settles that cheaply."""
        situation = self.situation
        tool = situation.tools[call.name]
        if effect_of(tool) != "remove" or situation.turn.steps or situation.looking_for:
            return False
        return any(not lookup.schema.get("required") for lookup in lookups_for(situation, tool, parameter))

    def _found_by_search(self, candidates: Candidates) -> list[Any]:
        """The one result of a search in this turn. The tool has matched it to the user's words, where we could not."""
        asked = stems_of(self.situation.asked_without_times)
        for step in reversed(self.situation.turn.steps):
            records = records_in(step)
            if len(records) == 1 and stems_of(text_of_arguments(step.call)) & asked:
                return candidates.values_in(records[0])
        return []

    def _name_of_referent(self, request: Request, call: ToolCall) -> str:
        """What the model writes if the tool seems to take a name in place of the id."""
        draft = self.situation.draft(held_to(request, call.name, _BY_NAME))
        return str(draft.arguments.get("name", "")) if draft else ""

    def _look_up_or_ask(self, request: Request, call: ToolCall, parameter: Parameter, reason: str) -> Redirect:
        situation = self.situation
        if any(not situation.is_write(accepted) for accepted in situation.accepted):
            situation.plan.put_off(call.name)
            return Redirect(f"{reason} The call waits for the look-up.")
        done = [step.call.name for step in situation.turn.steps if not situation.is_write(step.call)]
        lookups = lookups_for(situation, situation.tools[call.name], parameter)
        untried = [tool for tool in lookups if tool.name not in (*done, *situation.looking_for)]
        if not untried or len(done) >= _MOST_LOOKUPS:
            if situation.failure:
                return Redirect(reason, say=report_failure(situation, situation.failure))
            return Redirect(reason, say=f"I could not find that. {ask_for(parameter)}" if done else ask_for(parameter))
        situation.looking_for.append(call.name)
        situation.plan.put_off(call.name)
        return Redirect(f"{reason} It is looked up first.", among(request, untried), say=ask_for(parameter))


def _leaves_of(value: Any) -> list[Any]:
    if not isinstance(value, list | dict):
        return [value]
    members = value.values() if isinstance(value, dict) else value
    return [leaf for member in members for leaf in _leaves_of(member)]
