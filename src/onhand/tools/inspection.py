"""What a callable says of itself, seen through partials and decorators: its docstrings and its type hints."""

import dataclasses
import functools
import inspect
import sys
import types
import typing
from collections.abc import Callable
from typing import Any

import docstring_parser

from onhand.tools import hints

# A linter moves these under `if TYPE_CHECKING:` too, since only annotations use them.
_OWN_NAMES = {"Context": hints.Context, "Conversation": hints.Conversation, "onhand": hints}


def layers(function: Any) -> list[Any]:
    """The callable, what it wraps, and so on inwards."""
    found = [function]
    while True:
        if isinstance(function, functools.partial):
            function = function.func
        elif hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        else:
            return found
        found.append(function)


def name_of(function: Any) -> str:
    inner = layers(function)[-1]
    return str(getattr(inner, "__name__", type(inner).__name__))


def bound_keywords(function: Any) -> set[str]:
    """The parameters that a partial has given a value by name."""
    names: set[str] = set()
    for layer in layers(function):
        if isinstance(layer, functools.partial):
            names.update(layer.keywords)
    return names


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    if sys.version_info >= (3, 14):
        import annotationlib

        # Annotations are evaluated on first use, which would fail on a name that only type checkers see.
        return inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)
    return inspect.signature(function)


def documentation(function: Any) -> tuple[str, dict[str, str]]:
    """The description of a callable, and those of its parameters."""
    paragraphs = []
    parameters = {}
    for text in _docstrings(function):
        docstring = docstring_parser.parse(text)
        description = (docstring.description or "").strip()
        if description and description not in paragraphs:
            paragraphs.append(description)
        for parameter in docstring.params:
            if parameter.description:
                name = parameter.arg_name.lstrip("\\*")
                parameters[name] = " ".join(parameter.description.split())
    return "\n\n".join(paragraphs), parameters


def _docstrings(function: Any) -> list[str]:
    *wrappers, inner = layers(function)
    copied = (None, inner.__doc__, functools.partial.__doc__)
    for wrapper in wrappers:
        if wrapper.__doc__ not in copied:
            return [inspect.cleandoc(wrapper.__doc__)]
    own = inspect.getdoc(inner) or ""
    if inspect.isroutine(inner):
        return [own]
    if inspect.isclass(inner):
        kind = inner
        methods = [vars(inner).get("__init__")]
    else:
        kind = type(inner)
        methods = [vars(base).get("__call__") for base in kind.__mro__]
    if dataclasses.is_dataclass(kind) and own.startswith(f"{kind.__name__}("):
        own = ""  # a dataclass with no docstring is given its signature as one
    for method in methods:
        if inspect.isfunction(method) and method.__doc__:
            return [own, inspect.cleandoc(method.__doc__)]
    return [own]


class _Undefined(type):
    """Stands for a name that only type checkers see, and for whatever an annotation takes from it."""

    def __getattr__(cls, name: str) -> "_Undefined":
        if name.startswith("_"):
            raise AttributeError(name)
        return cls

    def __getitem__(cls, arguments: Any) -> "_Undefined":
        return cls


def hint_of(parameter: inspect.Parameter, function: Any) -> Any:
    """A parameter's type. Raises `NameError` if it names something undefined, unless the model never sees it."""
    if parameter.annotation is parameter.empty:
        return Any
    if hints.supplier(parameter.annotation):
        return parameter.annotation
    holder = types.SimpleNamespace(__annotations__={"hint": parameter.annotation})
    namespace = _namespace(function)
    stand_ins: dict[str, Any] = {}
    first_error = None
    while True:
        try:
            hint = typing.get_type_hints(holder, namespace, stand_ins, include_extras=True)["hint"]
            break
        except NameError as error:
            if not error.name or error.name in stand_ins:
                raise
            stand_ins[error.name] = _OWN_NAMES.get(error.name) or _Undefined(error.name, (), {})
            first_error = first_error or error
    if first_error and not hints.supplier(hint):
        raise first_error
    return hint


def _namespace(function: Any) -> dict[str, Any]:
    """The globals among which a callable's parameters were annotated."""
    inner = layers(function)[-1]
    module = inspect.getmodule(inner)
    if inspect.isclass(inner):
        inner = inspect.unwrap(inner.__init__)
    elif not inspect.isroutine(inner):
        inner = inspect.unwrap(type(inner).__call__)
    namespace: dict[str, Any] = getattr(inner, "__globals__", None) or getattr(module, "__dict__", {})
    return namespace
