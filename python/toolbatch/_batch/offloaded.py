"""The work that an async writer hands to threads. Cancelling its task does not stop that, so it is followed.

There is no hook for this, so two functions are wrapped: the event loop's `run_in_executor`, which `asyncio.to_thread`
calls too, and the one behind anyio's `to_thread`. For any code but a writer's they do just what they did.
"""

from __future__ import annotations

import asyncio
import contextvars
import functools
import sys
from collections.abc import Awaitable, Callable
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
    if offloaded is None:
        return
    _wrap(asyncio.get_running_loop(), "run_in_executor", _run_in_executor)
    # The official SDK's async tools use anyio, which before 4.17 leaves its thread behind too.
    if backend_of_anyio := getattr(sys.modules.get("anyio.to_thread"), "get_async_backend", None):
        _wrap(backend_of_anyio("asyncio"), "run_sync_in_worker_thread", _run_in_anyio_thread)


def when_all_done(jobs: list[Future[Any]], then: Callable[[], object]) -> None:
    """It needs no event loop, which may have been closed by then."""
    unfinished = next((job for job in jobs if not job.done()), None)
    if unfinished is None:
        then()
    else:
        unfinished.add_done_callback(lambda _: when_all_done(jobs, then))


def _wrap(owner: Any, name: str, wrapper: Callable[..., object]) -> None:
    original = getattr(owner, name)
    if getattr(original, "func", None) is not wrapper:
        # As a class's attribute, it must not be bound.
        wrapped = functools.partial(wrapper, owner, original)
        setattr(owner, name, staticmethod(wrapped) if isinstance(owner, type) else wrapped)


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
    # An executor that shuts down may drop the work.
    run_in_executor(None, _perform, job, function).add_done_callback(lambda _: job.cancel())
    return job


async def _run_in_anyio_thread(
    _: object, original: Callable[..., Awaitable[object]], func: Callable[..., object], args: Any, **options: object
) -> object:
    offloaded = _FOLLOWER.get()
    if offloaded is None:
        return await original(func, args, **options)
    job: Future[Any] = Future()
    waiter = asyncio.get_running_loop().create_future()
    offloaded.add(job, waiter)

    def work() -> object:
        _perform(job, lambda: func(*args))
        return None if job.cancelled() else job.result()

    try:
        return await original(work, (), **options)
    finally:
        waiter.cancel()
        job.cancel()


def _perform(job: Future[Any], function: Callable[[], object]) -> None:
    if not job.set_running_or_notify_cancel():
        return
    try:
        job.set_result(function())
    except BaseException as error:
        job.set_exception(error)
