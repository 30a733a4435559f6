"""An answer of a type that the caller names."""

from functools import lru_cache
from typing import Any

import pydantic

from onhand.errors import ModelError, RequestError
from onhand.inputs import first_problem
from onhand.messages import Schema
from onhand.tools.schema_writer import SchemaWriter
from onhand.tools.typed_dicts import admit_typed_dicts


@lru_cache(64)
def _adapter(kind: Any) -> pydantic.TypeAdapter[Any]:
    admit_typed_dicts(kind)
    return pydantic.TypeAdapter(kind)


def schema_of(kind: Any) -> Schema:
    try:
        return _adapter(kind).json_schema(schema_generator=SchemaWriter)
    except (pydantic.PydanticUserError, TypeError) as error:
        raise RequestError(f"answer_type must be a type that can be written as JSON, not {kind!r}.") from error


def read_answer(kind: Any, text: str) -> Any:
    try:
        return _adapter(kind).validate_json(text)
    except pydantic.ValidationError as error:
        raise ModelError(f"The model's answer is not of the answer_type. {first_problem(error)}") from error
