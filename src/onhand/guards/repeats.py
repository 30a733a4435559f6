"""A call that has been answered is not made again in the same turn."""

from onhand.events import CallOdds
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import among, in_prose
from onhand.messages import ToolCall
from onhand.models.base import Request


class RepeatsGuard(Guard):
    name = "repeats"
    guards_any_model = True

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        situation = self.situation
        if not (self._was_answered(call) or self._was_answered_in_text(call)):
            return None
        reason = "The same call has been answered in this turn."
        others = [tool for tool in request.callable_tools if tool.name != call.name]
        if others and situation.request.call_required:
            return Redirect(reason, among(request, others))
        return Redirect(reason, in_prose(request))

    def _was_answered(self, call: ToolCall) -> bool:
        """A failure may pass, so it is worth one more try. After a write, a read may give something new."""
        failures = 0
        for step in reversed(self.situation.turn.steps):
            if step.call.repeats(call):
                failures += 1
                if not step.failed or failures > 1:
                    return True
            elif self.situation.is_write(step.call) and not step.failed and not self.situation.is_write(call):
                return False
        return False

    def _was_answered_in_text(self, call: ToolCall) -> bool:
        """Some frameworks require a call in every reply, and send calls and results back as plain messages."""
        if not self.situation.request.call_required:
            return False
        parts = [call.name, *map(str, call.arguments.values())]
        return any(all(part in exchange.answer for part in parts) for exchange in self.situation.exchanges[-8:])
