"""Options as they apply: what a nested batch inherits, and what core is told of them."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .. import _core
from .._arguments import limit, milliseconds
from .._errors import invalid
from .callers import Caller
from .signal import Signal

CALLBACKS = ("approve", "on_event", "on_text", "on_stream_event", "on_turn")
INHERITED = ("strategy", "stop_on_error", "concurrency", "max_wait", "max_output_bytes", "eager", "approve", "on_event")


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
        values = given(options)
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

    def check(self) -> None:
        """Refuses now what core would refuse when the first batch opens."""
        _core.check_run_options(_core.dumps(self.for_core(None), mend=True))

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


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """An option that is `None` leaves its default in force."""
    return {name: value for name, value in options.items() if value is not None}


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
