"""Read the model-labelled dialogues in `dialogues/`, whose messages are labelled with the tool that would fulfil them.

A toolbox is a block of lines. `read` and `write` declare tools. `system:`, `user:`, `call:` and `said:` extend its one
dialogue, and `> TOOL: A | B` lists messages that could come next. The label `none` means that no tool is wanted.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from onhand import Message, ToolCall, ToolDefinition

_FORMATS = {"date": "date", "datetime": "iso-date-time"}


@dataclass
class Example:
    messages: list
    tools: list
    tool: ToolDefinition | None


def examples():
    for file in sorted(Path(__file__).with_suffix("").glob("*.txt")):
        for block in file.read_text("utf-8").strip().split("\n\n"):
            yield from _examples_in(block)


def _examples_in(block):
    tools, messages = {}, []
    for line in block.splitlines():
        kind, _, rest = line.partition(" ")
        if kind in ("read", "write"):
            tool = _tool(rest, read_only=kind == "read")
            tools[tool.name] = tool
        elif kind == ">":
            label, _, texts = rest.partition(": ")
            wanted = None if label == "none" else tools[label]
            for text in texts.split(" | "):
                yield Example([*messages, Message("user", text)], list(tools.values()), wanted)
        elif kind == "call:":
            name, arguments, result = re.fullmatch(r"(\S+) (.*?) => (.*)", rest).groups()
            call = ToolCall(str(len(messages)), name, json.loads(arguments))
            messages += [Message("assistant", "", (call,)), Message("tool", result, tool_call_id=call.id)]
        else:
            messages.append(Message({"system:": "system", "user:": "user", "said:": "assistant"}[kind], rest))


def _tool(text, read_only):
    name, parameters, description = re.fullmatch(r"([\w.-]+)\((.*?)\) (.*)", text).groups()
    properties, required = {}, []
    for key, kind, optional in re.findall(r"(\w+)(?::(\w+))?(\?)?", parameters):
        properties[key] = (
            {"type": "string", "format": _FORMATS[kind]} if kind in _FORMATS else {"type": kind or "string"}
        )
        if not optional:
            required.append(key)
    schema = {"type": "object", "properties": properties, "required": required}
    return ToolDefinition(name, description, schema, read_only)
