"""Read a file of cases: one JSON object, or JSON Lines."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from onhand.errors import OnhandError
from onhand.evaluation.patterns import check_answer_part, check_patterns, is_pattern
from onhand.inputs import first_problem, json_problem, read_text
from onhand.messages import ToolDefinition

_NOT_SPACE = re.compile(r"\S")
_SHARED = ("tools", "system", "loose", "now", "returns")


def _read_moment(value: Any) -> datetime | None:
    """Pydantic alone would take a number such as 20270104 for seconds since 1970."""
    if value is None or isinstance(value, datetime):
        return value
    try:
        return datetime.fromisoformat(value)
    except (TypeError, ValueError) as error:
        raise ValueError('give an ISO date or date-time, such as "2027-01-04" or "2027-01-04T09:30"') from error


def _refuse_pattern(arguments: Any) -> Any:
    if is_pattern(arguments):
        raise ValueError("a pattern stands for one value, so put it under an argument's name")
    return arguments


_Listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
_Options = Annotated[list[Any], _Listed, AfterValidator(check_patterns)]
_AnswerParts = Annotated[list[Annotated[Any, AfterValidator(check_answer_part)]], _Listed]

Accepted = Annotated[dict[str, _Options], BeforeValidator(_refuse_pattern)]
"""The accepted values or patterns of each argument. An empty string among them means it may be left out."""
Expected = Annotated[dict[str, Accepted], Field(min_length=1, max_length=1)]
"""A tool's name, and its accepted arguments."""


class Canned(BaseModel):
    """What a tool gives when its arguments have these values. With no `when`, it is the tool's default."""

    model_config = ConfigDict(extra="forbid")

    when: Accepted = {}
    result: Any = None
    error: str | None = None

    @model_validator(mode="after")
    def _has_one_outcome(self) -> Self:
        if ("result" in self.model_fields_set) == (self.error is not None):
            raise ValueError('give either "result" or "error"')
        return self


def _check_default_is_last(entries: list[Canned]) -> list[Canned]:
    if not all(canned.when for canned in entries[:-1]):
        raise ValueError('an entry with no "when" fits every call, so it must be the last')
    return entries


def _check_function(tool: dict[str, Any]) -> dict[str, Any]:
    function = tool.get("function", tool)
    if not isinstance(function, dict) or not isinstance(function.get("name", ""), str):
        raise ValueError('"function" must be an object whose "name" is a text')
    return tool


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
    tools: list[Annotated[dict[str, Any], AfterValidator(_check_function)]] | None = None
    now: Annotated[datetime | None, BeforeValidator(_read_moment)] = None
    rounds: list[Round] = []
    """For a chain, in place of `calls` and `results`."""
    returns: dict[str, Annotated[list[Canned], _Listed, AfterValidator(_check_default_is_last)]] | None = None
    """Each tool's canned results, of which the first that fits a call is used."""
    answer: str = ""
    """One right answer, which `onhand tune` teaches. It is not scored."""
    answer_contains: _AnswerParts = []
    answer_lacks: _AnswerParts = []
    loose: bool = False
    """Whether strings match regardless of case, spaces and the signs , . / - _ * ^"""

    @property
    def chain(self) -> list[Round]:
        return self.rounds or [self]

    @property
    def takes_any_route(self) -> bool:
        """Whether the turn is judged as a whole, and not round by round."""
        return self.returns is not None

    @property
    def checks_answer(self) -> bool:
        return bool(self.answer_contains or self.answer_lacks)

    def offered(self, registered: Sequence[ToolDefinition]) -> dict[str, ToolDefinition]:
        """The case's own tools by name, or the registered ones if it lists none."""
        definitions = registered
        if self.tools is not None:
            definitions = [ToolDefinition.from_dict(tool) for tool in self.tools]
        return {definition.name: definition for definition in definitions}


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


def check_tools(cases: Sequence[Case], registered: Sequence[ToolDefinition], path: Path) -> None:
    """Refuse a case with no tools, and canned results for a tool that is not there, which a typo would lose."""
    offered: set[str] = set()
    canned: set[str] = set()
    for case in cases:
        if case.tools is None and not registered:
            raise OnhandError(f'{path} has a case with no "tools". Add them, or give --tools FILE.py.')
        if case.returns:
            offered.update(case.offered(registered))
            canned.update(case.returns)
    if unknown := canned - offered:
        raise OnhandError(f'{path} has "returns" for {min(unknown)!r}, but offers no tool of that name.')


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
        case = Case.model_validate(_with_shared(fields, shared))
    except ValidationError as error:
        problem = first_problem(error).replace("Value error, ", "", 1)
        raise OnhandError(f"{place}: {problem}") from error
    if ("calls" in fields) == ("rounds" in fields):
        raise OnhandError(f'{place} needs either "calls" (an empty list if none is wanted) or "rounds".')
    if not case.takes_any_route:
        _check_results(case, place)
    elif _has_fixed_route(fields):
        raise OnhandError(f'{place} has "returns", which takes the place of "results" and "rounds". Keep one kind.')
    return case


def _with_shared(fields: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    merged = shared | fields
    own_returns = fields.get("returns")
    shared_returns = shared.get("returns")
    if _has_fixed_route(fields):
        merged["returns"] = own_returns
    elif isinstance(own_returns, dict) and isinstance(shared_returns, dict):
        merged["returns"] = shared_returns | own_returns
    return merged


def _has_fixed_route(fields: dict[str, Any]) -> bool:
    return "rounds" in fields or "results" in fields


def _check_results(case: Case, place: str) -> None:
    continued = case.chain if case.checks_answer else case.chain[:-1]
    if any(len(round.results) != len(round.calls) for round in continued):
        raise OnhandError(
            f'{place} goes on after a round, so it needs one of "results" for each of that round\'s calls.'
        )
