"""Check schemas, and arguments against them."""

import json
import re
from functools import lru_cache
from itertools import islice
from typing import Any

import jsonschema_rs

from onhand.errors import ToolDefinitionError
from onhand.formats.patterns import FORMATS
from onhand.formats.shapes import standardised
from onhand.messages import Schema, ToolDefinition

_NAME = re.compile(r"\w[\w./:-]{0,127}")
_LARGEST_SCHEMA = 1_000_000
_DEEPEST_SCHEMA = 100
_OWN_FORMATS = {it: re.compile(FORMATS[it]).fullmatch for it in ("iso-time", "iso-date-time")}


def check_definition(definition: ToolDefinition) -> None:
    name = definition.name
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ToolDefinitionError(
            f"{name!r} cannot be a tool's name. Use up to 128 letters, digits and the signs _ - . / :"
        )
    try:
        schema = definition.schema
    except AttributeError:
        raise ToolDefinitionError(
            f"The parameters of {name} must be a JSON Schema or a list of ToolParameter."
        ) from None
    check_schema(schema, name)
    if "object" not in schema.get("type", "object"):
        raise ToolDefinitionError(f"The schema of {name} must be of type object, not {schema['type']}.")


def check_schema(schema: Schema, name: str) -> None:
    try:
        _validator(json.dumps(schema, allow_nan=False))
    except jsonschema_rs.ValidationError as error:
        raise ToolDefinitionError(f"The schema of {name} is invalid{_at(error)}: {_brief(error)}") from None
    except (TypeError, ValueError, AttributeError, RecursionError, jsonschema_rs.ReferencingError) as error:
        raise ToolDefinitionError(f"The schema of {name} is invalid: {error}") from None


def problems(definition: ToolDefinition, arguments: Any) -> str:
    """What is wrong with the arguments, in words for the model, or nothing."""
    if not isinstance(arguments, dict):
        return "They must be a JSON object."
    return violations(definition.schema, arguments)


def violations(schema: Schema, value: Any) -> str:
    try:
        errors = islice(_validator(json.dumps(schema)).iter_errors(value), 5)
        return "; ".join(f"{_brief(error)}{_at(error)}" for error in errors)
    except ValueError as error:
        return f"They are not JSON: {error}"


def _at(error: jsonschema_rs.ValidationError) -> str:
    return f" at {'.'.join(map(str, error.instance_path))}" if error.instance_path else ""


def _brief(error: jsonschema_rs.ValidationError) -> str:
    message = error.message
    return message if len(message) <= 400 else f"{message[:150]}…{message[-250:]}"


def _depth(value: Any, room: int) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if inner is None or not room else 1 + max((_depth(it, room - 1) for it in inner), default=0)


@lru_cache(1024)
def _validator(source: str) -> jsonschema_rs.Validator:
    if len(source) > _LARGEST_SCHEMA:
        raise ValueError(f"it is larger than {_LARGEST_SCHEMA:,} characters")
    schema = json.loads(source, object_hook=standardised)
    if _depth(schema, _DEEPEST_SCHEMA + 1) > _DEEPEST_SCHEMA:
        raise ValueError(f"it is nested more than {_DEEPEST_SCHEMA} deep")
    formats = {name: (lambda text, match=match: bool(match(text))) for name, match in _OWN_FORMATS.items()}

    def build(draft: str | None) -> jsonschema_rs.Validator:
        declared = schema | ({"$schema": f"http://json-schema.org/{draft}/schema#"} if draft else {})
        return jsonschema_rs.validator_for(declared, formats=formats, validate_formats=True, offline=True)

    try:
        validator = build(None)
    except jsonschema_rs.ValidationError as error:
        # Frameworks write older drafts' tuples and bounds without saying which draft they mean.
        for draft in () if "$schema" in schema else ("draft-07", "draft-04"):
            try:
                validator = build(draft)
                break
            except jsonschema_rs.ValidationError:
                continue
        else:
            raise error from None
    return validator
