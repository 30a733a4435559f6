"""What kind of value a tool's parameter takes, as far as its schema and its name tell."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from onhand.formats.shapes import shapes
from onhand.guards.effects import words_of_name
from onhand.messages import Schema, ToolCall, ToolDefinition

_ID_WORDS = {"id", "ids", "uuid", "guid", "sku", "ref", "reference"}
_HANDLE_WORDS = {"phone", "telephone", "mobile", "email", "iban", "address"}
_COMPOSED_WORDS = {"summary", "subject", "reason", "description", "title", "query", "timezone", "code", "command"}
_PATH_WORDS = {"path", "file", "filename", "filepath"}
SECONDS_IN = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "nights": 86_400, "weeks": 604_800}
SECONDS_IN |= {"months": 30 * 86_400, "years": 365 * 86_400}
_LONGEST_HANDLE = 300
_HANDLE_FORMATS = {"email", "uri", "url", "uuid"}
_TIME_FORMATS = {"date", "time", "date-time", "iso-time", "iso-date-time"}
_TIME_WORDS = {"date", "datetime", "day", "time", "when", "due", "deadline", "at", "since", "until"}
_TIME_PATTERNS = re.compile("YYYY|HH:MM|ISO[ -]?8601", re.IGNORECASE)
_HANDLE = re.compile(r"\S+@\S+\.\S+|https?://\S+|\+?[\d ().-]*\d{3}[\d ().-]*|[A-Za-z]{1,12}[-_#]?\d+(?:-\w+)*")
CODE = re.compile(r"\b[A-Z]{1,5}-?\d\d[\w-]*")
"""An id as people and programs write one in text, such as A-1002."""
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|\d\d?:\d\d")


@dataclass(frozen=True)
class Parameter:
    name: str
    required: bool
    schema: Schema
    """Its first form that is not null."""

    @cached_property
    def words(self) -> list[str]:
        return words_of_name(self.name)

    @property
    def label(self) -> str:
        return " ".join(self.words) or "value"

    @property
    def last_word(self) -> str:
        return "".join(self.words[-1:])

    @property
    def is_plural(self) -> bool:
        return self.last_word.endswith("s") and not self.last_word.endswith(("ss", "us"))

    @property
    def has_choices(self) -> bool:
        return "enum" in self.schema or "const" in self.schema

    @property
    def takes_time(self) -> bool:
        if self.schema.get("type") != "string" or self.has_choices:
            return False
        is_described = _TIME_PATTERNS.search(str(self.schema.get("description", "")))
        is_named = _TIME_WORDS & set(self.words) and "zone" not in self.words
        return bool(self.schema.get("format") in _TIME_FORMATS or is_named or is_described)

    @property
    def takes_id(self) -> bool:
        """An id is made by a program, so a name can never stand in for it."""
        is_numbered = len(self.words) > 1 and self.words[-1] in ("number", "no") and not _HANDLE_WORDS & set(self.words)
        return self.last_word in _ID_WORDS or is_numbered

    @property
    def takes_path(self) -> bool:
        return self.schema.get("type") == "string" and self.last_word in _PATH_WORDS

    @property
    def is_composed(self) -> bool:
        """Whether the model is expected to compose its text, or to know it."""
        return bool(_COMPOSED_WORDS & set(self.words))

    @property
    def is_code(self) -> bool:
        """Whether its text follows some standard, such as a zone's name or an address, and not the user's spelling."""
        return bool({"timezone", "zone", "tz", "url", "slug", "code", "email", "username"} & set(self.words))

    @property
    def takes_number(self) -> bool:
        return self.schema.get("type") in ("integer", "number")

    @property
    def takes_sum(self) -> bool:
        return self.schema.get("type") == "string" and self.label in ("expression", "expr", "math expression")

    @property
    def unit_seconds(self) -> int:
        """The length of the unit of time that its name gives, as `older_than_days` does, or 0."""
        units = [SECONDS_IN[word] for word in self.words if word in SECONDS_IN]
        return units[0] if units and self.takes_number and "per" not in self.words else 0

    @property
    def is_named_for_a_handle(self) -> bool:
        return self.last_word in ("id", "email", "phone")

    def has_the_form(self, value: Any) -> bool:
        """A name is no id or phone number, and nor is an email address."""
        text = str(value)
        if "email" in self.words and not self.takes_id:
            return "@" in text
        if self.takes_id and ("@" in text or re.search(r"[^\W\d]\s|\s[^\W\d]", text)):
            return False
        return bool(re.search(r"[\d@/_.]", text))

    def identifies(self, value: Any) -> bool:
        """Whether this value points at one thing or person: an id, a phone number, an address."""
        if self.has_choices or isinstance(value, bool) or not isinstance(value, str | int):
            return False
        if self.takes_id or self.takes_path or self.last_word in _HANDLE_WORDS:
            return True
        if self.schema.get("format") in _HANDLE_FORMATS:
            return True
        if not isinstance(value, str) or self.takes_time or self.takes_sum or _MOMENT.match(value):
            return False
        return len(value) <= _LONGEST_HANDLE and bool(value.isdecimal() or _HANDLE.fullmatch(value))


def parameters_of(tool: ToolDefinition) -> dict[str, Parameter]:
    schema = tool.schema
    parameters = {}
    for name, declared in schema.get("properties", {}).items():
        if isinstance(declared, dict):
            forms = [] if isinstance(declared.get("type"), str) else shapes(declared, schema)
            plain = next((form for form in forms if form["type"] != "null"), {})
            parameters[name] = Parameter(name, name in schema.get("required", ()), declared | plain)
    return parameters


def takes_id(tool: ToolDefinition) -> bool:
    return any(parameter.takes_id for parameter in parameters_of(tool).values())


def is_search(tool: ToolDefinition) -> bool:
    return "query" in tool.schema.get("required", ())


def is_calculator(tool: ToolDefinition) -> bool:
    required = [parameter for parameter in parameters_of(tool).values() if parameter.required]
    return len(required) == 1 and required[0].takes_sum


def takes_time(tool: ToolDefinition) -> bool:
    return any(parameter.takes_time for parameter in parameters_of(tool).values())


def needs_time(tool: ToolDefinition) -> bool:
    return any(parameter.required and parameter.takes_time for parameter in parameters_of(tool).values())


def arguments_of(call: ToolCall, tool: ToolDefinition) -> list[tuple[Parameter, Any]]:
    parameters = parameters_of(tool)
    return [(parameters[name], value) for name, value in call.arguments.items() if name in parameters]
