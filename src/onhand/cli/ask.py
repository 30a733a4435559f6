"""`onhand ask`: one answer."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from onhand.agent import Agent
from onhand.assistant.attachments import check_readable
from onhand.assistant.chat import private_caution
from onhand.assistant.endings import ending_of
from onhand.assistant.last_ask import AskConversation, keep, read_last
from onhand.assistant.picking import preload
from onhand.cli.choosing import (
    Backend,
    BaseUrl,
    ContextSize,
    KeyVariable,
    McpFiles,
    ModelName,
    Shortlist,
    ToolFiles,
    chosen_model,
    chosen_tools,
)
from onhand.cli.showing import show
from onhand.cli.terminal import ask_user, note, say_json
from onhand.errors import OnhandError
from onhand.inputs import read_bytes
from onhand.messages import Message, ToolCall
from onhand.models.base import Model, endpoint_of
from onhand.store import settings
from onhand.tools.tool import Tool

_MOST_PIPED_BYTES = 4 << 20


def ask(
    prompt: Annotated[list[str] | None, typer.Argument(help="The question. Piped input is added to it.")] = None,
    files: Annotated[
        list[Path] | None, typer.Option("--file", "-f", help="A document to ask about. May be repeated.")
    ] = None,
    resume: Annotated[bool, typer.Option("--continue", "-c", help="Go on from the last question.")] = False,
    remember: Annotated[bool, typer.Option(help="Keep this conversation until the next, for --continue.")] = True,
    model: ModelName = None,
    tools: ToolFiles = None,
    mcp: McpFiles = None,
    trust: Annotated[
        list[str] | None, typer.Option(metavar="SERVER[/TOOL]", help="Run without approval, this once.")
    ] = None,
    no_tools: Annotated[bool, typer.Option("--no-tools", help="Leave out the built-in tools.")] = False,
    system: Annotated[str | None, typer.Option(help="The system text.")] = None,
    temperature: Annotated[float | None, typer.Option(help="For prose. Calls are always decoded greedily.")] = None,
    max_tokens: Annotated[int, typer.Option(help="The longest answer.")] = 2048,
    context_size: ContextSize = None,
    backend: Backend = None,
    base_url: BaseUrl = None,
    api_key_env: KeyVariable = None,
    thinking: Annotated[bool | None, typer.Option(help="Turn reasoning on or off, if the model allows.")] = None,
    shortlist: Shortlist = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
) -> None:
    """Answer one question, with tools."""
    if not base_url:
        preload(model, backend)
    typed = " ".join(prompt or ())
    piped = _piped()
    if not (typed + piped).strip():
        raise OnhandError('There is nothing to answer. Give a question, as in: onhand ask "What is 23% of 890?"')
    conversation = read_last() if resume else AskConversation()
    contents = _contents_of(files or [])
    chosen = settings.preferences()
    offered = chosen_tools(tools, mcp, trust).enabled(built_in=not no_tools)
    runs_on = chosen_model(model, base_url, api_key_env, context_size, backend)
    if resume:
        _check_consent(conversation, endpoint_of(runs_on))
    approver = partial(_approve, offered, runs_on) if _can_ask() else None
    agent = Agent(runs_on, offered, chosen.system if system is None else system, approver)

    is_kept = resume
    try:
        for name, content in contents.items():
            conversation.attachments.add(name, content)
        excerpts = conversation.attachments.text_for(typed if typed.strip() else piped)
        events = agent.stream(
            typed,
            attachment="\n\n".join(filter(None, [excerpts, piped])),
            history=conversation.messages,
            temperature=chosen.chosen_temperature if temperature is None else temperature,
            guards=chosen.guards,
            max_rounds=chosen.max_rounds,
            max_tool_calls=chosen.max_tool_calls,
            max_tokens=max_tokens,
            thinking=thinking,
            shortlist=shortlist,
        )
        result = show(events, quietly=as_json)
        if remember:
            messages = _without_excerpts(result.messages, len(conversation.messages), excerpts)
            is_kept |= _keep(replace(conversation, messages=messages, sent_to=endpoint_of(runs_on)))
    finally:
        if not is_kept:
            conversation.attachments.clear()

    if as_json:
        say_json(result.to_dict())
    elif result.finish_reason == "length" and not result.notices:
        note(f"[Stopped at {max_tokens} tokens. Use --max-tokens for more.]")
    elif ending_of(result) == "tool_limit":
        note("[The limit on tool calls was reached.]")


def _contents_of(files: list[Path]) -> dict[str, bytes]:
    contents = {}
    for file in files:
        if file.name in contents:
            raise OnhandError(f"Two of the files are named {file.name}. Rename one, so that an answer can cite it.")
        contents[file.name] = read_bytes(file)
        check_readable(file.name, contents[file.name])
    return contents


def _check_consent(conversation: AskConversation, endpoint: str) -> None:
    if endpoint in ("", conversation.sent_to):
        return
    warning = f"Everything in this conversation so far would be sent to {endpoint}."
    if not _can_ask() or ask_user(f"{warning} Send it? [y/N] ") not in ("y", "yes"):
        raise OnhandError(f"{warning} Nothing was sent, since that needs your yes at a terminal.")


def _without_excerpts(messages: list[Message], place: int, excerpts: str) -> list[Message]:
    """Each question gets excerpts of its own, so those of the question at this place are not kept."""
    question = messages[place]
    if excerpts:
        content = question.content.removeprefix(excerpts).removeprefix("\n\n")
        question = replace(question, content=content, attached=len(content) - len(question.typed))
    return [*messages[:place], question, *messages[place + 1 :]]


def _keep(conversation: AskConversation) -> bool:
    try:
        keep(conversation)
    except OSError as error:
        note(f"[This could not be kept for --continue: {error.strerror}.]")
        return False
    return True


def _piped() -> str:
    if not sys.stdin or sys.stdin.isatty():
        return ""
    data = sys.stdin.buffer.read(_MOST_PIPED_BYTES + 1)
    if len(data) > _MOST_PIPED_BYTES:
        raise OnhandError(f"The piped input is over {_MOST_PIPED_BYTES >> 20} MB, far more than a context holds.")
    try:
        return "\n".join(data.decode("utf-8-sig").splitlines()).rstrip()
    except UnicodeDecodeError as error:
        raise OnhandError(f"The piped input is not UTF-8 text (at byte {error.start}). Convert it first.") from error


def _can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _approve(tools: list[Tool], model: Model, call: ToolCall) -> bool:
    is_private = any(tool.name == call.name and tool.options.is_private for tool in tools)
    caution = f"{private_caution(model)} " if is_private and endpoint_of(model) else ""
    return ask_user(f"{caution}Run {call}? [y/N] ") in ("y", "yes")
