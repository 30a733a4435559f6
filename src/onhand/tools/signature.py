"""Read a function's parameters: a schema for the model, and real Python values for the function."""

import functools
import inspect
import json
import re
import types
import typing
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import docstring_parser
import pydantic
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from onhand.errors import ToolDefinitionError, ToolError
from onhand.inputs import problems_in
from onhand.messages import Message, Schema
from onhand.tools.hints import FROM_CONTEXT, FROM_CONVERSATION

_Parameter = inspect.Parameter


class SchemaWriter(GenerateJsonSchema):
    """Writes no more than a model needs, since each token of a schema is in every prompt."""

    varies = False
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: Any, parent_key: str | None = None) -> Any:
        return value

    # `date-time` and `time` demand an offset, which would make the model invent one.
    def datetime_schema(self, schema: Any) -> Any:
        return {
            "type": "string",
            "format": "date-time" if schema.get("tz_constraint") == "aware" else "iso-date-time",
        }

    def time_schema(self, schema: Any) -> Any:
        return {"type": "string", "format": "iso-time"}

    def decimal_schema(self, schema: Any) -> Any:
        return super().decimal_schema(schema)["anyOf"][0]


class Signature:
    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function = function
        inner = function
        while isinstance(inner, functools.partial):
            inner = inner.func
        docstring = docstring_parser.parse(inspect.getdoc(inner) or "")
        self.description = (docstring.description or "").strip()
        try:
            self._signature = inspect.signature(function)
            hints = typing.get_type_hints(_annotated_part(inner), include_extras=True)
        except (NameError, TypeError, ValueError) as error:
            raise ToolDefinitionError(
                f"Cannot read the type hints of {name}: {error}. Define the types that they name at module level."
            ) from error

        described = {it.arg_name: it.description for it in docstring.params if it.description}
        bound = function.keywords if isinstance(function, functools.partial) else {}
        self._supplied: dict[str, object] = {}
        self._open = False
        fields: dict[str, Any] = {}
        for parameter in self._signature.parameters.values():
            hint = hints.get(parameter.name, Any)
            if source := _supplier(hint):
                self._supplied[parameter.name] = source
            elif parameter.kind is _Parameter.VAR_KEYWORD:
                self._open = True
            elif parameter.kind is not _Parameter.VAR_POSITIONAL and parameter.name not in bound:
                # Under an alias, since a parameter may be called `schema` or `_id`, and a field may not.
                field = pydantic.Field(alias=parameter.name)
                default = ... if parameter.default is _Parameter.empty else parameter.default
                fields[f"p_{parameter.name}"] = (Annotated[hint, field], default)
        self._described = described
        self._hidden = {*self._supplied, *bound}
        try:
            config = pydantic.ConfigDict(extra="allow" if self._open else "forbid")
            self._model = pydantic.create_model("Arguments", __config__=config, **fields)
            self._schema, self.varies = self._write_schema()
        except (pydantic.PydanticUserError, TypeError) as error:
            raise ToolDefinitionError(
                f"{name} has a parameter that a model cannot write as JSON; if it is your own state, annotate it "
                f"`Context`. {str(error).split('. ')[0].splitlines()[0]}."
            ) from error

    @property
    def schema(self) -> Schema:
        return self._write_schema()[0] if self.varies else self._schema

    def _write_schema(self) -> tuple[Schema, bool]:
        writer = SchemaWriter()
        full = writer.generate(self._model.__pydantic_core_schema__)
        definitions, recursive = full.get("$defs", {}), dict[str, Any]()

        def tidy(schema: Any, within: tuple[str, ...]) -> Any:
            """Write definitions in place, where a small model will see them, unless they refer to themselves."""
            if not isinstance(schema, dict):
                return [tidy(it, within) for it in schema] if isinstance(schema, list) else schema
            name = schema.get("$ref", "").rpartition("/")[2]
            if name in within:
                if name not in recursive:
                    recursive[name] = {}
                    recursive[name] = tidy(definitions[name], (name,))
            elif name:
                return tidy(definitions[name] | {k: v for k, v in schema.items() if k != "$ref"}, (*within, name))
            tidied = {}
            for keyword, value in schema.items():
                if keyword in ("properties", "patternProperties"):
                    tidied[keyword] = {key: tidy(it, within) for key, it in value.items()}
                elif keyword in ("default", "enum", "const", "examples"):
                    tidied[keyword] = value
                elif keyword not in ("title", "discriminator"):
                    tidied[keyword] = tidy(value, within)
            if tidied.get("default", ...) is None:
                del tidied["default"]
            # The order in which people write schemas, and so the one that models were trained on.
            return {it: tidied[it] for it in ("type", "description") if it in tidied} | tidied

        properties = {}
        for key, schema in full["properties"].items():
            description = {"description": re.sub(r"\s+", " ", self._described[key])} if key in self._described else {}
            properties[key] = tidy(description | schema, ())
        schema = {"type": "object", "properties": properties, "required": full.get("required", [])}
        schema |= {"additionalProperties": True} if self._open else {}
        return schema | ({"$defs": recursive} if recursive else {}), writer.varies

    def bind(self, arguments: dict[str, Any], context: Any, conversation: Sequence[Message]) -> Callable[[], Any]:
        """The function with its arguments, ready to run."""
        try:
            model = self._model.model_validate_json(json.dumps(arguments))
        except pydantic.ValidationError as error:
            raise ToolError(f"Invalid arguments. {'; '.join(problems_in(error, 5))}") from error
        values = dict(model.model_extra or {})
        if hidden := self._hidden & values.keys():
            raise ToolError(f"Invalid arguments. {min(hidden)} is not a parameter.")
        positional = []
        for name, parameter in self._signature.parameters.items():
            has_default = parameter.default is not _Parameter.empty and not isinstance(parameter.default, FieldInfo)
            if self._supplied.get(name) is FROM_CONVERSATION:
                values[name] = conversation
            elif name in self._supplied:
                values[name] = parameter.default if context is None and has_default else context
            elif f"p_{name}" in self._model.model_fields:
                # The function's own default, where pydantic would give a copy of it.
                values[name] = (
                    parameter.default if has_default and name not in arguments else getattr(model, f"p_{name}")
                )
            if parameter.kind is _Parameter.POSITIONAL_ONLY:
                positional.append(values.pop(name))
        return functools.partial(self._function, *positional, **values)


def _annotated_part(function: Callable[..., Any]) -> Any:
    """Something with the hints of the parameters alone: the return type need not be importable."""
    inner = inspect.unwrap(function)
    if not inspect.isroutine(inner):
        inner = inner.__init__ if inspect.isclass(inner) else type(inner).__call__
    hints = {name: hint for name, hint in getattr(inner, "__annotations__", {}).items() if name != "return"}
    return types.SimpleNamespace(__annotations__=hints, __globals__=getattr(inner, "__globals__", {}))


def _supplier(hint: Any) -> object:
    """Where a parameter's value comes from, if not from the model."""
    options = typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, types.UnionType) else (hint,)
    marks = (mark for option in options for mark in getattr(option, "__metadata__", ()))
    return next((mark for mark in marks if mark is FROM_CONTEXT or mark is FROM_CONVERSATION), None)
