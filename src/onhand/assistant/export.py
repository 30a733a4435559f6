"""A conversation as a file."""

import json
import re

from onhand.store import conversations


def as_json(id: int) -> str:
    """Its `messages` can be given to the SDK as `history`."""
    messages = [record.to_dict() for record in conversations.records(id)]
    return json.dumps({"title": conversations.get(id).title, "messages": messages}, indent=2, ensure_ascii=False)


def as_markdown(id: int) -> str:
    parts, speaker = [f"# {conversations.get(id).title}"], ""
    for message in (record.message for record in conversations.records(id)):
        if speaker != (speaker := "You" if message.role == "user" else "Assistant"):
            parts.append(f"## {speaker}")
        parts.append(f"Result:\n\n{_fenced(message.content)}" if message.role == "tool" else message.content)
        parts += [f"Call:\n\n{_fenced(str(call))}" for call in message.tool_calls]
    return "\n\n".join(filter(None, parts)) + "\n"


def _fenced(text: str) -> str:
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return f"{fence}\n{text}\n{fence}"
