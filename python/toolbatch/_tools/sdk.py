"""The official SDK's runnable tools: those of `@beta_tool`, its memory tool, and its toolsets."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

from .declarations import Input
from .source import Source, is_async


def is_runnable(value: object) -> bool:
    return hasattr(value, "to_dict") and hasattr(value, "call")


def sdk_source(runnable: Any) -> Source:
    def call(name: str, input: Input, context: Any) -> Any:
        if not hasattr(runnable, "toolset_name"):
            return runnable.call(input)
        from anthropic.tools import BetaToolsetCallContext
        from anthropic.types.beta import BetaToolUseBlock

        family = runnable.toolset_name
        block = BetaToolUseBlock(type="tool_use", id=context.id, name=name, input=input, toolset_name=family)
        return runnable.call(BetaToolsetCallContext(tool_use=block), name, input)

    def run(name: str, input: Input, context: Any) -> object:
        output = call(name, input, context)
        return _awaited(output) if inspect.isawaitable(output) else _listed(output)

    return Source(dict(runnable.to_dict()), run, is_async(runnable.call))


async def _awaited(output: Any) -> object:
    return _listed(await output)


def _listed(output: object) -> object:
    """For the SDK, what a generator yields is content blocks, and not progress."""
    return list(output) if isinstance(output, Iterator) else output
