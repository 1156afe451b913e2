"""The work that an async writer hands to executors. Cancelling its task does not stop that, so it is followed.

asyncio has no hook for this. The event loop's `run_in_executor`, which `asyncio.to_thread` calls too, is therefore
wrapped. For any code but a writer's it does just what it did.
"""

from __future__ import annotations

import asyncio
import contextvars
import functools
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

RunInExecutor = Callable[..., "asyncio.Future[Any]"]


class Offloaded:
    """The unfinished jobs of one call."""

    def __init__(self) -> None:
        self._waiters: dict[Future[Any], asyncio.Future[Any]] = {}

    def add(self, job: Future[Any], waiter: asyncio.Future[Any]) -> None:
        self._waiters[job] = waiter
        job.add_done_callback(self._waiters.pop)

    def unfinished(self, *, has_succeeded: bool) -> list[Future[Any]]:
        """A job that a tool leaves running on purpose, such as a server, is no part of its call."""
        return [job for job, waiter in self._waiters.copy().items() if waiter.cancelled() or not has_succeeded]


_FOLLOWER: contextvars.ContextVar[Offloaded | None] = contextvars.ContextVar("toolbatch.offloaded", default=None)


def follow(offloaded: Offloaded | None) -> None:
    """From now on, that is told of the jobs of this task, and of the tasks that it starts."""
    _FOLLOWER.set(offloaded)
    loop: Any = asyncio.get_running_loop()
    if offloaded and getattr(loop.run_in_executor, "func", None) is not _run_in_executor:
        loop.run_in_executor = functools.partial(_run_in_executor, loop, loop.run_in_executor)


def after(jobs: list[Future[Any]], then: Callable[[], object]) -> None:
    """It needs no event loop, which may have been closed by then."""
    unfinished = next((job for job in jobs if not job.done()), None)
    if unfinished is None:
        then()
    else:
        unfinished.add_done_callback(lambda _: after(jobs, then))


def _run_in_executor(
    loop: asyncio.AbstractEventLoop,
    original: RunInExecutor,
    executor: Executor | None,
    func: Callable[..., object],
    *args: object,
) -> asyncio.Future[Any]:
    offloaded = _FOLLOWER.get()
    if offloaded is None:
        return original(executor, func, *args)
    job = executor.submit(func, *args) if executor else _submit_to_default(original, lambda: func(*args))
    waiter = asyncio.wrap_future(job, loop=loop)
    offloaded.add(job, waiter)
    return waiter


def _submit_to_default(run_in_executor: RunInExecutor, function: Callable[[], object]) -> Future[Any]:
    """A loop keeps its default executor, and that one's futures, to itself."""
    job: Future[Any] = Future()

    def work() -> None:
        if not job.set_running_or_notify_cancel():
            return
        try:
            job.set_result(function())
        except BaseException as error:
            job.set_exception(error)

    # An executor that shuts down may drop the work.
    run_in_executor(None, work).add_done_callback(lambda _: job.cancel())
    return job
