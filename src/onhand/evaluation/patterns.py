"""Patterns, which stand for free text in a case: `{"$matches": "a regular expression"}`."""

import re
from collections.abc import Iterator
from typing import Any

_KEY = "$matches"
_FORM = '{"$matches": "a regular expression"}'


def is_pattern(wanted: Any) -> bool:
    """A list under the key is no pattern. As under any key, it lists the accepted values of a real field."""
    return isinstance(wanted, dict) and _KEY in wanted and not isinstance(wanted[_KEY], list)


def matches(value: Any, pattern: dict[str, str]) -> bool:
    return isinstance(value, str) and _compiled(pattern).search(value) is not None


def answer_has(answer: str, part: str | dict[str, str]) -> bool:
    if isinstance(part, str):
        return part.casefold() in answer.casefold()
    return matches(answer, part)


def check_patterns(wanted: Any) -> Any:
    """Raise `ValueError` for a bad pattern at any depth of a JSON value. Returns the value, as a validator must."""
    for pattern in _patterns_in(wanted):
        _compiled(pattern)
    return wanted


def has_pattern(wanted: Any) -> bool:
    return any(_patterns_in(wanted))


def _patterns_in(wanted: Any) -> Iterator[dict[str, Any]]:
    unchecked = [wanted]
    while unchecked:
        value = unchecked.pop()
        if is_pattern(value):
            yield value
        elif isinstance(value, dict):
            unchecked.extend(value.values())
        elif isinstance(value, list):
            unchecked.extend(value)


def check_answer_part(part: Any) -> Any:
    if not isinstance(part, str) and not is_pattern(part):
        raise ValueError(f"give a text in quotes, or {_FORM}")
    return check_patterns(part)


def _compiled(pattern: dict[str, Any]) -> re.Pattern[str]:
    expression = pattern[_KEY]
    if len(pattern) > 1 or not isinstance(expression, str):
        raise ValueError(f"a pattern is written {_FORM}, with no other key")
    if "\b" in expression:
        raise ValueError(r"JSON reads \b as a backspace, so write \\b in a pattern")
    try:
        return re.compile(expression, re.IGNORECASE | re.DOTALL)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"the pattern {expression[:100]!r} is not a regular expression: {error}") from error
