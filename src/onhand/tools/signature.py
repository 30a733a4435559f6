"""Read a function's parameters: a schema for the model, and real Python values for the function."""

import functools
import inspect
import json
import typing
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import pydantic
import typing_extensions
from pydantic.fields import FieldInfo

from onhand.errors import ToolDefinitionError, ToolError
from onhand.inputs import problems_in
from onhand.messages import Message, Schema
from onhand.tools.hints import FROM_CONVERSATION, supplier
from onhand.tools.inspection import bound_keywords, documentation, hint_of, signature_of
from onhand.tools.schema_writer import SchemaWriter, parameters_schema
from onhand.tools.typed_dicts import admit_typed_dicts

_Parameter = inspect.Parameter
_UNPACK = (typing.Unpack, typing_extensions.Unpack)
_KEY_QUALIFIERS = (typing.Required, typing.NotRequired, typing_extensions.ReadOnly)
_MOST_PROBLEMS = 5


class Signature:
    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function = function
        self._bound = bound_keywords(function)
        self._supplied: dict[str, object] = {}
        self._fields: dict[str, Any] = {}
        self._unpacked_keys: list[str] = []  # of `**options: Unpack[SomeTypedDict]`
        self._other_keywords_hint: Any = None  # of any other `**options`
        try:
            self.description, self._descriptions = documentation(function)
            self._signature = signature_of(function)
            for parameter in self._signature.parameters.values():
                self._add_parameter(parameter)
        except (NameError, AttributeError, SyntaxError, TypeError, ValueError) as error:
            raise ToolDefinitionError(
                f"Cannot read the type hints of {name}: {error}. Define the types that they name at module level, "
                "and not under TYPE_CHECKING. If the parameter is your own state, annotate it `Context`."
            ) from error
        try:
            self._model = self._create_model()
            self._schema, self.varies = self._write_schema()
        except (pydantic.PydanticUserError, TypeError) as error:
            raise ToolDefinitionError(
                f"{name} has a parameter that a model cannot write as JSON; if it is your own state, annotate it "
                f"`Context`. {str(error).split('. ')[0].splitlines()[0]}."
            ) from error

    @property
    def schema(self) -> Schema:
        if self.varies:
            return self._write_schema()[0]
        return self._schema

    def _add_parameter(self, parameter: inspect.Parameter) -> None:
        if parameter.name in self._bound:
            return
        hint = hint_of(parameter, self._function)
        if isinstance(hint, typing.ParamSpecArgs | typing.ParamSpecKwargs):
            hint = Any
        if source := supplier(hint):
            self._supplied[parameter.name] = source
        elif parameter.kind is _Parameter.VAR_POSITIONAL:
            self._add_field(parameter.name, _sequence_of(hint), pydantic.Field(default_factory=list))
        elif parameter.kind is _Parameter.VAR_KEYWORD and typing.get_origin(hint) in _UNPACK:
            self._add_keys_of(typing.get_args(hint)[0])
        elif parameter.kind is _Parameter.VAR_KEYWORD:
            admit_typed_dicts(hint)
            self._other_keywords_hint = hint
        elif parameter.default is _Parameter.empty:
            self._add_field(parameter.name, hint, ...)
        else:
            self._add_field(parameter.name, hint, parameter.default)

    def _add_keys_of(self, typed_dict: Any) -> None:
        for key, hint in typing.get_type_hints(typed_dict, include_extras=True).items():
            if key in self._bound:
                continue
            # `__required_keys__` cannot see a qualifier in an annotation that was written as text.
            required = key in typed_dict.__required_keys__
            while (qualifier := typing.get_origin(hint)) in _KEY_QUALIFIERS:
                if qualifier is not typing_extensions.ReadOnly:
                    required = qualifier is typing.Required
                hint = typing.get_args(hint)[0]
            self._add_field(key, hint, ... if required else None)
            self._unpacked_keys.append(key)

    def _add_field(self, name: str, hint: Any, default: Any) -> None:
        admit_typed_dicts(hint)
        self._fields[_field_name(name)] = (Annotated[hint, pydantic.Field(alias=name)], default)

    def _create_model(self) -> type[pydantic.BaseModel]:
        body: dict[str, Any] = {"__module__": __name__, "model_config": pydantic.ConfigDict(extra="forbid")}
        if (hint := self._other_keywords_hint) is not None:
            body["model_config"] = pydantic.ConfigDict(extra="allow")
            body["__annotations__"] = {"__pydantic_extra__": dict[str, hint]}  # type: ignore[valid-type]
        base = type("Keywords", (pydantic.BaseModel,), body)
        return pydantic.create_model("Arguments", __base__=base, **self._fields)

    def _write_schema(self) -> tuple[Schema, bool]:
        """The schema, and whether it may be different next time."""
        writer = SchemaWriter()
        generated = writer.generate(self._model.__pydantic_core_schema__)
        for name, member in generated["properties"].items():
            if name in self._descriptions:
                member.setdefault("description", self._descriptions[name])
        return parameters_schema(generated), writer.varies

    def bind(self, arguments: dict[str, Any], context: Any, conversation: Sequence[Message]) -> Callable[[], Any]:
        """The function with its arguments, ready to run."""
        if hidden := arguments.keys() & {*self._supplied, *self._bound}:
            raise ToolError(f"Invalid arguments. {min(hidden)} is not a parameter.")
        try:
            model = self._model.model_validate_json(json.dumps(arguments))
        except pydantic.ValidationError as error:
            raise ToolError(f"Invalid arguments. {'; '.join(problems_in(error, _MOST_PROBLEMS))}") from error

        positional: list[Any] = []
        keywords = dict(model.model_extra or {})
        for key in self._unpacked_keys:
            if key in arguments:
                keywords[key] = getattr(model, _field_name(key))
        parameters = self._signature.parameters
        has_star = any(parameter.kind is _Parameter.VAR_POSITIONAL for parameter in parameters.values())
        for name, parameter in parameters.items():
            if name in self._bound or parameter.kind is _Parameter.VAR_KEYWORD:
                continue
            if name in self._supplied:
                value = self._supplied_value(parameter, context, conversation)
            elif name not in arguments and _has_default(parameter):
                value = parameter.default  # the function's own, where pydantic would give a copy of it
            else:
                value = getattr(model, _field_name(name))

            comes_before_star = has_star and parameter.kind is _Parameter.POSITIONAL_OR_KEYWORD
            if parameter.kind is _Parameter.VAR_POSITIONAL and name not in self._supplied:
                positional.extend(value)
            elif parameter.kind in (_Parameter.POSITIONAL_ONLY, _Parameter.VAR_POSITIONAL) or comes_before_star:
                positional.append(value)
            else:
                keywords[name] = value
        return functools.partial(self._function, *positional, **keywords)

    def _supplied_value(self, parameter: inspect.Parameter, context: Any, conversation: Sequence[Message]) -> Any:
        if self._supplied[parameter.name] is FROM_CONVERSATION:
            return conversation
        if context is None and _has_default(parameter):
            return parameter.default
        return context


def _field_name(parameter_name: str) -> str:
    """A parameter may be called `schema` or `_id`, and a pydantic field may not, so its name is only the alias."""
    return f"p_{parameter_name}"


def _has_default(parameter: inspect.Parameter) -> bool:
    return parameter.default is not _Parameter.empty and not isinstance(parameter.default, FieldInfo)


def _sequence_of(hint: Any) -> Any:
    """The type of all the values of `*values: hint` together."""
    if typing.get_origin(hint) not in _UNPACK:
        return list[hint]
    unpacked = typing.get_args(hint)[0]
    if typing.get_origin(unpacked) is tuple:
        return unpacked
    return list[Any]
