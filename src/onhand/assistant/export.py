"""A conversation as a file."""

import json
import re
from typing import TYPE_CHECKING

from onhand.assistant.chat import notices_of
from onhand.messages import Message
from onhand.store import conversations
from onhand.store.conversations import Record

if TYPE_CHECKING:
    from markdown_it.token import Token


def as_json(id: int) -> str:
    """Its `messages` can be given to the SDK as `history`."""
    messages = [record.to_dict() for record in conversations.records(id)]
    return json.dumps({"title": conversations.get(id).title, "messages": messages}, indent=2, ensure_ascii=False)


def as_markdown(id: int, running: bool = False) -> str:
    """`running` says that the last answer is still being written."""
    blocks = [f"# {conversations.get(id).title}"]
    turns = _turns(conversations.records(id))
    for turn in turns:
        question, *answer = turn
        blocks += ["## You", _self_contained(question.message.content), "## Assistant"]
        for record in answer:
            blocks += _blocks(record)
        if "ending" in turn[-1].details:
            continue
        if running and turn is turns[-1]:
            blocks.append(_remark("The answer was still being written."))
        else:
            blocks.append(_remark("The answer was interrupted."))
    return "\n\n".join(blocks) + "\n"


def _turns(records: list[Record]) -> list[list[Record]]:
    """Each question, followed by the records of its answer."""
    turns: list[list[Record]] = []
    for record in records:
        if record.message.role == "user":
            turns.append([])
        elif not turns:  # the first question was lost with a damaged file
            turns.append([Record(Message("user"))])
        turns[-1].append(record)
    return turns


def _blocks(record: Record) -> list[str]:
    message = record.message
    if message.role == "tool":
        label = "Result:" if record.details.get("success", True) else "Error:"
        return [label, _fenced(message.content)]
    blocks = []
    if message.content:
        blocks.append(_self_contained(message.content))
    for call in message.tool_calls:
        blocks += ["Call:", _fenced(str(call))]
    for notice in notices_of(record):
        blocks.append(_remark(notice))
    if record.details.get("ending") == "error":
        blocks.append(_remark(f"The answer failed. {record.details.get('error', '')}"))
    return blocks


def _self_contained(text: str) -> str:
    """A message that leaves nothing open to swallow the rest of the file."""
    closed = _with_fence_closed(re.sub(r"\r\n?", "\n", text))
    last_block = _parse(f"{closed}\n\nMore text")[-1]
    if last_block.type == "html_block":  # such as a comment or a script that was never ended
        return _fenced(text)
    return closed


def _with_fence_closed(text: str) -> str:
    lines = text.removesuffix("\n").split("\n")
    for token in _parse("\n".join(lines) + "\n"):
        if token.type != "fence" or not token.map:
            continue
        opening = token.map[0]
        code_runs_to_the_end = opening + 1 + token.content.count("\n") == len(lines)
        if code_runs_to_the_end:
            # In a list or a quotation, the closing fence lines up with the opening one.
            margin = lines[opening].partition(token.markup)[0]
            closing = re.sub(r"[^>\s]", " ", margin) + token.markup
            return "\n".join([*lines, closing])
    return text


def _parse(text: str) -> list["Token"]:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline").parse(text)


def _remark(text: str) -> str:
    """Words of the app's own, set apart from the model's. They may quote an error, which must stay text."""
    line = " ".join(text.split())
    escaped = re.sub(r"[\\`*<\[]", r"\\\g<0>", line)
    return f"> {escaped}"


def _fenced(text: str) -> str:
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return f"{fence}\n{text}\n{fence}"
