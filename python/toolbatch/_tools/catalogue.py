"""A toolbox's tools, as a batch needs them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .. import _core
from .declarations import Input, Where
from .output import error_text
from .source import InvalidInput, Source, Validate


@dataclass(frozen=True)
class Entry:
    """A tool or a toolset."""

    spec: dict[str, object]
    """See `ToolSpec` in `crates/core/src/run/toolbox.rs`."""
    definition: dict[str, Any]
    source: Source
    validators: Sequence[Validate]
    describe: Callable[[str, Input, Where], dict[str, object]]


class Catalogue:
    def __init__(self, entries: list[Entry], folder: str | None) -> None:
        self.entries = entries
        self.folder = folder
        self.machine = _core.Toolbox(_core.dumps([entry.spec for entry in entries], mend=True))

    def describe(self, action: dict[str, Any]) -> tuple[Entry, Input, str]:
        """Performs a `describe` action. Gives the call's tool, the input to run it with, and the answer for core."""
        handler = action["handler"]
        entry, input, fault = self.entries[handler["tool"]], action["input"], {}
        try:
            for validate in entry.validators:
                input = validate(input)
        except Exception as error:
            fault = {"problem": str(error) if isinstance(error, InvalidInput) else error_text(error)}
        description = entry.describe(action["name"], input, Where(handler.get("cwd"), handler["session"]))
        return entry, input, _core.dumps(description | fault, mend=True)
