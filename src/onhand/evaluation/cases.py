"""Read a file of cases: one JSON object, or JSON Lines."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from onhand.errors import OnhandError
from onhand.inputs import first_problem, json_problem, read_text

_NOT_SPACE = re.compile(r"\S")
_SHARED = ("tools", "system", "loose")

_Listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Expected = Annotated[dict[str, dict[str, Annotated[list[Any], _Listed]]], Field(min_length=1, max_length=1)]
"""A tool's name, and the accepted values of each argument. An empty string among them means it may be left out."""


class Round(BaseModel):
    model_config = ConfigDict(extra="forbid")

    calls: list[Expected] = []
    results: list[Any] = []


class Case(Round):
    id: str | int | None = None
    why: str = ""
    user: str
    history: list[dict[str, Any]] = []
    system: str | None = None
    tools: list[dict[str, Any]] | None = None
    rounds: list[Round] = []
    """For a chain, in place of `calls` and `results`."""
    answer_contains: Annotated[list[str], _Listed] = []
    loose: bool = False
    """Whether strings match regardless of case, spaces and the signs , . / - _ * ^"""

    @property
    def chain(self) -> list[Round]:
        return self.rounds or [self]


def read_cases(path: Path) -> list[Case]:
    cases: list[Case] = []
    shared: dict[str, Any] = {}
    for value in _values(read_text(path), path):
        for entry in value if isinstance(value, list) else [value]:
            is_heading = isinstance(entry, dict) and "user" not in entry and entry.keys() & {"cases", *_SHARED}
            if is_heading:
                shared = {key: entry[key] for key in _SHARED if key in entry}
            listed = entry.get("cases", []) if is_heading else [entry]
            for fields in listed if isinstance(listed, list) else [listed]:
                cases.append(_case(fields, shared, f"{path}, case {len(cases) + 1}"))
    if not cases:
        raise OnhandError(f"{path} holds no cases.")
    return cases


def _values(text: str, path: Path) -> list[Any]:
    values: list[Any] = []
    at, decoder = 0, json.JSONDecoder()
    while start := _NOT_SPACE.search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise OnhandError(f"{path} is not valid JSON or JSON Lines: {json_problem(error)}") from error
        values.append(value)
    return values


def _case(fields: Any, shared: dict[str, Any], place: str) -> Case:
    if not isinstance(fields, dict):
        raise OnhandError(f"{place} is not an object.")
    try:
        case = Case.model_validate(shared | fields)
    except ValidationError as error:
        raise OnhandError(f"{place}: {first_problem(error)}") from error
    if ("calls" in fields) == ("rounds" in fields):
        raise OnhandError(f'{place} needs either "calls" (an empty list if none is wanted) or "rounds".')
    continued = case.chain if case.answer_contains else case.chain[:-1]
    if any(len(it.results) != len(it.calls) for it in continued):
        raise OnhandError(
            f'{place} goes on after a round, so it needs one of "results" for each of that round\'s calls.'
        )
    return case
