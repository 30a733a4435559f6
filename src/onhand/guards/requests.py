"""The ways in which a guard can have the model asked again. They narrow the grammar, and leave the prompt cached."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from onhand.messages import Schema, ToolCall, ToolDefinition
from onhand.models.base import Request


def in_prose(request: Request) -> Request:
    return replace(request, tool_choice="none", allowed_tools=None)


def among(request: Request, tools: Sequence[ToolDefinition]) -> Request:
    """A request for one call to one of these tools."""
    names = [tool.name for tool in tools]
    return replace(request, tool_choice="required", allowed_tools=names, parallel_tool_calls=False, lead="")


def held_to(request: Request, name: str, schema: Schema) -> Request:
    """A request for one call to a tool, with arguments that meet this schema in place of its own."""
    return replace(request, tool_choice=ToolDefinition(name, "", schema), allowed_tools=None, lead="")


def written_again(request: Request, call: ToolCall, parameter: str, choices: list[Any]) -> Request:
    """A request for the same call, in which the model picks one parameter from these choices, or else leaves it out."""
    properties: Schema = {}
    for name, value in call.arguments.items():
        if name != parameter:
            properties[name] = {"const": value}
        elif choices:
            properties[name] = {"enum": choices}
    schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    return held_to(request, call.name, schema)
