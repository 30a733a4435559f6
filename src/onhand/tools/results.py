"""A tool's result as JSON, and as the text that the model sees."""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from onhand.messages import ToolResult


def jsonable(value: Any) -> Any:
    """`value` as JSON data, with field names wherever it has them: a model misreads bare rows."""
    from pydantic_core import to_jsonable_python

    def other(it: Any) -> Any:
        if hasattr(it, "tolist"):
            return it.tolist()
        return dict(it) if hasattr(it, "keys") else str(it)

    try:
        return to_jsonable_python(_named(value), fallback=other, inf_nan_mode="strings")
    except (ValueError, TypeError, RecursionError):  # a cycle, or bytes that are not text
        return repr(value)


def _named(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: _named(it) for key, it in value.items()}
    return [_named(it) for it in value] if isinstance(value, list | tuple) else value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(jsonable(value), ensure_ascii=False)


def for_model(result: ToolResult, clip: Callable[[str], str]) -> str:
    if result.success:
        text = as_text(result.result)
    elif result.result is not None:
        text = as_text(result.result)  # a returned error, with whatever else the tool had to say
    else:
        text = f"Error: {result.error or 'The tool failed.'}"
    kept = clip(text)
    return text if len(kept) == len(text) else f"{kept}\n[cut: {len(text) - len(kept):,} more characters]"
