"""The ways of writing a call's arguments. Each keeps its grammar beside its reader and its writer."""

from typing import Any, Protocol

from onhand.formats.cursor import Cursor, Reader
from onhand.formats.rules import Rules
from onhand.messages import Schema


class Syntax(Protocol):
    def grammar(self, rules: Rules, schema: Schema) -> str | None:
        """An expression for the arguments, or None if no arguments can meet the schema."""

    def read(self, cursor: Cursor, schema: Schema) -> Reader[dict[str, Any]]: ...

    def write(self, arguments: dict[str, Any]) -> str: ...
