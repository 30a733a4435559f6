"""A scripted model that the guards act on."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from onhand import Agent, Message, ToolCall, ToolDefinition
from onhand.events import CallOdds, CallReady, CallStarted, Opening, ReplyEnd, ReplyStart, TextDelta
from onhand.messages import Usage, new_call_id
from onhand.testing import ScriptedModel
from onhand.values import as_text

NOW = datetime(2027, 1, 4, 14, 30)  # a Monday


class GuardedScript(ScriptedModel):
    """Where a guard has fixed every argument, it writes the first choice, as a grammar would make it.

    It doubts every argument, and nearly calls wherever it answers.
    """

    review = True
    fingerprint = "none"

    def __init__(self, replies, names=None):
        super().__init__(replies)
        self._names = names or {}

    def name_likelihoods(self, request, names):
        return [self._names.get(name, -20) for name in names]

    def reply(self, request):
        self.requests.append(request)
        reply = _fixed_call(request.tool_choice) or self._replies.popleft()
        yield ReplyStart()
        if request.tool_choice == "auto":
            yield Opening(np.zeros(1, np.float32), -1 if isinstance(reply, str) else 5)
        if isinstance(reply, str):
            yield from map(TextDelta, request.lead + reply)
        else:
            for call in reply if isinstance(reply, list) else [reply]:
                yield CallStarted(id := new_call_id(), call.name)
                yield CallOdds([0.0], {name: [-2.0] for name in call.arguments})
                yield CallReady(replace(call, id=id))
        yield ReplyEnd("stop", Usage(1, 1))


def _fixed_call(choice):
    if not isinstance(choice, ToolDefinition) or choice.description:
        return None
    properties = choice.schema["properties"]
    if not all("const" in schema or "enum" in schema for schema in properties.values()):
        return None
    values = {name: schema["const"] if "const" in schema else schema["enum"][0] for name, schema in properties.items()}
    return ToolCall("", choice.name, values)


def turn(tools, prompt, *replies, names=None, system=None, **options):
    """The result, with the model beside it as `model`."""
    model = GuardedScript(replies, names)
    result = Agent(model, tools, system).generate_with_tools(prompt, **{"now": NOW} | options)
    result.model = model
    return result


def earlier(prompt, call, result, answer):
    """An exchange for a history."""
    called = [Message("assistant", "", (call,)), Message("tool", as_text(result), tool_call_id=call.id)]
    return [Message("user", prompt), *called, Message("assistant", answer)]


def guards_of(result):
    return [intervention.guard for intervention in result.interventions]
