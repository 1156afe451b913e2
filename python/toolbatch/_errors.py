from __future__ import annotations

import sys
from collections.abc import Collection, Mapping
from typing import Any

from ._reports import Report


class ToolbatchError(Exception):
    """toolbatch could not do what was asked. Faults in a readable history are diagnostics instead.

    Attributes:
        code: The kind of refusal, such as `syntax` or `invalid_argument`.
        line: From 1, for text that cannot be read.
        column: From 1, in UTF-16 units.
        report: From `guard`: why the request was refused.
        messages: From a loop: the history, with every finished result.
    """

    __module__ = "toolbatch"
    report: Report | None = None
    messages: list[Any] | None = None

    def __init__(self, code: str, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(code, message, line, column)
        self.code = code
        self.message = message
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return self.message


class ToolError(Exception):
    """Raise this from a tool to fail with exactly this text, or with content blocks."""

    __module__ = "toolbatch"

    def __init__(self, content: object) -> None:
        super().__init__(content)
        self.content = content


def from_core(error: Mapping[str, Any]) -> ToolbatchError:
    return ToolbatchError(error["code"], error["message"], error.get("line"), error.get("column"))


def invalid(message: str) -> ToolbatchError:
    return ToolbatchError("invalid_argument", message)


def require_known(given: Mapping[str, object], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise invalid(f"There is no option `{name}` here. There are: {', '.join(sorted(known))}.")


def limit(name: str, value: object, least: float) -> int | None:
    """A limit as a whole number. One that would have to be rounded into something else is refused."""
    return None if value is None else int(_at_least(name, value, least))


def milliseconds(name: str, seconds: object, least: float) -> float | None:
    return None if seconds is None else round(_at_least(name, seconds, least) * 1000, 3)


def _at_least(name: str, value: object, least: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not value >= least:
        raise invalid(f"`{name}` must be a number, at least {least}.")
    return min(value, sys.maxsize)
