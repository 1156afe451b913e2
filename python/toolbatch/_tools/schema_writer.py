"""How pydantic writes a tool's schema."""

from __future__ import annotations

import math
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue
from pydantic_core import core_schema, to_jsonable_python

SCHEMAS_BY_NAME = ("properties", "patternProperties", "$defs")
VALUES = ("default", "const", "example")
LISTS_OF_VALUES = ("enum", "examples")


class SchemaWriter(GenerateJsonSchema):
    """Leaves out infinity and NaN, which JSON lacks. Validation still has those defaults and bounds."""

    def field_title_should_be_set(self, schema: object) -> bool:
        """A title only repeats its field's name, and costs tokens."""
        return False

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """Inside a list or a dict, pydantic would write such a number as `null`."""
        written = super().default_schema(schema)
        if "default" not in written:
            return written
        if not _is_finite(to_jsonable_python(schema.get("default"), bytes_mode="base64", serialize_unknown=True)):
            del written["default"]
        return written

    def generate(self, schema: core_schema.CoreSchema, mode: JsonSchemaMode = "validation") -> JsonSchemaValue:
        written: JsonSchemaValue = _finite_part(super().generate(schema, mode))
        return written


def _finite_part(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_finite_part(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept: dict[str, object] = {}
    for keyword, value in schema.items():
        if keyword in SCHEMAS_BY_NAME and isinstance(value, dict):
            kept[keyword] = {name: _finite_part(member) for name, member in value.items()}
        elif keyword in LISTS_OF_VALUES and isinstance(value, list):
            kept[keyword] = [item for item in value if _is_finite(item)]
        elif keyword not in VALUES and isinstance(value, list | dict):
            kept[keyword] = _finite_part(value)
        elif _is_finite(value):
            kept[keyword] = value
    return kept


def _is_finite(value: object) -> bool:
    if isinstance(value, dict):
        return all(map(_is_finite, value.values()))
    if isinstance(value, list):
        return all(map(_is_finite, value))
    return not isinstance(value, float) or math.isfinite(value)
