"""JSON Schema as tools really write it."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from .declarations import Input
from .source import InvalidInput, Validate

SCHEMA_MAPS = {"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"}
DATA = {"const", "enum", "default", "examples", "dependentRequired"}


def validator_of(tool: str, schema: Mapping[str, Any]) -> Validate:
    """A fault of the schema itself is told to the developer, and lets the input pass."""
    # They take a tenth of a second to load, and tools with type hints do without.
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    def warn(fault: str) -> None:
        warnings.warn(f"The schema of the tool {tool!r} {fault}", stacklevel=1)

    usable = _usable(schema, warn)
    # An empty registry fetches no remote reference.
    validator = validator_for(usable, Draft202012Validator)(usable, registry=Registry())

    def validate(input: Input) -> Input:
        try:
            problems = [(error.absolute_path, error.message) for error in validator.iter_errors(input)]
        except Exception as error:
            warn(f"cannot be used, so input is not validated: {error!r}")
            return input
        if problems:
            raise InvalidInput(problems)
        return input

    return validate


def _usable(schema: Any, warn: Callable[[str], None]) -> Any:
    """Without null keywords, which the SDK's own helpers write, and patterns that Python cannot compile."""
    if isinstance(schema, list | tuple):
        return [_usable(item, warn) for item in schema]
    if not isinstance(schema, Mapping):
        return schema
    keywords: dict[str, Any] = {}
    for keyword, value in schema.items():
        if (value is None and keyword != "const") or (keyword == "required" and isinstance(value, bool)):
            continue
        if keyword == "pattern" and not _compiles(value):
            warn(f"has a pattern that Python cannot compile, which is not checked: {value!r}")
        elif keyword in SCHEMA_MAPS and isinstance(value, Mapping):
            keywords[keyword] = {name: _usable(member, warn) for name, member in value.items()}
        else:
            keywords[keyword] = value if keyword in DATA else _usable(value, warn)
    # OpenAPI's way to allow null.
    if keywords.get("nullable") is True and isinstance(keywords.get("type"), str):
        keywords["type"] = [keywords["type"], "null"]
    return keywords


def _compiles(pattern: Any) -> bool:
    try:
        re.compile(pattern)
    except (re.error, TypeError):
        return False
    return True
