"""Asks the caller about a call, and words the answer for core. See `Verdict` in `crates/core/src/run/protocol.rs`."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from .. import _core
from .._objects import as_data, loads
from .._tools.output import error_text
from .call import Call
from .results import Approval

DEFERRED = "{}"


async def verdict_on(call: Call, ask: Callable[[], Awaitable[object]]) -> str:
    try:
        shown, sent = _copy_of(call.input), _copy_of(call.sent)
        answer = await ask()
        if answer == "defer":
            return DEFERRED
        approval = answer if isinstance(answer, Approval) else Approval(answer is True)
        # A change that was made in place is an edit too, and must be scheduled as one.
        edit = _copy_of(call.input if approval.input is None else approval.input)
        input = None if _is_same(edit, shown) else _as_claude_wrote(edit, shown, sent)
        verdict = {"approved": approval.approved is True, "reason": str(approval.reason or ""), "input": input}
    except (Exception, asyncio.CancelledError) as error:
        verdict = {"approved": False, "reason": f"Asking for approval failed: {error_text(error)}"}
    return _core.dumps(verdict, mend=True)


def _as_claude_wrote(edit: Any, shown: Any, sent: Any) -> Any:
    """An edit is validated anew, so what it leaves alone goes back to how it was before validation changed it."""
    if _is_same(edit, shown):
        return sent
    if all(isinstance(value, list) for value in (edit, shown, sent)):
        items = [_as_claude_wrote(*item) for item in zip(edit, shown, sent, strict=False)]
        return items + edit[len(items) :]
    if not all(isinstance(value, dict) for value in (edit, shown, sent)):
        return edit
    # Without aliases, a field that Claude did not write has its default.
    has_aliases = not sent.keys() <= shown.keys()
    fields = {}
    for name, value in edit.items():
        if name in shown and name in sent:
            fields[name] = _as_claude_wrote(value, shown[name], sent[name])
        elif has_aliases or name not in shown or not _is_same(value, shown[name]):
            fields[name] = value
    return fields


def _copy_of(input: object) -> Any:
    """An iterator is not read, which would use it up."""
    return loads(_core.dumps(input, lambda value: repr(value) if isinstance(value, Iterator) else as_data(value)))


def _is_same(one: object, other: object) -> bool:
    """To `==`, 1 and `True` are."""
    return _core.dumps(one) == _core.dumps(other)
