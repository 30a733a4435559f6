"""A lesson: a conversation as it should go."""

from dataclasses import dataclass
from datetime import datetime

from onhand.messages import Message, ToolDefinition


@dataclass(frozen=True)
class Lesson:
    tools: tuple[ToolDefinition, ...]
    messages: tuple[Message, ...]
    """With the system text first, if there is one. They may end with calls that have no results."""
    now: datetime
    untaught: frozenset[int] = frozenset()
    """The places of the replies that the model only reads, such as a mistake that it is to recover from."""
    is_cut_off: bool = False
    """Whether the last reply is only the start of an answer, so that the model must not learn to stop there."""
