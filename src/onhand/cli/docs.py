"""`onhand docs`: the user's own files, for the model to search."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from onhand.cli.terminal import note, say, say_table
from onhand.weights.progress import bar_class

app = typer.Typer(help="Add and search your own documents.", rich_markup_mode=None, invoke_without_command=True)

_NONE_YET = "No documents have been added. `onhand docs add FOLDER` adds some."


@app.callback()
def _list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_documents()


@app.command()
def add(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders.  [default: the files that were added before]")
    ] = None,
) -> None:
    """Index text, Markdown, HTML, CSV, PDF and Word files. Exits with 1 if any had to be left out."""
    from onhand.retrieval.documents import Documents

    with bar_class()(total=100, bar_format="Indexing {percentage:3.0f}% {bar} {remaining} left") as bar:
        outcome = Documents().add(*paths or (), progress=lambda _, share: bar.update(100 * share - bar.n))
    for problem in outcome.problems:
        note(problem)
    counts = {"indexed": outcome.added, "unchanged": outcome.unchanged, "removed": outcome.removed}
    told = [f"{len(files)} {state}" for state, files in (counts | {"left out": outcome.problems}).items() if files]
    say(f"Documents: {', '.join(told) or 'none found'}.")
    if outcome.problems:
        raise typer.Exit(1)


@app.command("list")
def list_documents() -> None:
    """Show the documents, and which have changed since they were read."""
    from onhand.retrieval.documents import Documents

    rows = [(str(document.path), str(document.passages), document.state) for document in Documents().list()]
    if rows:
        say_table([("FILE", "PASSAGES", "STATE"), *rows])
    else:
        say(_NONE_YET)


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(help="A question, or some words.")],
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many passages to show.")] = 3,
) -> None:
    """Show the passages that suit a question best."""
    from onhand.retrieval.documents import Documents

    passages = Documents().search(" ".join(query), count)
    entries = [f"{passage.source}\n{textwrap.indent(passage.text, '  ')}" for passage in passages]
    say("\n\n".join(entries) or _NONE_YET)


@app.command()
def rm(paths: Annotated[list[str], typer.Argument(help="Files or folders, or a file's name.")]) -> None:
    """Take documents out of the index, with their text. The files are not touched."""
    from onhand.retrieval.documents import Documents

    for path in Documents().remove(*paths):
        say(f"Removed {path} from the index.")
