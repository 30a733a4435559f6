"""Attached or piped text does not set off calls of its own."""

from dataclasses import replace

from onhand.events import CallOdds
from onhand.guards.context.records import mentions, stems_of, stems_of_name
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import in_prose
from onhand.messages import Message, ToolCall
from onhand.models.base import Request

_STAND_IN = "(A text is attached.)"


class AttachmentsGuard(Guard):
    name = "attachments"
    guards_any_model = True

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        turn = self.situation.turn
        if not turn.user.attached or not turn.typed.strip():  # piped text alone is the request
            return None
        if self._echoes_the_user(call) or self._is_made_without_the_text(call):
            return None
        answering = in_prose(request)
        if not turn.steps:
            answering = replace(answering, tools=())  # or the model says that its tools cannot read a file
        return Redirect("Only the attached text asks for this call.", answering)

    def _echoes_the_user(self, call: ToolCall) -> bool:
        asked = self.situation.asked
        if stems_of_name(call.name) & stems_of(asked):
            return True
        return any(mentions(asked, value) for value in call.arguments.values())

    def _is_made_without_the_text(self, call: ToolCall) -> bool:
        request = self.situation.request
        draft = self.situation.draft(replace(request, messages=list(map(_without_attachment, request.messages))))
        return draft is not None and draft.name == call.name


def _without_attachment(message: Message) -> Message:
    return Message("user", f"{_STAND_IN}\n\n{message.typed}") if message.attached else message
