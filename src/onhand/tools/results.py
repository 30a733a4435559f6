"""From what a tool returns to what the caller keeps, and to the text that the model sees."""

import inspect
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from onhand.errors import ToolError
from onhand.messages import ToolResult
from onhand.values import as_text

_MOST_ITEMS = 1_000_000


def materialised(value: Any) -> Any:
    """A generator or a database cursor as a list. Bare rows get their columns' names, or the model misreads them."""
    if not isinstance(value, Iterator) or inspect.isawaitable(value):
        return value
    items = list(islice(value, _MOST_ITEMS + 1))
    if len(items) > _MOST_ITEMS:
        raise ToolError(f"The tool gave more than {_MOST_ITEMS:,} items, so it was stopped.")
    columns = [column[0] for column in getattr(value, "description", None) or ()]
    if columns and len(set(columns)) == len(columns) and items and type(items[0]) is tuple:
        return [dict(zip(columns, row, strict=True)) for row in items]
    return items


def for_model(result: ToolResult, clip: Callable[[str], str]) -> str:
    if result.success or result.result is not None:  # a returned error comes with whatever else the tool had to say
        text = as_text(result.result)
    else:
        text = f"Error: {result.error or 'The tool failed.'}"
    kept = clip(text)
    return text if len(kept) == len(text) else f"{kept}\n[cut: {len(text) - len(kept):,} more characters]"
