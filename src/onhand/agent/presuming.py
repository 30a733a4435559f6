"""Require the search that plainly has the answer. Left to itself, a small model asks the clock when a cake is done."""

from collections.abc import Collection

from onhand.errors import OnhandError
from onhand.messages import Message
from onhand.tools.tool import Tool

_LEAST_LIKENESS = 0.35
"""Of a question to a passage. Nine in ten of the working questions in `benchmarks.documents` have more."""
_LONGEST_QUESTION = 300


def presumed_tool(tools: Collection[Tool], message: Message) -> Tool | None:
    """A tool that holds something close to what was asked, unless another tool's purpose is about as close."""
    question = message.typed
    if message.attached or not question.strip() or len(question) > _LONGEST_QUESTION:
        return None
    for tool in tools:
        if tool.options.likeness is None:
            continue
        from onhand.retrieval.tool_meanings import likeness_of_nearest

        try:
            likeness = tool.options.likeness(question)
            others = [other.definition for other in tools if other is not tool]
            if likeness > _LEAST_LIKENESS and likeness > likeness_of_nearest(others, question):
                return tool
        except OnhandError:
            return None  # if the model searches, it is told what is wrong
    return None
