"""LangChain's messages inside something else, such as a graph's state or a prompt value.

Core would search such an object as JSON, and give dicts back. So it gets only the history, which is then put back.
"""

from __future__ import annotations

import copy
import dataclasses
import sys
from collections.abc import Iterator, Mapping, Sequence, ValuesView
from dataclasses import dataclass
from typing import Any

from .. import _core
from .._errors import invalid
from .._langchain import holds_langchain, is_langchain, messages_of, with_live_messages
from .._objects import BINARY, is_model

Path = tuple[Any, ...]


@dataclass(frozen=True)
class Envelope:
    whole: object
    path: Path
    """Leads to the list of messages, or to what has it as `messages`."""
    history: object
    """What is there, as core reads it without a search."""

    def extra_bytes(self) -> int:
        """How much longer the whole is than the history, as JSON."""
        return 0 if self.history is self.whole else _size(self.whole) - _size(self.history)

    def around(self, output: Any) -> Any:
        """A copy of the whole, with core's edit of the history."""
        originals = messages_of(self.history)
        if isinstance(output, list | dict) and holds_langchain(originals):
            messages = with_live_messages(messages_of(output), originals)
            output = output | {"messages": messages} if isinstance(output, dict) else messages
        return output if self.history is self.whole else _replaced(self.whole, self.path, output)


def envelope_of(whole: object) -> Envelope:
    """Any other input is its own history."""
    paths = _paths_to_messages(whole)
    if not paths:
        return Envelope(whole, (), whole)
    # A message on its own, such as a chain's `input`, is no history beside a list.
    lists = [path for path in paths if not is_langchain(_at(whole, path))]
    if len(lists) != 1:
        places = ", ".join(f"`{'.'.join(map(str, path))}`" for path in (lists or paths)[:3])
        raise invalid(f"Found LangChain's messages at {places}, where one list of them is needed. Pass that list.")
    path = lists[0]
    if path[-1] != "messages":
        return Envelope(whole, path, _at(whole, path))
    # The fields beside `messages`, such as `model`, count too.
    return Envelope(whole, path[:-1], _members(_at(whole, path[:-1])))


def _paths_to_messages(whole: object) -> list[Path]:
    if "langchain_core.messages.base" not in sys.modules:
        return []
    messages = messages_of(whole)
    if (messages and _is_plain_message(messages[0])) or holds_langchain(messages):
        return []
    # As in a dict, an object's own `messages` is the history, whatever else it holds.
    own = () if _is_list(whole) else messages_of(_members(whole))
    if holds_langchain(own):
        return [("messages",)]
    try:
        return list(_search(whole, ()))
    except RecursionError:
        # It contains itself, which core reports.
        return []


def _search(value: object, path: Path) -> Iterator[Path]:
    if is_langchain(value) or (_is_list(value) and holds_langchain(messages_of(value))):
        yield path
    elif not _is_plain_message(value):
        for key, member in _members(value).items():
            yield from _search(member, (*path, key))


def _is_plain_message(value: object) -> bool:
    return isinstance(value, Mapping) and "role" in value and "content" in value


def _is_list(value: object) -> bool:
    return (
        isinstance(value, Sequence | ValuesView)
        and not isinstance(value, (str, *BINARY))
        and not _is_named_tuple(value)
    )


def _is_named_tuple(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_asdict")


def _members(value: Any) -> dict[Any, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    if _is_list(value):
        return dict(enumerate(value))
    if _is_named_tuple(value):
        return dict(value._asdict())
    if is_model(value):
        return {**vars(value), **(value.__pydantic_extra__ or {})}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {}


def _at(value: object, path: Path) -> object:
    for key in path:
        value = _members(value)[key]
    return value


def _replaced(value: Any, path: Path, output: Any) -> Any:
    if path:
        members = _members(value)
        return _with_members(value, members | {path[0]: _replaced(members[path[0]], path[1:], output)})
    if isinstance(output, dict):
        return _with_members(value, output)
    return tuple(output) if isinstance(value, tuple) else output


def _with_members(value: Any, members: dict[Any, Any]) -> Any:
    """No constructor runs, since one that validates would copy the untouched messages."""
    if isinstance(value, Mapping):
        return members
    if _is_list(value):
        return tuple(members.values()) if isinstance(value, tuple) else list(members.values())
    old = _members(value)
    changed = {name: member for name, member in members.items() if name in old and member is not old[name]}
    if _is_named_tuple(value):
        return value._replace(**changed)
    if is_model(value):
        return value.model_copy(update=changed)
    duplicate = copy.copy(value)
    for name, member in changed.items():
        # The dataclass may be frozen.
        object.__setattr__(duplicate, name, member)
    return duplicate


def _size(value: object) -> int:
    return len(_core.dumps(value, mend=True).encode())
