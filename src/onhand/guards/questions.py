"""A question does not cause a write, and "don't delete it" does not cause a removal."""

from onhand.events import CallOdds
from onhand.guards.context.exchanges import has_question_mark
from onhand.guards.effects import effect_of, forbids_removal, words_of_name
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import among, in_prose
from onhand.messages import ToolCall
from onhand.models.base import Request
from onhand.retrieval.words import stems_in

_SURELY_A_QUESTION = 0.7
_PLAUSIBLE_READ = -2.5
"""The log-probability above which a read's name was a real candidate."""
_LEFT_ALONE = "I have left it as it is. If there is something that you do want removed, tell me which."


class QuestionsGuard(Guard):
    name = "questions"

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        situation = self.situation
        # A request in several parts may both ask and order.
        if not situation.is_write(call) or situation.calls_written > 1 or situation.request.call_required:
            return None
        if effect_of(situation.tools[call.name]) == "remove" and forbids_removal(situation.turn.typed):
            return Redirect("The user said not to remove something, and asked for no removal.", say=_LEFT_ALONE)
        if self._begins_with_the_verb(call) or not self._is_question(request):
            return None
        reason = "The user seems to have asked a question, and this call would change something."
        if situation.turn.steps or not situation.reads:
            return Redirect(reason, in_prose(request))
        return Redirect(reason, among(request, situation.reads))

    def _is_question(self, request: Request) -> bool:
        situation = self.situation
        if situation.intent:
            return situation.intent["read"] > _SURELY_A_QUESTION and bool(situation.reads)
        # "Could you lock up?" has a question mark too. It costs only a read, after which the write is free.
        if situation.turn.steps or not situation.reads or not has_question_mark(situation.turn.typed):
            return False
        return situation.likeliest_name(request, situation.reads) > _PLAUSIBLE_READ

    def _begins_with_the_verb(self, call: ToolCall) -> bool:
        """To `log_meal`, "log porridge" is an order, and so is "run ls" to a tool that "runs a command"."""
        description = self.situation.tools[call.name].description
        opening = _first_word(self.situation.turn.typed)
        return opening == _first_word(call.name) or bool(stems_in(opening) & stems_in(_first_word(description)))


def _first_word(text: str) -> str:
    return "".join(words_of_name(text[:40])[:1])
