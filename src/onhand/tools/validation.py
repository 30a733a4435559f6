"""Check schemas, and arguments against them."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import jsonschema_rs

from onhand.errors import ToolDefinitionError
from onhand.formats.patterns import FORMATS
from onhand.formats.shapes import standardised
from onhand.messages import Schema, ToolDefinition
from onhand.tools.schemas.cost import LARGEST_PATTERNS, bounded_source, check_expansion, size_of_patterns
from onhand.tools.schemas.graph import Graph
from onhand.tools.schemas.validator import MOST_SECONDS, build_validator, judge_in_subprocess
from onhand.tools.schemas.workload import is_light_work

_NAME = re.compile(r"\w[\w./:-]{0,127}")
_MOST_FAULTS = 5
_LARGEST_KEPT_PATTERNS = 10_000  # about 1.5 MB, once compiled
_OWN_FORMATS = {name: FORMATS[name] for name in ("iso-time", "iso-date-time")}
_OLDER_DRAFTS = ("http://json-schema.org/draft-07/schema#", "http://json-schema.org/draft-04/schema#")


@dataclass(frozen=True)
class _Admitted:
    """A schema that is valid and within the limits."""

    schema: Schema
    graph: Graph
    validator: jsonschema_rs.Validator | None
    """None if its patterns take too much memory to keep."""


def check_definition(definition: ToolDefinition) -> None:
    name = definition.name
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ToolDefinitionError(
            f"{name!r} cannot be a tool's name. Use up to 128 letters, digits and the signs _ - . / :"
        )
    try:
        schema = definition.schema
    except (AttributeError, TypeError):
        raise ToolDefinitionError(
            f"The parameters of {name} must be a JSON Schema or a list of ToolParameter."
        ) from None
    check_schema(schema, name)
    if "object" not in schema.get("type", "object"):
        raise ToolDefinitionError(f"The schema of {name} must be of type object, not {schema['type']}.")


def check_schema(schema: Schema, name: str) -> None:
    try:
        _admitted(bounded_source(schema))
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
        admitted = _admitted(json.dumps(schema))
        if not is_light_work(admitted.graph, value):
            return _verdict_alone(admitted.schema, value)
        validator = admitted.validator or build_validator(admitted.schema, _OWN_FORMATS)
        errors = islice(validator.iter_errors(value), _MOST_FAULTS)
        return "; ".join(f"{_brief(error)}{_at(error)}" for error in errors)
    except (TypeError, ValueError, RecursionError) as error:
        return f"They are not JSON: {error}"


def _verdict_alone(schema: Schema, value: Any) -> str:
    """To say only whether a value is valid, the validator can nearly always skip most of the paths."""
    is_valid = judge_in_subprocess(schema, _OWN_FORMATS, value)
    if is_valid is None:
        return f"The value could not be validated within the limit of {MOST_SECONDS} seconds."
    if not is_valid:
        return "The schema is not met, and the value is too large or too deeply nested to say where."
    return ""


def _at(error: jsonschema_rs.ValidationError) -> str:
    return f" at {'.'.join(map(str, error.instance_path))}" if error.instance_path else ""


def _brief(error: jsonschema_rs.ValidationError) -> str:
    message = error.message
    return message if len(message) <= 400 else f"{message[:150]}…{message[-250:]}"


@lru_cache(1024)
def _admitted(source: str) -> _Admitted:
    schema = json.loads(source, object_hook=standardised)
    pattern_size = size_of_patterns(schema)
    if pattern_size > LARGEST_PATTERNS:
        raise ValueError(f"with their repeats written out, its patterns are over the limit of {LARGEST_PATTERNS:,}")
    schema = _with_draft(schema)
    graph = Graph(schema)
    check_expansion(graph)
    validator = build_validator(schema, _OWN_FORMATS)
    if pattern_size > _LARGEST_KEPT_PATTERNS:
        return _Admitted(schema, graph, None)
    return _Admitted(schema, graph, validator)


def _with_draft(schema: Schema) -> Schema:
    """Frameworks write older drafts' tuples and bounds without saying which draft they mean."""
    if "$schema" not in schema and not jsonschema_rs.meta.is_valid(schema):
        for draft in _OLDER_DRAFTS:
            declared = schema | {"$schema": draft}
            if jsonschema_rs.meta.is_valid(declared):
                return declared
    jsonschema_rs.meta.validate(schema)
    return schema
