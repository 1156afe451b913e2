"""Whatever a tool returns or raises, as JSON text."""

from __future__ import annotations

from collections.abc import AsyncIterable, Awaitable, Iterator, Mapping
from typing import Any, NoReturn

from .. import _core
from .._errors import ToolError
from .._objects import BINARY, LISTS, as_data, is_from_sdk, is_model


def output_json(value: object) -> str:
    """Raises, with words for Claude and the developer, if any of the value would be lost."""
    try:
        return _core.dumps(value, as_output)
    except Exception as error:
        raise ToolError(f"The tool ran, but its output cannot be sent. {error}") from error


def error_json(error: BaseException) -> str:
    """What Claude is shown of an exception."""
    # By name, so that the official SDK's class of that name works too.
    is_own = any(kind.__name__ == "ToolError" for kind in type(error).__mro__) and hasattr(error, "content")
    try:
        return output_json(getattr(error, "content") if is_own else error_text(error))  # noqa: B009
    except ToolError as unsendable:
        return output_json(unsendable.content)


def error_text(error: BaseException) -> str:
    """With its type, since the message of a `KeyError`, for one, says nothing alone."""
    try:
        message = str(error)
    except Exception:
        message = ""
    text = f"{type(error).__name__}: {message}" if message else type(error).__name__
    # A group's own message only counts its members.
    if any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__):
        return "\n".join([text, *map(error_text, getattr(error, "exceptions", ()))])
    return text


def as_output(value: Any) -> object:
    """An object, one step closer to JSON. Unlike in a history, a model has all of its fields."""
    if isinstance(value, BINARY):
        _refuse(value, "the bytes as text, or as base64 in an image or document block")
    if isinstance(value, Awaitable):
        _refuse(value, "what it gives, with `await`")
    if isinstance(value, Iterator | AsyncIterable):
        _refuse(value, "its items as a list")
    if isinstance(value, (Mapping, *LISTS)) or (is_model(value) and is_from_sdk(value)):
        return as_data(value)
    if isinstance(value, BaseException):
        return error_text(value)
    # NumPy's arrays and numbers, and their kin.
    if hasattr(value, "__array__") and hasattr(value, "tolist"):
        if _has_labels(value):
            _refuse(value, "its values with their labels, as `to_dict()` gives them")
        return value.tolist()
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, fallback=lambda unknown: _refuse(unknown, "its data"))


def _has_labels(array: Any) -> bool:
    """A pandas series may name its values, and a list would have only the values."""
    return hasattr(array, "keys") and list(array.keys()) != list(range(len(array)))


def _refuse(value: object, advice: str) -> NoReturn:
    raise TypeError(
        f"It holds a value of type {type(value).__name__}. "
        f"A tool must return a string, JSON data or content blocks: here, {advice}."
    )
