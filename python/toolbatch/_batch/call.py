"""Runs one call's tool: a blocking one in a thread of its own, and an async one as a task."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import threading
from collections.abc import AsyncGenerator, Callable, Generator
from dataclasses import dataclass, field
from typing import Any

from .._errors import ToolError
from .._tools.catalogue import Entry
from .._tools.declarations import Input
from .._tools.output import error_json, output_json
from .callers import Caller
from .offloaded import Offloaded, follow, when_all_done
from .signal import Signal
from .tasks import start_task
from .threads import delay_exit, start_thread


@dataclass
class Call:
    """What this side keeps of one call."""

    id: str
    name: str
    entry: Entry
    input: Input
    """After validation."""
    signal: Signal = field(default_factory=Signal)
    error: BaseException | None = None
    started_at: float | None = None
    """Known only where someone listens to events."""
    was_shown: bool = False
    """An approver has seen its input, so a later description is of an edit."""


@dataclass
class Execution:
    call: Call
    caller: Caller
    context: object
    may_write: bool
    progress: Callable[[object], None]
    settle: Callable[[bool, str | None], None]
    """Told once, when the tool has really ended: whether it succeeded, and its output."""
    has_ended: bool = False
    offloaded: Offloaded = field(default_factory=Offloaded)

    def start(self) -> None:
        try:
            if self.call.entry.source.is_async:
                self._start_task(self._run)
            else:
                self._start_thread()
        except Exception as error:
            self._raised(error)

    def _run(self) -> object:
        return self.call.entry.source.run(self.call.name, self.call.input, self.context)

    def _start_thread(self) -> None:
        if not self.may_write:
            start_thread(self._block)
            return
        has_returned = threading.Event()

        def work() -> None:
            try:
                self._block()
            finally:
                has_returned.set()

        start_thread(work)
        # Once its caller has stopped waiting, an exit would cut a writer off in the middle of its work.
        self.call.signal.on_abort(lambda: delay_exit(has_returned))

    def _block(self) -> None:
        try:
            output = self._run()
            if inspect.isawaitable(output) or inspect.isasyncgen(output):
                self._start_task(lambda: output)
            else:
                self._returned(self._drain(output) if inspect.isgenerator(output) else output)
        except BaseException as error:
            self._raised(error)

    def _start_task(self, begin: Callable[[], Any]) -> None:
        async def work() -> None:
            try:
                follow(self.offloaded if self.may_write else None)
                output = begin()
                self._returned(await (self._drain_async(output) if inspect.isasyncgen(output) else output))
            except BaseException as error:
                self._raised(error)
                if isinstance(error, KeyboardInterrupt):
                    raise

        source = self.call.entry.source
        if source.loop in self.caller.blocked:
            raise ToolError("The tool cannot run, since `run` or `loop` blocks its event loop. Use `arun` or `aloop`.")
        # MCP never confirms that a call has stopped. A writer is left to finish, and so keeps its claim.
        signal = Signal() if source.server is not None and self.may_write else self.call.signal
        loop = source.loop or self.caller.event_loop
        is_over = threading.Event()

        def end() -> None:
            # A task that is cancelled before its first step runs none of `work`.
            self._raised(asyncio.CancelledError())
            is_over.set()

        start_task(loop, work, signal, end)
        # Any other loop may stop before the task ends, and the process would then never exit.
        if self.may_write and self.caller.process.is_background(loop):
            signal.on_abort(lambda: delay_exit(is_over))

    def _drain(self, generator: Generator[object, Any, object]) -> object:
        """Each item is progress. The output is what the generator returns, or else all of its items."""
        items: list[object] = []
        with contextlib.closing(generator):
            while not self.call.signal.aborted:
                try:
                    items.append(next(generator))
                except StopIteration as end:
                    return _gathered(items) if end.value is None else end.value
                self.progress(items[-1])
        return None

    async def _drain_async(self, generator: AsyncGenerator[object, Any]) -> object:
        items: list[object] = []
        async with contextlib.aclosing(generator):
            async for item in generator:
                items.append(item)
                self.progress(item)
                if self.call.signal.aborted:
                    break
        return _gathered(items)

    def _returned(self, output: object) -> None:
        # Written at once, so that a later change to the value is not sent.
        json = None if output is None else output_json(output)
        self._end(True, json)

    def _raised(self, error: BaseException) -> None:
        if self.has_ended:
            return
        if not self.call.signal.aborted:
            self.call.error = error
        self._end(False, error_json(error))

    def _end(self, succeeded: bool, json: str | None) -> None:
        self.has_ended = True
        jobs = self.offloaded.unfinished(has_succeeded=succeeded and not self.call.signal.aborted)
        if jobs:
            have_ended = threading.Event()
            when_all_done(jobs, have_ended.set)
            self.call.signal.on_abort(lambda: delay_exit(have_ended))
        when_all_done(jobs, lambda: self.settle(succeeded, json))


def _gathered(items: list[Any]) -> object:
    if not items:
        return None
    if len(items) == 1:
        return items[0]
    return "\n".join(items) if all(isinstance(item, str) for item in items) else items
