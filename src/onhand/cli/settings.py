"""`onhand settings`: what the commands and the chat app share."""

import json
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated

import typer

from onhand.cli.terminal import say_table
from onhand.errors import OnhandError
from onhand.store import settings as stored


def settings(changes: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None) -> None:
    """Show or change the settings."""
    wanted: dict[str, object] = {}
    for change in changes or ():
        name, equals, wanted[name] = change.partition("=")
        if not equals:
            raise OnhandError("Write a change as NAME=VALUE, such as temperature=0.3.")
        if not isinstance(getattr(stored.Preferences, name, ""), str):
            with suppress(ValueError):
                wanted[name] = json.loads(str(wanted[name]))
    if wanted:
        stored.update_preferences(wanted)
    say_table([(name, str(value)) for name, value in asdict(stored.preferences()).items()])
