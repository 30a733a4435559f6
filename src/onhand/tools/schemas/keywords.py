"""The keywords of JSON Schema that hold other schemas, in every draft from 4 to 2020-12."""

from typing import Any

from onhand.messages import Schema

# What the inner schemas apply to: the value itself, any member of an object, or any item of an array.
ON_THE_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies")
ON_ANY_MEMBER = ("patternProperties", "unevaluatedProperties", "propertyNames")
ON_ANY_ITEM = ("contains", "unevaluatedItems")

# How the inner schemas are held.
HOLDING_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")
HOLDING_ONE_OR_A_LIST = (
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
)


def inner_schemas(schema: Schema, *keywords: str) -> list[Any]:
    """The schemas that these keywords hold."""
    found: list[Any] = []
    for keyword in keywords:
        held = schema.get(keyword)
        if isinstance(held, list):
            found.extend(held)
        elif isinstance(held, dict) and keyword in HOLDING_BY_NAME:
            found.extend(held.values())
        elif held is not None:
            found.append(held)
    return found
