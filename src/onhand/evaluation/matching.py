"""Compare the calls that were made with the calls that were expected."""

import re
from collections.abc import Sequence
from typing import Any

from onhand.evaluation.cases import Accepted, Expected
from onhand.evaluation.patterns import is_pattern, matches
from onhand.messages import ToolCall

LEFT_OUT = ""
"""Among an argument's accepted values, this lets it be left out."""


def pairing(calls: Sequence[ToolCall], expected: Sequence[Expected], loose: bool) -> dict[int, int]:
    """For as many expected calls as can be, maps its index to the index of a call of its own that meets it."""
    taken: dict[int, int] = {}

    def place(call_index: int, tried: set[int]) -> bool:
        call = calls[call_index]
        for wanted_index, wanted in enumerate(expected):
            if wanted_index in tried or call.name not in wanted:
                continue
            if not _meets(call.arguments, wanted[call.name], loose):
                continue
            tried.add(wanted_index)
            # An earlier call gives up its place if it has another.
            if wanted_index not in taken or place(taken[wanted_index], tried):
                taken[wanted_index] = call_index
                return True
        return False

    for call_index in range(len(calls)):
        place(call_index, set())
    return taken


def unpaired(
    calls: Sequence[ToolCall], expected: Sequence[Expected], loose: bool
) -> tuple[list[ToolCall], list[Expected]]:
    """The calls that meet no expected call, and the expected calls that no call meets."""
    pairs = pairing(calls, expected, loose)
    extra = [call for index, call in enumerate(calls) if index not in pairs.values()]
    unmet = [wanted for index, wanted in enumerate(expected) if index not in pairs]
    return extra, unmet


def has_values(arguments: dict[str, Any], accepted: Accepted, loose: bool) -> bool:
    """Whether each listed argument has an accepted value. Other arguments do not count."""
    for name, options in accepted.items():
        if name not in arguments:
            options = [option for option in options if not is_pattern(option)]
        value = arguments.get(name, LEFT_OUT)
        if not any(_same(value, option, loose) for option in options):
            return False
    return True


def _meets(arguments: Any, accepted: Accepted, loose: bool) -> bool:
    if not isinstance(arguments, dict):
        return False
    return arguments.keys() <= accepted.keys() and has_values(arguments, accepted, loose)


def _same(value: Any, wanted: Any, loose: bool) -> bool:
    if is_pattern(wanted):
        return matches(value, wanted)
    if isinstance(wanted, dict):
        literally = {key: [field] for key, field in wanted.items()}
        lists_options = all(isinstance(field, list) for field in wanted.values())
        return _meets(value, literally, loose) or (lists_options and _meets(value, wanted, loose))
    if isinstance(wanted, list):
        if not isinstance(value, list) or len(value) != len(wanted):
            return False
        return all(_same(item, wanted_item, loose) for item, wanted_item in zip(value, wanted, strict=True))
    if loose and isinstance(wanted, str) and isinstance(value, str):
        return _plain(value) == _plain(wanted)
    return bool(value == wanted) and isinstance(value, bool) == isinstance(wanted, bool)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./_*^-]", "", text).lower().replace("'", '"')
