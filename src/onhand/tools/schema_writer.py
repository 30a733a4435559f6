"""Write pydantic's types as JSON Schemas that a small model reads well."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from onhand.messages import Schema

_SCHEMAS_BY_NAME = ("properties", "patternProperties")
_DATA = ("default", "enum", "const", "examples")
_OF_NO_USE = ("title", "discriminator")
_MOST_WRITTEN_IN_PLACE = 200
"""Past this, definitions stay references. Models that share others can multiply without end when written out."""
_FIRST = ("type", "description")  # the order in which people write schemas, and so the one that models were trained on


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


def parameters_schema(generated: Schema) -> Schema:
    """A tool's parameters, from the schema that pydantic generated for a model of them."""
    tidier = _Tidier(generated.get("$defs") or generated.get("definitions", {}))
    schema = {
        "type": "object",
        "properties": {name: tidier.tidy(member) for name, member in generated["properties"].items()},
        "required": generated.get("required", []),
    }
    if others := generated.get("additionalProperties"):
        schema["additionalProperties"] = tidier.tidy(others)
    if tidier.recursive:
        schema["$defs"] = tidier.recursive
    return schema


class _Tidier:
    """Writes definitions in place, where a small model will see them, unless they refer to themselves."""

    def __init__(self, definitions: dict[str, Schema]) -> None:
        self._definitions = definitions
        self._written_in_place = 0
        self.recursive: dict[str, Schema] = {}

    def tidy(self, schema: Any, within: tuple[str, ...] = ()) -> Any:
        """`within` names the definitions that are being written out around this schema."""
        if isinstance(schema, list):
            return [self.tidy(item, within) for item in schema]
        if not isinstance(schema, dict):
            return schema
        name = schema.get("$ref", "").rpartition("/")[2]
        if name in within or (name and self._written_in_place >= _MOST_WRITTEN_IN_PLACE):
            self._keep_definition(name)
            schema = schema | {"$ref": f"#/$defs/{name}"}
        elif name:
            self._written_in_place += 1
            merged = self._definitions[name] | schema
            del merged["$ref"]
            return self.tidy(merged, (*within, name))
        return self._tidy_keywords(schema, within)

    def _keep_definition(self, name: str) -> None:
        if name not in self.recursive:
            self.recursive[name] = {}  # so that its reference to itself finds it kept
            self.recursive[name] = self.tidy(self._definitions[name], (name,))

    def _tidy_keywords(self, schema: Schema, within: tuple[str, ...]) -> Schema:
        tidied = {keyword: schema[keyword] for keyword in _FIRST if keyword in schema}
        for keyword, value in schema.items():
            if keyword in _OF_NO_USE or (keyword == "default" and value is None):
                continue
            if keyword in _SCHEMAS_BY_NAME:
                tidied[keyword] = {name: self.tidy(member, within) for name, member in value.items()}
            elif keyword in _DATA:
                tidied[keyword] = value
            else:
                tidied[keyword] = self.tidy(value, within)
        return tidied
