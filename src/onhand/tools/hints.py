"""Annotations that mean something special on a tool's parameters."""

import types
import typing
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from typing_extensions import TypeVar

from onhand.messages import Message

_T = TypeVar("_T", default=Any)
FROM_CONTEXT, FROM_CONVERSATION = object(), object()

Context = Annotated[_T, FROM_CONTEXT]
"""A parameter that is hidden from the model and receives the run's `context=`. Also `Context[YourType]`."""

Conversation = Annotated[Sequence[Message], FROM_CONVERSATION]
"""A parameter that is hidden from the model and receives the messages so far."""


def supplier(hint: Any) -> object:
    """Where a parameter's value comes from, if not from the model."""
    options: tuple[Any, ...] = (hint,)
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        options = typing.get_args(hint)
    for option in options:
        for mark in getattr(option, "__metadata__", ()):
            if mark is FROM_CONTEXT or mark is FROM_CONVERSATION:
                return mark
    return None


@dataclass(frozen=True)
class Choices:
    """In `Annotated[str, Choices(list_rooms)]`, the values allowed. The function is asked again for each reply."""

    values: Callable[[], Iterable[Any]]

    def __get_pydantic_json_schema__(self, core_schema: Any, handler: Any) -> Any:
        from pydantic_core import to_jsonable_python

        handler.generate_json_schema.varies = True
        schema = handler(core_schema)
        nullable = core_schema["type"] == "nullable"
        return schema | {"enum": to_jsonable_python(list(self.values())) + [None] * nullable}
