"""Annotations that mean something special on a tool's parameters."""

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
