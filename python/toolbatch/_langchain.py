"""Core reads LangChain's messages as dicts. This makes messages again of those that it changed or added."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any


def is_langchain(value: Any) -> bool:
    return _is_message_class(value.__class__)


@functools.lru_cache(maxsize=1024)
def _is_message_class(kind: type) -> bool:
    return any(base.__module__ == "langchain_core.messages.base" for base in kind.__mro__)


def messages_of(history: Any) -> Sequence[Any]:
    messages = history.get("messages") if isinstance(history, Mapping) else history
    return messages if isinstance(messages, Sequence) and not isinstance(messages, str | bytes) else ()


def holds_langchain(messages: Sequence[Any]) -> bool:
    return any(map(_is_message_class, set(map(type, messages))))


def restore(edited: Sequence[Any], originals: Sequence[Any]) -> list[Any]:
    """A changed message keeps its class, which may be the caller's own."""
    untouched = set(map(id, originals))
    classes = {(old.type, old.id): type(old) for old in originals if is_langchain(old) and old.id}

    def restored(message: Any) -> Any:
        if id(message) in untouched or not isinstance(message, dict):
            return message
        own = classes.get((message.get("type"), message.get("id")))
        return own(**message) if own else as_message(message)

    return [restored(message) for message in edited]


def as_message(fields: dict[str, Any]) -> Any:
    """A dict that has no `type` is in another dialect, and stays."""
    if "type" not in fields:
        return fields
    from langchain_core.messages import messages_from_dict

    return messages_from_dict([{"type": fields["type"], "data": fields}])[0]
