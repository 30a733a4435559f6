"""A conversation as a list of exchanges: a message of the user's, the calls that followed, and the answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from onhand.messages import Message, ToolCall
from onhand.models.history import in_order

LONGEST_TEXT = 20_000
"""In characters. The guards read no more of one message than this."""
_LONGEST_REASON = 400
_BEFORE_AN_ERROR = '{[" \n'


@dataclass(frozen=True)
class Step:
    """A call, with its result as the model sees it."""

    call: ToolCall
    result: str

    @property
    def failed(self) -> bool:
        """Errors begin with this word, in onhand and in most other frameworks."""
        return self.result[:100].lstrip(_BEFORE_AN_ERROR).lower().startswith("error")

    @property
    def reason(self) -> str:
        """Why it failed, without the frame around that."""
        error = " ".join(self.result[:_LONGEST_REASON].split()).lstrip(_BEFORE_AN_ERROR)
        return error[len("error") :].strip('":}] ')


@dataclass(frozen=True)
class Exchange:
    user: Message
    steps: list[Step]
    answer: str

    @property
    def typed(self) -> str:
        return self.user.typed[-LONGEST_TEXT:]

    @property
    def text(self) -> str:
        """All that was said and learned in it. The arguments of a call that failed may have been made up."""
        parts = [self.user.content]
        for step in self.steps:
            if not step.failed:
                parts.append(text_of_arguments(step.call))
            parts.append(step.result)
        parts.append(self.answer)
        return "\n".join(part[-LONGEST_TEXT:] for part in parts)


def exchanges_in(messages: Sequence[Message]) -> list[Exchange]:
    """There is always at least one."""
    groups: list[list[Message]] = []
    for message in in_order(messages):
        if message.role == "user":
            groups.append([message])
        elif groups:
            groups[-1].append(message)
    return [_exchange(group) for group in groups or [[Message("user")]]]


def _exchange(messages: list[Message]) -> Exchange:
    calls = [call for message in messages for call in message.tool_calls]
    results = [message.content for message in messages if message.role == "tool"]
    answer = messages[-1].content if messages[-1].role == "assistant" else ""
    return Exchange(messages[0], list(map(Step, calls, results)), answer)


def text_of_arguments(call: ToolCall) -> str:
    return "\n".join(map(str, call.arguments.values()))


def has_question_mark(text: str) -> bool:
    return any(mark in text for mark in "?¿？؟")
