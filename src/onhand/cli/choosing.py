"""The options that choose a model and tools, shared by the commands."""

from pathlib import Path
from typing import Annotated

import typer

from onhand.assistant import picking
from onhand.assistant.workbench import Workbench
from onhand.cli.terminal import diverted, note
from onhand.errors import OnhandError
from onhand.models.base import Model

ModelName = Annotated[
    str | None,
    typer.Option("--model", "-m", help="A GGUF file, a folder or a Hub repo; with --base-url, its name there."),
]
BaseUrl = Annotated[str | None, typer.Option(help="Use an OpenAI-compatible endpoint. The conversation is sent there.")]
KeyVariable = Annotated[str | None, typer.Option(metavar="NAME", help="The variable that holds the endpoint's key.")]
ToolFiles = Annotated[
    list[Path] | None,
    typer.Option("--tools", metavar="FILE.py", help="Also use the tools in this file. May be repeated."),
]
McpFiles = Annotated[
    list[Path] | None, typer.Option("--mcp", metavar="FILE.json", help="Also use the MCP servers in this file.")
]
Shortlist = Annotated[bool, typer.Option(help="Of many tools, show the model only the likely ones.")]
Backend = Annotated[
    str | None, typer.Option(metavar="onnx|llama.cpp", help="What runs the model.  [default: the faster that can]")
]
ContextSize = Annotated[int | None, typer.Option(help="In tokens.  [default: up to 32768]")]


def chosen_model(
    name: str | None, base_url: str | None, api_key_env: str | None, context_size: int | None, backend: str | None
) -> Model:
    if base_url and not name:
        raise OnhandError("With --base-url, also give --model: the model's name at that endpoint.")
    return picking.open_model(name, base_url or "", api_key_env or "", context_size, backend)


def chosen_chat_model(
    name: str | None, base_url: str | None, api_key_env: str | None, context_size: int | None, backend: str | None
) -> tuple[Model, str]:
    """The same, but with no option given it may be the remote model that was picked in the app.

    If that one cannot be used, the local model comes with the reason.
    """
    fallback = ""
    try:
        saved = None if name or base_url else picking.saved_remote()
    except OnhandError as error:
        fallback = f"The remote model in the settings is not used, so the model on this device answers. {error}"
        note(f"[{fallback}]")
        saved = None
    return saved or chosen_model(name, base_url, api_key_env, context_size, backend), fallback


def chosen_tools(files: list[Path] | None, mcp: list[Path] | None, trust: list[str] | None = None) -> Workbench:
    with diverted():
        workbench = Workbench(files or (), mcp or (), trust or ())
    for problem in workbench.problems:
        note(f"[{problem}]")
    return workbench
