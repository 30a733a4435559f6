"""Run a chat template as Transformers does. It is code from a download, so it runs in a sandbox."""

import json
import re
from datetime import datetime
from typing import Any, NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from onhand.errors import ModelError


class TemplateRefused(Exception):
    """The template cannot render these messages or tools."""


def _raise_exception(message: str) -> NoReturn:
    raise TemplateRefused(message)


def _to_json(value: Any, indent: int | None = None, separators: Any = None, sort_keys: bool = False, **_: Any) -> str:
    # Never as ASCII, which would spell out the character that guards text from outside.
    return json.dumps(value, ensure_ascii=False, indent=indent, separators=separators, sort_keys=sort_keys)


_environment = ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
)
_environment.filters |= {"tojson": _to_json, "from_json": json.loads}
_environment.globals["raise_exception"] = _raise_exception
_environment.globals["strftime_now"] = lambda pattern: datetime.now().strftime(pattern)


class ChatTemplate:
    def __init__(self, source: str, bos: str = "", eos: str = "") -> None:
        self.source = source
        # `generation` blocks only mark text for training.
        runnable = re.sub(r"({%-?)\s*(end)?generation\s*(-?%})", _as_condition, source)
        try:
            self._template = _environment.from_string(runnable, {"bos_token": bos, "eos_token": eos})
        except jinja2.TemplateError as error:
            raise ModelError(f"The model's chat template is not valid Jinja: {error}") from error

    def render(self, messages: list[dict[str, Any]], **variables: Any) -> str:
        if "tools" in variables:
            variables["xml_tools"] = variables["tools"]  # the name in SmolLM3's first template, which its GGUFs have
        try:
            return self._template.render(messages=messages, add_generation_prompt=True, **variables)
        except Exception as error:
            raise TemplateRefused(str(error)) from error


def _as_condition(tag: re.Match[str]) -> str:
    return f"{tag[1]} {'endif' if tag[2] else 'if true'} {tag[3]}"
