"""An async writer's work in a thread, which goes on when its task is cancelled."""

import asyncio
import contextlib
import contextvars
import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import anyio
import pytest
from support import PATIENCE, call, contents, statuses

from toolbatch import Signal, Toolbox, tool

POOL = ThreadPoolExecutor()
OFFLOADS = {
    "to_thread": asyncio.to_thread,
    "default executor": lambda work: asyncio.get_running_loop().run_in_executor(None, work),
    "own executor": lambda work: asyncio.get_running_loop().run_in_executor(POOL, work),
    "gathered": lambda work: asyncio.gather(asyncio.to_thread(work), asyncio.sleep(0)),
    "shielded": lambda work: asyncio.shield(asyncio.to_thread(work)),
    "anyio": anyio.to_thread.run_sync,
    "anyio, abandoned": lambda work: anyio.to_thread.run_sync(work, abandon_on_cancel=True),
}


class File:
    """Its first edit stands still between its read and its write, until a later edit has come to wait or to write."""

    def __init__(self):
        self.lines, self.has_read, self.release = [], threading.Event(), threading.Event()

    def edit_slowly(self):
        before = self.lines
        self.has_read.set()
        self.release.wait(PATIENCE)
        self.lines = [*before, "slow"]

    async def assert_no_edit_is_lost(self):
        def later():
            self.lines = [*self.lines, "later"]

        tools = Toolbox([tool(later, writes=lambda input: "offloaded")])
        await tools.arun([call("b", "later")], on_event=lambda event: event.type != "start" and self.release.set())
        assert self.lines == ["slow", "later"]


def writer(function, **declared):
    return Toolbox([tool(function, name="write", writes=lambda input: "offloaded", **declared)])


@pytest.mark.parametrize("how", ["timeout", "signal", "task"])
@pytest.mark.parametrize("offload", OFFLOADS.values(), ids=OFFLOADS)
def test_a_stopped_writer_keeps_its_claim_until_its_thread_ends(offload, how):
    file, stop = File(), Signal()

    async def write():
        await offload(file.edit_slowly)

    async def main():
        tools = writer(write, timeout=0.2 if how == "timeout" else PATIENCE)
        running = asyncio.create_task(tools.arun([call("a", "write")], signal=stop))
        await asyncio.to_thread(file.has_read.wait, PATIENCE)
        if how == "signal":
            stop.abort()
        elif how == "task":
            running.cancel()
        await asyncio.wait([running])
        await asyncio.sleep(0.01)
        await file.assert_no_edit_is_lost()

    asyncio.run(main())


def test_the_task_is_cancelled_at_once_and_the_claim_outlasts_its_event_loop():
    file, was_cancelled = File(), threading.Event()

    async def write():
        try:
            await asyncio.get_running_loop().run_in_executor(POOL, file.edit_slowly)
        except asyncio.CancelledError:
            was_cancelled.set()
            raise

    assert statuses(asyncio.run(writer(write, timeout=0.2).arun([call("a", "write")]))) == ["timeout"]
    assert was_cancelled.is_set()
    asyncio.run(file.assert_no_edit_is_lost())


def test_a_blocking_caller_gets_the_same():
    file = File()

    async def write():
        await asyncio.to_thread(file.edit_slowly)

    assert statuses(writer(write, timeout=0.2).run([call("a", "write")])) == ["timeout"]
    asyncio.run(file.assert_no_edit_is_lost())


def test_a_writer_that_gives_up_on_its_thread_ends_with_it():
    file, has_given_up = File(), asyncio.Event()

    async def write():
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(asyncio.to_thread(file.edit_slowly), 0.2)
        has_given_up.set()
        return "It took too long."

    async def main():
        running = asyncio.create_task(writer(write).arun([call("a", "write")]))
        await has_given_up.wait()
        await file.assert_no_edit_is_lost()
        assert contents(await running) == ["It took too long."]

    asyncio.run(main())


def test_nothing_is_held_by_a_readers_thread_a_job_that_never_began_or_one_left_on_purpose():
    release, ran = threading.Event(), []

    async def read():
        await asyncio.to_thread(release.wait, PATIENCE)

    async def serve():
        asyncio.get_running_loop().run_in_executor(None, release.wait, PATIENCE)

    async def queue():
        await asyncio.to_thread(ran.append, "queued")

    async def main():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2))
        reader = Toolbox([tool(read, name="write", reads=lambda input: "offloaded", timeout=0.05)])
        batches = [reader, writer(serve), writer(queue, timeout=0.05), writer(lambda: "Written.")]
        results = [await tools.arun([call("a", "write")], max_wait=PATIENCE / 4) for tools in batches]
        release.set()
        return [statuses(result)[0] for result in results]

    assert asyncio.run(main()) == ["timeout", "ok", "timeout", "ok"]
    assert ran == []


def test_results_errors_and_context_come_through_executors_as_ever(way):
    user = contextvars.ContextVar("user")

    async def write():
        user.set("Ada")
        with pytest.raises(ZeroDivisionError):
            await asyncio.to_thread(divmod, 1, 0)
        with pytest.raises(ZeroDivisionError):
            await anyio.to_thread.run_sync(divmod, 1, 0)
        assert await anyio.to_thread.run_sync(user.get) == "Ada"
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
            power = await asyncio.get_running_loop().run_in_executor(processes, pow, 2, 3)
        return f"{await asyncio.to_thread(user.get)} {power}"

    assert contents(way.run(writer(write), [call("a", "write")])) == ["Ada 8"]
