"""Tool calling for language models on your own machine."""

import importlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from onhand.agent import Agent
from onhand.errors import (
    ContextOverflowError,
    DocumentError,
    ModelError,
    OnhandError,
    RequestError,
    ToolDefinitionError,
    ToolError,
)
from onhand.events import CallReady, CallStarted, Done, Event, Notice, ReasoningDelta, Restart, ResultReady, TextDelta
from onhand.messages import (
    Intervention,
    Message,
    ParsedToolCall,
    ToolCall,
    ToolCallingResult,
    ToolDefinition,
    ToolParameter,
    ToolResult,
    Usage,
)
from onhand.tools.hints import Choices, Context, Conversation
from onhand.tools.tool import ToolLike, tool, toolbox

if TYPE_CHECKING:
    from onhand.models.local import LocalModel
    from onhand.models.remote import RemoteModel
    from onhand.retrieval.documents import Documents
    from onhand.retrieval.embeddings import embed
    from onhand.tools.mcp import McpTools

__all__ = [
    "Agent",
    "CallReady",
    "CallStarted",
    "Choices",
    "Context",
    "ContextOverflowError",
    "Conversation",
    "DocumentError",
    "Documents",
    "Done",
    "Event",
    "Intervention",
    "LocalModel",
    "McpTools",
    "Message",
    "ModelError",
    "Notice",
    "OnhandError",
    "ParsedToolCall",
    "ReasoningDelta",
    "RemoteModel",
    "RequestError",
    "Restart",
    "ResultReady",
    "TextDelta",
    "ToolCall",
    "ToolCallingResult",
    "ToolDefinition",
    "ToolDefinitionError",
    "ToolError",
    "ToolParameter",
    "ToolResult",
    "Usage",
    "embed",
    "parse_tool_call",
    "tool",
]

# These load native runtimes, an HTTP client or the MCP SDK.
_IMPORTED_AT_FIRST_USE = {
    "Documents": "retrieval.documents",
    "LocalModel": "models.local",
    "McpTools": "tools.mcp",
    "RemoteModel": "models.remote",
    "embed": "retrieval.embeddings",
}


def parse_tool_call(text: str, tools: Iterable[ToolLike] | None = None) -> ParsedToolCall:
    """Find the calls in a model's raw output, in whichever family's form they are.

    `tools` are functions, definitions or OpenAI tool dicts. They give the types of values in forms that write
    every value as text, and tell an unmarked call from JSON that is just an answer.
    """
    from onhand.formats.parser import parse

    return parse(text, None if tools is None else [it.definition for it in toolbox(tools, {}).values()])


def __getattr__(name: str) -> Any:
    if module := _IMPORTED_AT_FIRST_USE.get(name):
        return getattr(importlib.import_module(f"onhand.{module}"), name)
    raise AttributeError(f"module 'onhand' has no attribute {name!r}")
