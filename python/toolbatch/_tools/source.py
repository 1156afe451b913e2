"""What can run calls, before anything is declared of it."""

from __future__ import annotations

import asyncio
import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from .declarations import Input

MOST_PROBLEMS = 8

Validate = Callable[[Input], Input]


class InvalidInput(Exception):
    """Tells Claude what is wrong with a call's input, from pairs of a path and a message."""

    def __init__(self, problems: Iterable[tuple[Iterable[object], str]]) -> None:
        lines = []
        for path, message in list(problems)[:MOST_PROBLEMS]:
            place = ".".join(map(str, path))
            lines.append(f"{place}: {message}" if place else message)
        super().__init__("\n".join(lines))


@dataclass(frozen=True)
class Source:
    definition: dict[str, Any]
    run: Callable[[str, Input, Any], object]
    """Takes the call's name, its input and its `Context`."""
    is_async: bool
    validate: Validate | None = None
    """Gives the input to run with. Without it, the definition's schema decides."""
    parameters: Collection[str] | None = None
    """The fields that a declaration may name, where they are known."""
    fixed: Input = field(default_factory=dict, repr=False)
    """The arguments that a `partial` has fixed. They are no part of a call's input, but declarations see them."""
    server: object = None
    """The MCP session that runs it."""
    loop: asyncio.AbstractEventLoop | None = None
    """The only event loop on which it can run."""


def is_async(function: object) -> bool:
    while isinstance(function, functools.partial):
        function = function.func
    candidates = (function, type(function).__call__)
    return any(inspect.iscoroutinefunction(one) or inspect.isasyncgenfunction(one) for one in candidates)
