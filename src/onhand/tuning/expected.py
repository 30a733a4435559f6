"""From what a case accepts to one call that meets it."""

import json
from typing import Any

from onhand.evaluation.cases import Accepted
from onhand.evaluation.matching import LEFT_OUT
from onhand.evaluation.patterns import has_pattern
from onhand.guards.context.records import mentions
from onhand.messages import ToolCall, ToolDefinition, new_call_id
from onhand.tools.validation import problems


def call_for(tool: ToolDefinition, accepted: Accepted, request: str) -> ToolCall | None:
    """With the first accepted value of each argument. None if some argument has only patterns.

    Raises `ValueError` if the call breaks the tool's schema.
    """
    arguments = _first_values(accepted, request)
    if has_pattern(arguments):
        return None
    # An object among the values may be meant as it stands, or may list the accepted values of its fields.
    for reading in (arguments, _with_nested_choices(arguments, request)):
        if not problems(tool, reading):
            return ToolCall(new_call_id(), tool.name, reading)
    shown = json.dumps(arguments, ensure_ascii=False)
    raise ValueError(f"the arguments {shown} do not fit {tool.name}: {problems(tool, arguments)}")


def _first_values(accepted: Accepted, request: str) -> dict[str, Any]:
    arguments = {}
    for name, options in accepted.items():
        values = sorted((option for option in options if option != LEFT_OUT), key=has_pattern)
        if not values:
            continue
        is_optional = LEFT_OUT in options
        if not is_optional or mentions(request, values[0]):
            arguments[name] = values[0]
    return arguments


def _with_nested_choices(value: Any, request: str, is_nested: bool = False) -> Any:
    if isinstance(value, list):
        return [_with_nested_choices(member, request, True) for member in value]
    if not isinstance(value, dict):
        return value
    if is_nested and all(isinstance(field, list) for field in value.values()):
        value = _first_values(value, request)
    return {name: _with_nested_choices(field, request, True) for name, field in value.items()}
