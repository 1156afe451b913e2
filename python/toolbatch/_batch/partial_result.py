"""An exception that ends a batch or a loop takes the finished work with it."""

from __future__ import annotations

import asyncio

from .results import LoopState, RunResult


def attach_partial_result(error: BaseException, partial: object) -> None:
    if isinstance(partial, RunResult | LoopState):
        vars(error).update(messages=partial.messages, toolbatch_partial=partial)
        # On Python 3.10, `asyncio.run` cancels its tasks while Ctrl-C is on its way out, and drops what they raise.
        if isinstance(error, asyncio.CancelledError) and isinstance(error.__context__, KeyboardInterrupt):
            attach_partial_result(error.__context__, partial)


def partial_result(error: BaseException) -> RunResult | LoopState | None:
    """What a batch or a loop had come to when this exception ended it.

    It looks through exceptions that replaced the first, as those of `asyncio.timeout` and `asyncio.run` do.
    """
    seen: set[int] = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        if isinstance(partial := vars(cause).get("toolbatch_partial"), RunResult | LoopState):
            return partial
        cause = cause.__cause__ or cause.__context__
    return None
