"""`onhand models`: what is installed, and fetching more."""

from typing import Annotated

import typer

from onhand import weights
from onhand.cli.terminal import say, say_table

app = typer.Typer(help="List, fetch and remove models.", rich_markup_mode=None, invoke_without_command=True)

Model = Annotated[
    str | None, typer.Argument(help=f"A Hub repo, a folder or a file.  [default: {weights.DEFAULT_MODEL}]")
]


@app.callback()
def _list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_models()


@app.command("list")
def list_models() -> None:
    """Show the installed models, and how each supports tools."""
    from onhand.models.tool_support import tool_support_or_unreadable as support

    rows = []
    for model in weights.installed():
        origin = f"from {model.keeper}" if model.keeper else ""
        rows.append((model.name, f"{model.size / 1e6:,.0f} MB", support(model.path), origin))
    if rows:
        say_table([("MODEL", "SIZE", "TOOLS", ""), *rows])
    else:
        say(f"No model is installed. `onhand models pull` fetches {weights.DEFAULT_MODEL}.")


@app.command()
def recommend() -> None:
    """Show some good, openly licensed models, and whether each fits this machine."""
    from onhand.assistant.catalog import CATALOG

    rows = []
    for model in CATALOG:
        download = "installed" if model.is_installed else f"{model.download_gigabytes:.1f} GB"
        measured = "yes" if model.is_measured else "no"
        rows.append((model.name, download, model.obstacle or "yes", measured, model.note))
    say_table([("MODEL", "DOWNLOAD", "FITS HERE", "MEASURED", ""), *rows])
    say("`onhand models pull MODEL` fetches one.")


@app.command()
def pull(model: Model = None) -> None:
    """Download or import a model, so that it works offline."""
    from onhand.backends.choice import choose_backend
    from onhand.backends.loading import prepare
    from onhand.models.tool_support import tool_support

    found = weights.locate(model)
    prepare(found, choose_backend(model, found).backend)
    say(f"{model or weights.DEFAULT_MODEL} is ready. Tool support: {tool_support(found)}.")


@app.command()
def path(model: Model = None) -> None:
    """Print the path of a model's GGUF, fetching it if need be."""
    say(str(weights.locate(model)))


@app.command()
def rm(model: Annotated[str, typer.Argument(help="A name from `onhand models list`.")]) -> None:
    """Delete an installed model. Your own files and folders are never touched."""
    for removed in weights.remove(model):
        say(f"Removed {removed.name}.")
