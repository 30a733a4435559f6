"""Let pydantic read `typing.TypedDict` on Python 3.11, where it takes only the one of `typing_extensions`."""

import dataclasses
import sys
import types
import typing
from typing import Any

import typing_extensions

_SCHEMA_HOOK = "__get_pydantic_core_schema__"


def admit_typed_dicts(hint: Any) -> None:
    """Give pydantic's schema hook to each `typing.TypedDict` that a type hint leads to.

    The hook goes on the class itself, because a hint inside someone's dataclass cannot be replaced.
    """
    if sys.version_info >= (3, 12):
        return
    seen: set[type] = set()
    waiting = [hint]
    while waiting:
        current = waiting.pop()
        if origin := typing.get_origin(current):
            waiting += [origin, *typing.get_args(current)]
        elif isinstance(current, typing.NewType):
            waiting.append(current.__supertype__)
        elif isinstance(current, type) and current not in seen:
            seen.add(current)
            waiting += _field_hints(current)
            if typing.is_typeddict(current) and not hasattr(current, _SCHEMA_HOOK):
                _add_hook(current)


def _field_hints(kind: type) -> list[Any]:
    has_fields = typing_extensions.is_typeddict(kind) or dataclasses.is_dataclass(kind) or issubclass(kind, tuple)
    if not has_fields:
        return []
    try:
        return list(typing.get_type_hints(kind, localns={kind.__name__: kind}).values())
    except (NameError, TypeError):
        return []  # pydantic says which name is missing


def _add_hook(original: Any) -> None:
    bases: list[Any] = [typing_extensions.TypedDict]
    if parameters := getattr(original, "__parameters__", ()):
        bases.append(typing.Generic[parameters])  # type: ignore[index]
    body = {"__annotations__": original.__annotations__, "__module__": original.__module__, "__doc__": original.__doc__}
    twin: Any = types.new_class(original.__name__, tuple(bases), exec_body=lambda namespace: namespace.update(body))
    for name in ("__required_keys__", "__optional_keys__", "__pydantic_config__"):
        if hasattr(original, name):
            setattr(twin, name, getattr(original, name))

    def schema_of_twin(source: Any, handler: Any) -> Any:
        if arguments := typing.get_args(source):
            return handler(twin[arguments])
        return handler(twin)

    setattr(original, _SCHEMA_HOOK, staticmethod(schema_of_twin))
