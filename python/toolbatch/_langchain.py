"""Core reads LangChain's messages as dicts. This makes messages again of those that it changed or added."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence, ValuesView
from typing import Any


def is_langchain(value: Any) -> bool:
    return _is_message_class(value.__class__)


@functools.lru_cache(maxsize=1024)
def _is_message_class(kind: type) -> bool:
    return any(base.__module__ == "langchain_core.messages.base" for base in kind.__mro__)


def messages_of(history: Any) -> Sequence[Any]:
    if is_langchain(history):
        return [history]
    messages = history.get("messages") if isinstance(history, Mapping) else history
    if isinstance(messages, ValuesView):
        return list(messages)
    return messages if isinstance(messages, Sequence) and not isinstance(messages, str | bytes) else ()


def holds_langchain(messages: Sequence[Any]) -> bool:
    return any(map(_is_message_class, set(map(type, messages))))


def edited(original: Any, fields: dict[str, Any]) -> Any:
    """A message gives a copy with these fields, since its constructor would work some of them out anew."""
    if not is_langchain(original):
        return fields
    declared = type(original).model_fields
    changed = {name: value for name, value in fields.items() if value is not getattr(original, name, None)}
    for name in dict(original).keys() - fields.keys():
        changed[name] = declared[name].get_default(call_default_factory=True) if name in declared else None
    return original.model_copy(update=changed)


def with_live_messages(messages: Sequence[Any], originals: Sequence[Any]) -> list[Any]:
    untouched = set(map(id, originals))
    return [message if id(message) in untouched else as_message(message) for message in messages]


def as_message(fields: Any) -> Any:
    """LangChain also takes strings, pairs and other dicts, which stay as they are."""
    if not isinstance(fields, dict) or not fields.keys() >= {"type", "content"}:
        return fields
    from langchain_core.messages import messages_from_dict

    try:
        return messages_from_dict([{"type": fields["type"], "data": fields}])[0]
    except ValueError:
        return fields
