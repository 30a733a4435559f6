"""`onhand ask`: one answer."""

import sys
from typing import Annotated

import typer

from onhand.agent import Agent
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
from onhand.messages import ToolCall
from onhand.store import settings

_MOST_PIPED_BYTES = 4 << 20


def ask(
    prompt: Annotated[list[str] | None, typer.Argument(help="The question. Piped input is added to it.")] = None,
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
    typed, piped, chosen = " ".join(prompt or ()), _piped(), settings.preferences()
    if not (typed + piped).strip():
        raise OnhandError('There is nothing to answer. Give a question, as in: onhand ask "What is 23% of 890?"')
    offered = chosen_tools(tools, mcp, trust).enabled(built_in=not no_tools)
    approver = _approve if sys.stdin and sys.stdin.isatty() else None
    runs_on = chosen_model(model, base_url, api_key_env, context_size, backend)
    events = Agent(runs_on, offered, chosen.system if system is None else system, approver).stream(
        typed,
        attachment=piped,
        temperature=chosen.chosen_temperature if temperature is None else temperature,
        guards=chosen.guards,
        max_rounds=chosen.max_rounds,
        max_tool_calls=chosen.max_tool_calls,
        max_tokens=max_tokens,
        thinking=thinking,
        shortlist=shortlist,
    )
    result = show(events, quietly=as_json)
    if as_json:
        say_json(result.to_dict())
    elif result.finish_reason == "length" and not result.notices:
        note(f"[Stopped at {max_tokens} tokens. Use --max-tokens for more.]")
    elif result.finish_reason == "tool_limit":
        note("[The limit on tool calls was reached.]")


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


def _approve(call: ToolCall) -> bool:
    return ask_user(f"Run {call}? [y/N] ") in ("y", "yes")
