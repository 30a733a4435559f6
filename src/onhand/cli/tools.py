"""`onhand tools`: see, switch and try tools, with no model."""

import json
from typing import Annotated

import typer

from onhand.assistant.workbench import Workbench
from onhand.cli.choosing import McpFiles, ToolFiles, chosen_tools
from onhand.cli.terminal import diverted, say, say_table
from onhand.errors import OnhandError
from onhand.messages import ToolCall, new_call_id
from onhand.tools.runner import Runner
from onhand.values import as_text

app = typer.Typer(help="List, switch and try tools.", rich_markup_mode=None, invoke_without_command=True)

Name = Annotated[str, typer.Argument(help="A name from `onhand tools list`.")]
TrustedName = Annotated[
    str, typer.Argument(help="A name from `onhand tools list`, SERVER/TOOL, or SERVER/ for all of a server's tools.")
]


@app.callback()
def _list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_tools()


@app.command("list")
def list_tools(tools: ToolFiles = None, mcp: McpFiles = None) -> None:
    """Show the tools, and which are on."""
    show_tools(chosen_tools(tools, mcp))


def show_tools(workbench: Workbench) -> None:
    rows = [
        (
            name,
            "off" if not it.enabled else "asks" if it.needs_approval else "on",
            it.source,
            f"{it.tool.definition.description.partition(chr(10))[0][:80]} {it.sends}",
        )
        for name, it in workbench.entries().items()
    ]
    say_table([("TOOL", "STATE", "FROM", "DESCRIPTION"), *rows])


@app.command()
def enable(name: Name, tools: ToolFiles = None, mcp: McpFiles = None) -> None:
    """Offer a tool to the model."""
    say(f"{name} is on. {chosen_tools(tools, mcp).set_enabled(name, True).sends}".strip())


@app.command()
def disable(name: Name, tools: ToolFiles = None, mcp: McpFiles = None) -> None:
    """Stop offering a tool."""
    chosen_tools(tools, mcp).set_enabled(name, False)
    say(f"{name} is off.")


@app.command()
def trust(name: TrustedName, tools: ToolFiles = None, mcp: McpFiles = None) -> None:
    """Let a tool, or every tool of an MCP server, run without approval."""
    _set_trusted(chosen_tools(tools, mcp), name, True)


@app.command()
def untrust(name: TrustedName, tools: ToolFiles = None, mcp: McpFiles = None) -> None:
    """Take that back."""
    _set_trusted(chosen_tools(tools, mcp), name, False)


def _set_trusted(workbench: Workbench, name: str, trusted: bool) -> None:
    """A name that belongs to both a tool and a server means the tool."""
    entries = workbench.entries()
    target = None if name in entries else workbench.mcp_target(name)
    if target:
        workbench.set_target_trusted(target, trusted)
    else:
        workbench.set_trusted(name, trusted)

    outcome = "runs without approval" if trusted else "is no longer trusted"
    if target and target.tool is None:
        say(f"Every tool of the MCP server {target.server} {outcome}.")
        return
    say(f"{name} {outcome}.")
    if any(entry.tool.origin and entry.source == name for entry in entries.values()):
        say(f"That is one tool. For every tool of the MCP server of the same name, write {name}/")


@app.command()
def run(
    name: Name,
    arguments: Annotated[str, typer.Argument(metavar="[JSON]", help="The arguments, as a JSON object.")] = "{}",
    tools: ToolFiles = None,
    mcp: McpFiles = None,
) -> None:
    """Run a tool and print its result. Exits with 1 if it fails."""
    try:
        call = ToolCall(new_call_id(), name, json.loads(arguments))
    except (ValueError, RecursionError) as error:
        raise OnhandError(f"""The arguments must be JSON, such as '{{"expression": "1 + 1"}}': {error}""") from error
    entries = chosen_tools(tools, mcp).entries()
    with diverted():
        # Typing the command is the approval.
        [result] = Runner({name: it.tool for name, it in entries.items()}, approve=lambda _: True).run([call])
    if not result.success:
        raise OnhandError(result.error)
    say(as_text(result.result))
