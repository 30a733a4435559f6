"""Make a lesson of a conversation that was held in the app."""

from collections.abc import Sequence
from datetime import datetime

from onhand.errors import TuningError
from onhand.messages import Message, ToolDefinition
from onhand.store import conversations, settings
from onhand.tools.validation import problems
from onhand.tuning.lessons import Lesson

_LARGEST_ID = 2**62


def lesson_of_conversation(id: int, tools: Sequence[ToolDefinition]) -> Lesson:
    """A call that failed or was not approved is not taught, and nor is an answer that was stopped or cut off."""
    records = conversations.records(id) if 0 < id < _LARGEST_ID else []
    if not records:
        raise TuningError(f"There is no conversation {id}. `/history` in `onhand chat` shows their numbers.")
    conversation = conversations.get(id)
    succeeded = {record.message.tool_call_id for record in records if record.details.get("success")}
    system = settings.preferences().system
    messages = [Message("system", system)] if system else []
    untaught = set()
    for record in records:
        calls = record.message.tool_calls
        is_good = all(call.id in succeeded for call in calls) if calls else record.details.get("ending") == "stop"
        if is_good:
            _check_calls(record.message, tools, id)
        else:
            untaught.add(len(messages))
        messages.append(record.message)
    offered = tuple(tools) if conversation.tools or succeeded else ()
    return Lesson(offered, tuple(messages), datetime.fromtimestamp(conversation.updated), frozenset(untaught))


def _check_calls(reply: Message, tools: Sequence[ToolDefinition], id: int) -> None:
    by_name = {tool.name: tool for tool in tools}
    for call in reply.tool_calls:
        if call.name not in by_name:
            raise TuningError(f"Conversation {id} calls {call.name}. Turn that tool on, or give its file with --tools.")
        if problem := problems(by_name[call.name], call.arguments):
            raise TuningError(f"Conversation {id} has a call that {call.name} no longer takes: {problem}")
