"""Read the model-written dialogues in `data/`. `data/README.md` describes how they are written down."""

import json
import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from onhand import Message, ToolCall, ToolDefinition
from onhand.tuning.lessons import Lesson

FOLDER = Path(__file__).parent / "data"
_PARAMETER = re.compile(r"(?P<name>[\w.-]+)(?P<optional>\?)? (?P<type>\S+?)(?: = (?P<default>.+?))?(?:: (?P<text>.*))?")
_CALL = re.compile(r"(?P<name>[\w.-]+) (?P<arguments>\{.*?\})(?: => (?P<result>.*))?")
_TYPES = {
    "date": {"type": "string", "format": "date"},
    "datetime": {"type": "string", "format": "iso-date-time"},
    **{name: {"type": name} for name in ("string", "integer", "number", "boolean", "object")},
}


@dataclass
class _Toolbox:
    tools: list = field(default_factory=list)
    system: list = field(default_factory=list)
    now: datetime = datetime(2026, 6, 10, 10)


def read_lessons(file):
    toolbox = _Toolbox()
    for block in re.split(r"\n\s*\n", file.read_text("utf-8").strip()):
        lines = block.splitlines()
        try:
            if lines[0].startswith("toolbox:"):
                toolbox = _read_toolbox(lines[1:])
            else:
                yield _read_dialogue(lines, toolbox)
        except (ValueError, LookupError, TypeError) as error:
            raise ValueError(f"{file.name}, in the block that begins {lines[0]!r}: {error!r}") from error


def _read_toolbox(lines):
    toolbox = _Toolbox()
    for line in lines:
        kind, _, rest = line.partition(" ")
        if kind == "tool":
            name, _, description = rest.partition(":")
            schema = {"type": "object", "properties": {}, "required": []}
            toolbox.tools.append(ToolDefinition(name, description.strip(), schema))
        elif kind == "system:":
            toolbox.system = [Message("system", _unescaped(rest))]
        elif kind == "now:":
            toolbox.now = datetime.fromisoformat(rest)
        elif not kind:
            _add_parameter(toolbox.tools[-1].parameters, rest.strip())
        else:
            raise ValueError(f"unknown line: {line}")
    return toolbox


def _add_parameter(schema, line):
    name, _, declaration = line.partition(" ")
    if declaration.startswith("{"):
        declared = json.loads(declaration)
    else:
        parts = _PARAMETER.fullmatch(line)
        if parts is None:
            raise ValueError(f"not a parameter: {line}")
        declared = _type_schema(parts["type"])
        if parts["text"]:
            declared["description"] = parts["text"]
        if parts["default"]:
            declared["default"] = json.loads(parts["default"])
    schema["properties"][name.removesuffix("?")] = declared
    if not name.endswith("?"):
        schema["required"].append(name)


def _type_schema(name):
    if name.endswith("[]"):
        return {"type": "array", "items": _type_schema(name.removesuffix("[]"))}
    if "|" in name:
        return {"type": "string", "enum": name.split("|")}
    return dict(_TYPES[name])


def _read_dialogue(lines, toolbox):
    messages = list(toolbox.system)
    mistakes = set()
    latest_round = 0
    for number, line in enumerate(lines):
        kind, _, rest = line.partition(": ")
        if kind in ("user", "said"):
            messages.append(Message("user" if kind == "user" else "assistant", _unescaped(rest)))
            continue
        parts = _CALL.fullmatch(rest)
        if kind not in ("call", "also", "oops") or parts is None:
            raise ValueError(f"unknown line: {line}")
        call = ToolCall(f"call_{number}", parts["name"], json.loads(parts["arguments"]))
        if kind != "also":
            latest_round = len(messages)
            messages.append(Message("assistant"))
        if kind == "oops":
            mistakes.add(latest_round)
        reply = messages[latest_round]
        messages[latest_round] = replace(reply, tool_calls=(*reply.tool_calls, call))
        if parts["result"] is not None:
            messages.append(Message("tool", _result_text(parts["result"]), tool_call_id=call.id))
    return Lesson(tuple(toolbox.tools), tuple(messages), toolbox.now, frozenset(mistakes))


def _result_text(written):
    """JSON is spaced as onhand spaces it."""
    try:
        value = json.loads(written)
    except ValueError:
        return _unescaped(written)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _unescaped(text):
    return text.replace("\\n", "\n")
