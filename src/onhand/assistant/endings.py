"""How an answer ended, and what the user is told about that."""

from onhand.messages import ToolCallingResult

ENDINGS = {
    "tool_limit": "The limit on tool calls was reached, so the model answered with what it had.",
    "length": "The answer was cut off at its length limit.",
    "cancelled": "Stopped.",
}


def ending_of(result: ToolCallingResult) -> str:
    """One round of calls and then an answer is the usual turn, even where the limit allows no more than that."""
    if result.finish_reason == "tool_limit" and _took_one_round(result) and not _wanted_more(result):
        return "stop"
    return result.finish_reason


def _took_one_round(result: ToolCallingResult) -> bool:
    rounds = [message for message in result.messages if message.tool_calls]
    return bool(rounds) and len(rounds[-1].tool_calls) == len(result.tool_calls)


def _wanted_more(result: ToolCallingResult) -> bool:
    """Whether a call was held back by the limit, or failed with no round left in which to put it right."""
    has_failure = any(not outcome.success and not outcome.denied for outcome in result.tool_results)
    was_held_back = any(intervention.guard == "tool_choice" for intervention in result.interventions)
    return has_failure or was_held_back
