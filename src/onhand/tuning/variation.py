"""Stretch a few lessons into many, with other values and dates, so that the model learns to copy and not to recall."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from random import Random
from typing import Any

from onhand.guards.context.parameters import parameters_of
from onhand.messages import ToolCall
from onhand.models.prompting import map_strings
from onhand.reading import read_times
from onhand.tools.validation import problems
from onhand.tuning.lessons import Lesson

_ISO_DATE = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_MOST_WEEKS = 52
_SWAPPED_SHARE = 0.75

Value = str | int | float


class Variations:
    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self._values: dict[tuple[str, bool], list[Value]] = defaultdict(list)
        """What users typed for a parameter of each name, its texts apart from its numbers."""
        for lesson in lessons:
            for parameter, value in _copied_values(lesson):
                self._values[parameter, isinstance(value, str)].append(value)

    def of(self, lesson: Lesson, chance: Random) -> Lesson:
        for parameter, value in dict.fromkeys(_copied_values(lesson)):
            other = chance.choice(self._values[parameter, isinstance(value, str)] or [value])
            if chance.random() < _SWAPPED_SHARE and _may_swap(lesson, value, other):
                swapped = _with_value(lesson, value, other)
                lesson = swapped if _is_valid(swapped) else lesson
        return moved(lesson, timedelta(weeks=chance.randint(-_MOST_WEEKS, _MOST_WEEKS)))


def moved(lesson: Lesson, shift: timedelta) -> Lesson:
    """The lesson on another day, if every date in it moves along. "Tomorrow" does, and "4 May" does not."""

    def move(found: re.Match[str]) -> str:
        with suppress(ValueError):
            return str(date.fromisoformat(found[0]) + shift)
        return found[0]

    with suppress(OverflowError):
        later = _with_texts(replace(lesson, now=lesson.now + shift), lambda text: _ISO_DATE.sub(move, text))
        spoken = _dates_spoken(lesson)
        called = {day for call in _calls(lesson) for day in _ISO_DATE.findall(str(call.arguments))}
        is_derived = called <= set(map(str, [*spoken, lesson.now.date()]))
        if is_derived and _dates_spoken(later) == [day + shift for day in spoken]:
            return later
    return lesson


def _dates_spoken(lesson: Lesson) -> list[date]:
    days: list[date] = []
    for message in lesson.messages:
        for mention in read_times(message.content, lesson.now):
            days += [*mention.dates, *mention.past_dates, *filter(None, [mention.last_date])]
    return days


def _calls(lesson: Lesson) -> list[ToolCall]:
    return [call for message in lesson.messages for call in message.tool_calls]


def _pattern(value: Value) -> re.Pattern[str]:
    """Finds a value as a whole, and not as a part of a word, a decimal, a date or a time."""
    return re.compile(rf"(?<!\w)(?<!\w[-:.,/]){re.escape(str(value))}(?!\w)(?![-:.,/]\w)", re.IGNORECASE)


def _text_of(lesson: Lesson, *roles: str) -> str:
    return "\n".join(message.content for message in lesson.messages if message.role in roles)


def _copied_values(lesson: Lesson) -> Iterator[tuple[str, Value]]:
    """The arguments that the user typed just once and word for word, other than dates and times."""
    typed = _text_of(lesson, "user")
    times = " ".join(typed[mention.start : mention.end] for mention in read_times(typed, lesson.now))
    for call in _calls(lesson):
        for parameter, value in call.arguments.items():
            if type(value) not in (str, int, float) or value == "":
                continue
            if len(_pattern(value).findall(typed)) == 1 and not _pattern(value).search(times):
                yield parameter, value


def _may_swap(lesson: Lesson, value: Value, other: Value) -> bool:
    """Not if that would confuse two values, or if another argument may have been worked out from this one."""
    given = _text_of(lesson, "user", "tool")
    if _pattern(other).search(given) or _pattern(value).search(_text_of(lesson, "system")):
        return False
    tools = {tool.name: tool for tool in lesson.tools}
    uses = set()
    for call in _calls(lesson):
        parameters = parameters_of(tools[call.name]) if call.name in tools else {}
        for name, argument in call.arguments.items():
            is_choice = isinstance(argument, bool) or (name in parameters and parameters[name].has_choices)
            is_alike = isinstance(argument, str) == isinstance(value, str) or isinstance(argument, list | dict)
            if argument == value:
                uses.add(name)
            elif is_alike and not (is_choice or _ISO_DATE.match(str(argument)) or _pattern(argument).search(given)):
                return False
    return len(uses) == 1


def _with_value(lesson: Lesson, value: Value, other: Value) -> Lesson:
    def swap(found: re.Match[str]) -> str:
        is_lower_case = found[0] != str(value) and found[0].islower()
        return str(other).lower() if is_lower_case else str(other)

    def swap_number(argument: Any) -> Any:
        return other if argument == value and not isinstance(argument, bool) else argument

    return _with_texts(lesson, lambda text: _pattern(value).sub(swap, text), swap_number)


def _with_texts(
    lesson: Lesson, change: Callable[[str], str], change_number: Callable[[Any], Any] = lambda number: number
) -> Lesson:
    messages = []
    for message in lesson.messages:
        calls = []
        for call in message.tool_calls:
            arguments = {name: change_number(map_strings(value, change)) for name, value in call.arguments.items()}
            calls.append(replace(call, arguments=arguments))
        messages.append(replace(message, content=change(message.content), tool_calls=tuple(calls)))
    return replace(lesson, messages=tuple(messages))


def _is_valid(lesson: Lesson) -> bool:
    tools = {tool.name: tool for tool in lesson.tools}
    return not any(problems(tools[call.name], call.arguments) for call in _calls(lesson) if call.name in tools)
