"""Read the slips that are usual in the schemas of MCP servers and API clients.

Only a slip with one plain meaning is repaired. Anything else is left as it is, for `check_definition` to name.
"""

from typing import Any

from onhand.messages import Schema
from onhand.tools.schemas.cost import DEEPEST_SCHEMA
from onhand.tools.schemas.keywords import HOLDING_BY_NAME, HOLDING_ONE_OR_A_LIST

_MAY_BE_NULL = ("const", "default")
_FLAGS = {"true": True, "false": False}
_TYPE_NAMES = {
    "string": ("string", "str"),
    "integer": ("integer", "int"),
    "number": ("number", "float", "double"),
    "boolean": ("boolean", "bool"),
    "array": ("array", "list", "tuple"),
    "object": ("object", "dict"),
    "null": ("null", "none"),
}


def repaired_parameters(schema: Any) -> Any:
    """The schema of a tool's arguments, which are always an object."""
    if schema in (None, {}, []):
        return {"type": "object", "properties": {}, "required": []}
    if not isinstance(schema, dict):
        return schema
    if _is_only_properties(schema):
        schema = {"properties": schema}
    schema = repaired(schema)
    declared = schema.get("type")
    if declared is None:
        return {"type": "object"} | schema
    may_be_an_object = isinstance(declared, list) and "object" in declared
    if may_be_an_object or "properties" in schema:
        return schema | {"type": "object"}
    return schema


def _is_only_properties(schema: Schema) -> bool:
    """Whether it is like `{"city": {"type": "string"}}`, with the object around the properties left out."""
    for key, inner in schema.items():
        if key in HOLDING_BY_NAME or key in HOLDING_ONE_OR_A_LIST:
            return False
        if not isinstance(inner, dict) or "type" not in inner:
            return False
    return True


def repaired(schema: Any, depth: int = 0) -> Any:
    """A copy of any schema, with the slips in it and in its inner schemas repaired."""
    if depth > DEEPEST_SCHEMA:
        return schema
    if isinstance(schema, list):
        return [repaired(inner, depth + 1) for inner in schema]
    if not isinstance(schema, dict):
        return schema

    # Many serialisers write a keyword that was never set as null.
    mended = {keyword: given for keyword, given in schema.items() if given is not None or keyword in _MAY_BE_NULL}
    if "properties" in schema and schema["properties"] in (None, []):
        mended["properties"] = {}
    if "examples" in mended and not isinstance(mended["examples"], list):
        mended["examples"] = [mended["examples"]]
    _repair_type(mended)
    _repair_required(mended)

    for keyword, given in mended.items():
        if keyword in HOLDING_BY_NAME and isinstance(given, dict):
            mended[keyword] = {name: repaired(inner, depth + 1) for name, inner in given.items()}
        elif keyword in ("items", "additionalProperties") and given == []:
            mended[keyword] = {}  # PHP and Lua write an empty object as an empty list
        elif keyword in HOLDING_ONE_OR_A_LIST:
            mended[keyword] = repaired(given, depth + 1)
    return mended


def _repair_type(schema: Schema) -> None:
    declared = schema.get("type")
    if declared in ("", "any", []):
        del schema["type"]
    elif isinstance(declared, str):
        schema["type"] = _type_name(declared)
    elif isinstance(declared, list):
        names = ["null" if name is None else name for name in declared]
        if _are_texts(names):
            schema["type"] = list(dict.fromkeys(map(_type_name, names)))


def _type_name(given: str) -> str:
    for name, spellings in _TYPE_NAMES.items():
        if given.lower() in spellings:
            return name
    return given


def _repair_required(schema: Schema) -> None:
    """`required` belongs on an object, as a list. Draft 3 had it on each property, as a flag."""
    if _flag(schema.get("required")) is not None or schema.get("required") in ("", {}):
        del schema["required"]
    names = schema.get("required", [])
    if isinstance(names, str):
        names = [names]
    if not _are_texts(names):
        return

    properties = schema.get("properties")
    if isinstance(properties, dict):
        flagged = [key for key, inner in properties.items() if isinstance(inner, dict) and _flag(inner.get("required"))]
        names = names + flagged
    if names:
        schema["required"] = list(dict.fromkeys(names))


def _flag(given: Any) -> bool | None:
    if isinstance(given, bool):
        return given
    if isinstance(given, str):
        return _FLAGS.get(given.lower())
    return None


def _are_texts(given: Any) -> bool:
    return isinstance(given, list) and all(isinstance(item, str) for item in given)
