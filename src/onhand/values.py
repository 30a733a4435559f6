"""Any Python value as JSON data, or as text."""

import json
import reprlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any

_REPR = reprlib.Repr()
_REPR.maxstring = _REPR.maxother = 2000
_REPR.maxlist = _REPR.maxtuple = _REPR.maxdict = 100


def jsonable(value: Any) -> Any:
    """`value` as JSON data, with field names wherever it has them: a model misreads bare rows."""
    from pydantic_core import to_json

    def other(it: Any) -> Any:
        if hasattr(it, "tolist"):
            return it.tolist()
        return dict(it) if hasattr(it, "keys") else str(it)

    try:
        return json.loads(to_json(_named(value), fallback=other, inf_nan_mode="strings"))
    except Exception:  # a cycle, bytes that are not text, or an object's own methods
        with suppress(ValueError):  # Python will not write out a huge integer
            return _REPR.repr(value)
        return "[too large to show]"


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


def visible(json_text: str) -> str:
    """With an escape for each character that cannot be seen, other than a new line."""
    return "".join(it if it.isprintable() or it == "\n" else json.dumps(it)[1:-1] for it in json_text)
