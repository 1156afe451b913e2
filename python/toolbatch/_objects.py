"""Between JSON and the objects in which Python programs keep messages."""

from __future__ import annotations

import base64
import functools
import io
import json
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from decimal import Decimal
from typing import Any

from ._errors import invalid
from ._langchain import is_langchain

BINARY = (bytes, bytearray, memoryview)
LISTS = (Sequence, Set, ValuesView)

_DECODER = json.JSONDecoder()


def is_model(value: object) -> bool:
    return hasattr(type(value), "__pydantic_fields_set__")


def is_from_sdk(value: object) -> bool:
    return any(kind.__module__.startswith("anthropic.") for kind in type(value).__mro__)


def is_omitted(value: object) -> bool:
    """Whether this is how an SDK marks an argument that was not given."""
    return type(value).__name__ in ("Omit", "NotGiven")


def as_data(value: Any) -> object:
    """An object, one step closer to JSON. What it holds stays the same objects."""
    if is_model(value):
        return dict(value) if is_langchain(value) else _as_sent(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, BINARY):
        return base64.b64encode(value).decode()
    if isinstance(value, LISTS):
        return list(value)
    if is_omitted(value):
        return None
    if is_from_sdk(value) and hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, io.IOBase):
        return repr(value)
    if isinstance(value, Iterator):
        raise invalid(f"Found an iterator ({type(value).__name__}), which reading would use up. Pass a list.")
    # Plain histories never get here, and need not wait for pydantic to load.
    from pydantic_core import to_jsonable_python

    try:
        return to_jsonable_python(value, bytes_mode="base64", fallback=repr)
    except ValueError as error:
        raise invalid(f"Found a {type(value).__name__} that cannot be written as JSON. {error}") from error


def _as_sent(model: Any) -> object:
    """As the SDK writes a model into a request."""
    if model.__pydantic_root_model__:
        return model.root
    names = _names_sent(model.__class__)
    given = model.__pydantic_fields_set__
    fields = {names[name]: value for name, value in vars(model).items() if name in given and name in names}
    return fields | (model.__pydantic_extra__ or {})


@functools.lru_cache(maxsize=1024)
def _names_sent(kind: Any) -> dict[str, str]:
    private = getattr(kind, "__api_exclude__", ())
    fields = kind.model_fields.items()
    return {name: field.serialization_alias or name for name, field in fields if name not in private}


def are_ordinary_texts(texts: list[str]) -> bool:
    """Whether none is blank or has a surrogate. The outline's walk asks, since its own calls cost far more."""
    try:
        for text in texts:
            # No other search for surrogates is as fast, and only this name finds the codec without a lookup.
            text.encode("utf-16")
    except UnicodeEncodeError:
        return False
    return not any(map(str.isspace, texts))


def loads(text: str) -> Any:
    """Reads core's JSON. `json.loads` would look for space around it, which doubles the cost of a short text."""
    try:
        return _DECODER.raw_decode(text)[0]
    except ValueError:
        return json.loads(text, parse_int=_integer)


def _integer(digits: str) -> int | Decimal:
    """Python refuses to make an `int` of some thousand digits."""
    try:
        return int(digits)
    except ValueError:
        return Decimal(digits)


def with_bytes(value: Any) -> Any:
    """Core's messages with `bytes` where they have `{"$bytes": base64}`, as boto3 wants them."""
    if isinstance(value, list):
        return [with_bytes(item) for item in value]
    if not isinstance(value, dict):
        return value
    if not isinstance(encoded := value.get("$bytes"), str):
        return {name: with_bytes(member) for name, member in value.items()}
    try:
        return base64.b64decode(encoded)
    except ValueError:
        return encoded
