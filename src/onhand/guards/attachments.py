"""Attached or piped text does not set off calls of its own."""

from dataclasses import replace

from onhand.events import CallOdds
from onhand.guards.context.records import stems_of, stems_of_name
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import in_prose
from onhand.messages import Message, ToolCall
from onhand.models.base import Request

_STAND_IN = "(A text is attached.)"


class AttachmentsGuard(Guard):
    name = "attachments"
    guards_any_model = True

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        """The user asked for a call if they used a word of its name, or if the model makes it without the text too."""
        turn = self.situation.turn
        if not turn.user.attached or not turn.typed.strip():  # piped text alone is the request
            return None
        if stems_of_name(call.name) & stems_of(self.situation.asked):
            return None
        messages = list(map(_without_attachment, self.situation.request.messages))
        unprompted = self.situation.draft(replace(self.situation.request, messages=messages))
        if unprompted and unprompted.name == call.name:
            return None
        return Redirect("Only the attached text asks for this call.", in_prose(request))


def _without_attachment(message: Message) -> Message:
    return Message("user", f"{_STAND_IN}\n\n{message.typed}") if message.attached else message
