"""Asks the caller about a call, and words the answer for core. See `Event::Reviewed` in core's `run/protocol.rs`."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator

from .. import _core
from .._objects import as_data, loads
from .._tools.output import error_text
from .call import Call
from .results import Approval

DEFERRED = ("{}", "null")


async def verdict_on(call: Call, ask: Callable[[], Awaitable[object]]) -> tuple[str, str]:
    """The verdict, and the input that was shown, both as JSON."""
    shown = "null"
    try:
        shown = input_json(call.input)
        call.was_shown = True
        answer = await ask()
        if answer == "defer":
            return DEFERRED
        approval = answer if isinstance(answer, Approval) else Approval(answer is True)
        # A change that was made in place is an edit too, and must be scheduled as one.
        edit = input_json(call.input if approval.input is None else approval.input)
        input = None if edit == shown else loads(edit)
        verdict = {"approved": approval.approved is True, "reason": str(approval.reason or ""), "input": input}
    except (Exception, asyncio.CancelledError) as error:
        verdict = {"approved": False, "reason": f"Asking for approval failed: {error_text(error)}"}
    return _core.dumps(verdict, mend=True), shown


def input_json(input: object) -> str:
    """An iterator is not read, which would use it up."""
    return _core.dumps(input, lambda value: repr(value) if isinstance(value, Iterator) else as_data(value), mend=True)
