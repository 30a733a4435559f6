"""The `onhand` command."""

import gc
import logging
import os
import sys
import warnings
from typing import Annotated

import typer

from onhand.cli import ask, chat, docs, doctor, evaluate, models, serve, settings, tools, tune
from onhand.cli.terminal import note, say
from onhand.errors import OnhandError

_INTERRUPTED = 130

app = typer.Typer(
    help="Tool calling for language models on your own machine.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(ask.ask)
app.command()(chat.chat)
app.command()(serve.serve)
app.command("eval")(evaluate.evaluate)
app.command()(tune.tune)
app.command()(settings.settings)
app.command()(doctor.doctor)
app.add_typer(docs.app, name="docs")
app.add_typer(models.app, name="models")
app.add_typer(tools.app, name="tools")


def _show_version(asked: bool) -> None:
    if asked:
        say(f"onhand {doctor.version()}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_show_version)] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(50_000)  # starting up makes many objects and no garbage
    # The Hub client logs each retry, and the error that follows says all that is needed.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    warnings.filterwarnings("ignore", module="huggingface_hub")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    for name in ("onhand", "mcp", "client"):
        logging.getLogger(name).addHandler(logging.NullHandler())  # the commands show failures and notices themselves
    try:
        app(prog_name="onhand")
    except (OnhandError, OSError) as error:
        note(f"Error: {' '.join(str(error).split())}")
        sys.exit(1)
    except SystemExit as leaving:
        if leaving.code == _INTERRUPTED:
            note("Interrupted.")
        raise
