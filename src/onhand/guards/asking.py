"""The words that guards say to the user, and what is done about a value that nobody gave."""

from onhand.guards.context.exchanges import Step
from onhand.guards.context.parameters import Parameter
from onhand.guards.context.situation import Situation
from onhand.guards.effects import effect_of
from onhand.guards.guard import Redirect
from onhand.guards.requests import written_again
from onhand.messages import ToolCall
from onhand.models.base import Request


def ask_for(parameter: Parameter) -> str:
    if parameter.takes_number and parameter.is_plural and len(parameter.words) == 1:
        return f"How many {parameter.label} should it be?"
    if len(parameter.words) > 2:
        return f'What should "{parameter.label}" be?'
    return f"What {parameter.label} should I use?"


def report_failure(situation: Situation, failure: Step) -> str:
    subject = "Part of that" if situation.has_acted(situation.turn) else "That"
    return f"{subject} did not work. {failure.reason}"


def leave_out_or_ask(situation: Situation, request: Request, call: ToolCall, parameter: Parameter) -> Redirect:
    """An option is left out, except where it may be the filter that keeps a removal from taking everything."""
    reason = f"Nobody gave a value for {parameter.name}."
    if parameter.required or effect_of(situation.tools[call.name]) == "remove":
        return Redirect(reason, say=ask_for(parameter))
    return Redirect(reason, written_again(request, call, parameter.name, []))
