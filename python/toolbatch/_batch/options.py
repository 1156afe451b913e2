"""Options: their defaults, what a nested batch inherits, and what core is told of them."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from typing_extensions import TypedDict

from .. import _core
from .._errors import invalid, limit, milliseconds
from .callers import Caller
from .results import Approval, CallEvent, PendingCall, Turn
from .signal import Signal

Strategy = Literal["auto", "parallel", "sequential"]
Decision = bool | Literal["defer"] | Approval

CALLBACKS = ("approve", "on_event", "on_text", "on_stream_event", "on_turn")
INHERITED = ("strategy", "stop_on_error", "concurrency", "max_wait", "max_output_bytes", "eager", "approve", "on_event")


class BatchOptions(TypedDict, total=False):
    """The options for which a toolbox can have defaults. A callback may be async."""

    strategy: Strategy | None
    stop_on_error: bool | None
    """`True` skips every later call after any failure, and `False` skips none."""
    concurrency: int | None
    """The most calls of this batch at once. The default is 16."""
    max_wait: float | None
    """Bounds every wait for another batch, in seconds."""
    max_output_bytes: int | None
    """Shortens the longest texts until the batch's outputs fit."""
    scope: str | int | None
    """Batches of different scopes never wait for each other. A server gives each user their own."""
    eager: bool | None
    """Calls that may write start while the reply streams, too."""
    approve: Callable[[PendingCall], Decision | Awaitable[Decision]] | None
    """`True` runs the call, `"defer"` pauses the batch, and anything else but an `Approval` denies it."""
    serial_approval: bool | None
    """Asks for one decision at a time, sub-agents' included."""
    on_event: Callable[[CallEvent], object] | None
    on_text: Callable[[str], object] | None
    """Gets the reply's text as it comes."""
    on_stream_event: Callable[[dict[str, Any]], object] | None


class RunOptions(BatchOptions, total=False):
    signal: Signal | None
    """Cancels the batch, which still gives a valid answer."""
    resume: Mapping[str, Any] | str | bytes | None
    """The `paused` of an earlier run of the same reply, or its JSON."""


class LoopOptions(RunOptions, total=False):
    max_turns: int | None
    """The most replies to ask for. The default is 100."""
    on_turn: Callable[[Turn], object] | None
    """Called after each reply has been answered. It may return a `Steering`."""


@dataclass(frozen=True)
class Hook:
    """A callback, with the caller in whose thread it runs."""

    function: Callable[[Any], object]
    caller: Caller
    parent: str | None = None
    """The id of the call that has passed it on."""

    def notify(self, value: object) -> None:
        self.caller.notify(lambda: self.function(value))

    async def call(self, value: object) -> Any:
        return await self.caller.call(lambda: self.function(value))


@dataclass(frozen=True)
class Settings:
    """Options as they apply to one batch or loop."""

    values: Mapping[str, Any] = field(default_factory=dict)
    hooks: Mapping[str, Hook] = field(default_factory=dict)
    signals: tuple[Signal, ...] = ()

    def with_own(self, options: Mapping[str, Any], caller: Caller) -> Settings:
        check_kinds(options)
        values = {name: value for name, value in options.items() if value is not None}
        hooks = {name: Hook(values.pop(name), caller) for name in CALLBACKS if name in values}
        signals = (values.pop("signal"),) if "signal" in values else ()
        return Settings({**self.values, **values}, {**self.hooks, **hooks}, self.signals + signals)

    def inside(self, call_id: str, signal: Signal) -> Settings:
        """For a batch or loop inside a call. Its events and decisions go to the same callbacks, with their parent."""
        values = {name: value for name, value in self.values.items() if name in INHERITED}
        hooks = {name: dataclasses.replace(hook, parent=call_id) for name, hook in self.hooks.items()}
        return Settings(values, {name: hook for name, hook in hooks.items() if name in INHERITED}, (signal,))

    def without_resume(self) -> Settings:
        return dataclasses.replace(self, values={**self.values, "resume": None})

    @property
    def is_aborted(self) -> bool:
        return any(signal.aborted for signal in self.signals)

    @property
    def paused_json(self) -> str | None:
        resume = self.values.get("resume")
        if isinstance(resume, bytes):
            return resume.decode(errors="replace")
        return resume if resume is None or isinstance(resume, str) else _core.dumps(resume)

    def for_core(self, folder: str | None) -> dict[str, object]:
        """See `RunOptions` in `crates/core/src/run/protocol.rs`."""
        option = self.values.get
        scope = option("scope")
        return {
            "strategy": option("strategy"),
            "stopOnError": option("stop_on_error"),
            "concurrency": limit("concurrency", option("concurrency"), 1),
            "maxWaitMs": milliseconds("max_wait", option("max_wait"), 0),
            "maxOutputBytes": limit("max_output_bytes", option("max_output_bytes"), 0),
            "eager": option("eager", False),
            "serialApproval": option("serial_approval", False),
            "scope": None if scope is None else str(scope),
            "resume": self.paused_json,
            "cwd": _working_folder(),
            "folder": folder,
            "reportsCalls": "on_event" in self.hooks,
            "reportsText": "on_text" in self.hooks,
            "reportsStream": "on_stream_event" in self.hooks,
        }


def check_kinds(options: Mapping[str, Any]) -> None:
    for name in CALLBACKS:
        if options.get(name) is not None and not callable(options[name]):
            raise invalid(f"`{name}` must be a function.")
    if not isinstance(options.get("signal"), Signal | None):
        raise invalid("`signal` must be a `toolbatch.Signal`.")
    if not isinstance(options.get("scope"), str | int | None):
        raise invalid("`scope` must be a string or a number.")


def _working_folder() -> str | None:
    """A tool may have deleted it."""
    try:
        return os.getcwd()
    except OSError:
        return None
