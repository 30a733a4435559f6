"""`onhand tools`: see, switch and try tools, with no model."""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from onhand.cli.terminal import say, say_table
from onhand.cli.toolfiles import ToolFiles, builtin_tools, file_tools
from onhand.errors import OnhandError
from onhand.messages import ToolCall, new_call_id
from onhand.store import settings
from onhand.tools.results import as_text
from onhand.tools.runner import Runner

app = typer.Typer(help="List, switch and try tools.", rich_markup_mode=None, invoke_without_command=True)

Name = Annotated[str, typer.Argument(help="A name from `onhand tools list`.")]


@app.callback()
def _list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_tools()


@app.command("list")
def list_tools(tools: ToolFiles = None) -> None:
    """Show the tools, and which are on."""
    own = file_tools(tools)
    rows = [
        (
            name,
            "on" if name in own or settings.is_enabled(name) else "off",
            it.definition.description.split("\n")[0],
        )
        for name, it in (builtin_tools() | own).items()
    ]
    say_table([("TOOL", "STATE", "DESCRIPTION"), *rows])


@app.command()
def enable(name: Name) -> None:
    """Offer a built-in tool to the model."""
    _switch(name, True)


@app.command()
def disable(name: Name) -> None:
    """Stop offering a built-in tool."""
    _switch(name, False)


@app.command()
def run(
    name: Name,
    arguments: Annotated[str, typer.Argument(metavar="[JSON]", help="The arguments, as a JSON object.")] = "{}",
    tools: ToolFiles = None,
) -> None:
    """Run a tool and print its result. Exits with 1 if it fails."""
    try:
        call = ToolCall(new_call_id(), name, json.loads(arguments))
    except (ValueError, RecursionError) as error:
        raise OnhandError(f"""The arguments must be JSON, such as '{{"expression": "1 + 1"}}': {error}""") from error
    with redirect_stdout(sys.stderr):
        # Typing the command is the approval.
        [result] = Runner(builtin_tools() | file_tools(tools), approve=lambda _: True).run([call])
    if not result.success:
        raise OnhandError(result.error)
    say(as_text(result.result))


def _switch(name: str, enabled: bool) -> None:
    if name not in (known := builtin_tools()):
        raise OnhandError(f"There is no built-in tool named {name}. They are: {', '.join(known)}.")
    settings.set_enabled(name, enabled)
    say(f"{name} is {'on' if enabled else 'off'}.")
