"""Any Python value as JSON data, or as text."""

import json
import math
import reprlib
from collections import UserString, deque
from collections.abc import Iterable, Mapping, Set, Sized, ValuesView
from dataclasses import fields, is_dataclass
from types import SimpleNamespace
from typing import Any

from onhand.values.tables import has_method, unpack_table

_DEEPEST = 200  # only a value that contains itself goes further
_DEEPEST_ATTRIBUTES = 3  # an object may lead to its parent, a logger or a connection, and from there to everything
_PLAIN_INTEGER_BITS = 64

_REPR = reprlib.Repr()
_REPR.maxstring = _REPR.maxother = 2000
_REPR.maxlist = _REPR.maxtuple = _REPR.maxdict = 100


def jsonable(value: Any) -> Any:
    """`value` as JSON data, with field names and labels wherever it has them: a model misreads bare rows."""
    try:
        return _data(value, depth=0, objects=0)
    except Exception:  # a cycle, or an object's own methods
        return _abridged(value)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(jsonable(value), ensure_ascii=False)


def visible(json_text: str) -> str:
    """With an escape for each character that cannot be seen, other than a new line."""
    pieces = []
    for character in json_text:
        if character.isprintable() or character == "\n":
            pieces.append(character)
        else:
            pieces.append(json.dumps(character)[1:-1])
    return "".join(pieces)


def _data(value: Any, depth: int, objects: int) -> Any:
    """`depth` counts the containers around the value, and `objects` those that were read by their attributes."""
    if _is_json_already(value):
        return value
    if depth > _DEEPEST:
        raise RecursionError
    value = _unpacked(value)
    if objects < _DEEPEST_ATTRIBUTES and (attributes := _attributes(value)):
        value = attributes
        objects += 1
    if isinstance(value, Mapping):
        return {_key(key): _data(member, depth + 1, objects) for key, member in value.items()}
    if isinstance(value, list | tuple | deque | Set | ValuesView):
        return [_data(item, depth + 1, objects) for item in value]
    return _serialised(value)


def _is_json_already(value: Any) -> bool:
    """A quick test for the commonest values, of which a table may have millions."""
    kind = type(value)
    if kind is str:
        return bool(value.isascii())  # other text may hold half of a surrogate pair
    if kind is int:
        return bool(value.bit_length() <= _PLAIN_INTEGER_BITS)
    if kind is float:
        return math.isfinite(value)
    return value is None or kind is bool


def _unpacked(value: Any) -> Any:
    """What a record, a table or another container holds, as a dict or a list. Anything else is left as it is."""
    if type(value) in (dict, list, tuple, str):
        return value
    if has_method(value, "_asdict"):
        return value._asdict()
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    contents = unpack_table(value)
    if contents is not value:
        return contents
    if has_method(value, "keys") and has_method(value, "__getitem__"):
        return dict(value)
    if _leaves_out_items(value):
        return list(value)
    return value


def _leaves_out_items(value: Any) -> bool:
    """Whether it is a collection whose text shows only some of its items, or none."""
    if isinstance(value, str | bytes | bytearray | UserString | type):
        return False
    if not isinstance(value, Sized) or not isinstance(value, Iterable):
        return False
    if _has_no_text(value):
        return True
    text = str(value)
    return "..." in text or "…" in text


def _has_no_text(value: object) -> bool:
    """Whether `str` would give only its class and its address."""
    kind = type(value)
    return kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__


def _attributes(value: Any) -> dict[str, Any]:
    """The public attributes of an object that has no better way to show itself."""
    if not _has_no_text(value) and not isinstance(value, SimpleNamespace):
        return {}
    names = list(getattr(value, "__dict__", ()))
    for kind in type(value).__mro__:
        names.extend(vars(kind).get("__slots__", ()))
    return {name: getattr(value, name) for name in names if not name.startswith("_") and hasattr(value, name)}


def _key(key: Any) -> str:
    data = jsonable(key)
    if isinstance(data, list):
        return ",".join(map(as_text, data))
    return as_text(data)


def _serialised(value: Any) -> Any:
    """Pydantic writes its own models, and dates, decimals, paths, enums and the like."""
    from pydantic_core import to_json

    try:
        return json.loads(to_json(value, fallback=_unpacked_or_text, inf_nan_mode="strings"))
    except Exception:  # bytes that are not text, a huge integer, or an object's own methods
        return _abridged(value)


def _unpacked_or_text(value: Any) -> Any:
    contents = _unpacked(value)
    if contents is value:
        return str(value)
    return contents


def _abridged(value: Any) -> str:
    try:
        return _REPR.repr(value)
    except ValueError:  # Python will not write out a huge integer
        return "[too large to show]"
