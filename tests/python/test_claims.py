"""Who waits for whom, across threads, event loops, toolboxes, sub-agents and processes."""

import asyncio
import contextlib
import contextvars
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import PATIENCE, REQUEST, Awaiting, Blocking, call, contents, statuses

from toolbatch import Context, Signal, Toolbox, tool
from toolbatch._batch import process


def editors(files):
    """Each loses an edit if two calls on one file overlap."""

    @tool(writes=["path"], name="append")
    def blocking(path: str, line: str):
        lines = files.get(path, [])
        time.sleep(0.0005)
        files[path] = [*lines, line]

    @tool(writes=["path"], name="append")
    async def awaiting(path: str, line: str):
        lines = files.get(path, [])
        await asyncio.sleep(0.0005)
        files[path] = [*lines, line]

    return blocking, awaiting


@contextlib.contextmanager
def holding(path, **options):
    """Another thread's batch is writing this path."""
    started, release = threading.Event(), threading.Event()
    hold = tool(lambda path: started.set() or release.wait(PATIENCE), name="hold", writes=["path"])
    with ThreadPoolExecutor() as pool:
        pool.submit(Toolbox([hold]).run, [call("a", "hold", path=path)], **options)
        started.wait(PATIENCE)
        try:
            yield
        finally:
            release.set()


@pytest.mark.parametrize("strategy", ["auto", "parallel"])
def test_no_edit_is_lost_across_threads_loops_and_toolboxes_unless_asked(strategy):
    files = {}

    def edit(number):
        way, editor = (Blocking(), Awaiting())[number % 2], editors(files)[number // 2 % 2]
        reply = [call(f"c{line}", "append", path=f"f{line % 2}", line=f"{number}.{line}") for line in range(10)]
        return statuses(way.run(Toolbox([editor]), reply, strategy=strategy))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(edit, range(20))) == [["ok"] * 10] * 20
    assert (len(files["f0"] + files["f1"]) == 200) == (strategy == "auto")


def test_scopes_do_not_wait_for_each_other(way):
    tools, reply = Toolbox(editors({})[:1], max_wait=0.01), [call("a", "append", path="f", line="")]
    with holding("f", scope="ada"):
        assert statuses(way.run(tools, reply, scope="bob")) == ["ok"]
        assert statuses(way.run(tools, reply, scope="ada")) != ["ok"]


def test_a_tools_limit_holds_over_all_batches():
    slots = threading.BoundedSemaphore(2)

    @tool(read_only=True, concurrency=2)
    def limited():
        assert slots.acquire(blocking=False)
        time.sleep(0.002)
        slots.release()

    tools, reply = Toolbox([limited]), [call(id, "limited") for id in "abcd"]
    with ThreadPoolExecutor(4) as pool:
        assert [statuses(result) for result in pool.map(tools.run, [reply] * 4)] == [["ok"] * 4] * 4


@pytest.mark.parametrize("is_async", [False, True])
def test_a_batch_inside_a_tool_has_that_calls_claims(way, is_async):
    files, inner = {}, [call("b", "append", path="f", line="inner")]
    other = Toolbox([editors(files)[1]], max_wait=1)

    def blocking(path: str):
        return statuses(other.run(inner))

    async def awaiting(path: str):
        return statuses(await other.arun(inner)) + statuses(other.run(inner))

    tools = Toolbox([tool(awaiting if is_async else blocking, name="outer", writes=["path"])])
    way.run(tools, [call("a", "outer", path="f")])
    assert files == {"f": ["inner"] * (1 + is_async)}


@pytest.mark.parametrize("is_async", [False, True])
def test_sub_agents_overlap_while_their_edits_do_not(serve, way, is_async):
    files, barrier, heard = {}, threading.Barrier(3, timeout=PATIENCE), []
    edits = [call(f"c{line}", "append", path="f", line="") for line in range(5)]
    clients = {id: serve(edits).client(is_async) for id in "abc"}

    def blocking(context: Context):
        barrier.wait()
        return context.loop(clients[context.id], **REQUEST).exit

    async def awaiting(context: Context):
        await asyncio.to_thread(barrier.wait)
        return (await context.aloop(clients[context.id], **REQUEST)).exit

    def note(event):
        heard.append((event.parent, threading.current_thread()))
        return True

    agent = tool(awaiting if is_async else blocking, name="task", delegates=True)
    tools = Toolbox([agent, tool(editors(files)[0], approval=True)], approve=note, on_event=note)
    client = serve([call(id, "task") for id in "abc"]).client(way.is_async)
    result = way.loop(tools, client, **REQUEST, serial_approval=True)
    assert [block["content"] for block in result.messages[2]["content"]] == ["done"] * 3
    assert len(files["f"]) == 15
    assert set(heard) == {(parent, threading.current_thread()) for parent in (None, *"abc")}
    assert result.usage.input_tokens == 8


@pytest.mark.parametrize("declared", [{"writes": ["path"]}, {"delegates": True}, {}], ids=str)
def test_a_batch_in_a_tools_own_thread_has_its_claims_through_its_context(serve, way, declared):
    files, inner = {}, [call("b", "append", path="f", line="inner")]
    client, other = serve(inner).client(), Toolbox(editors(files)[:1])

    @tool(**declared)
    def outer(path: str, context: Context):
        with ThreadPoolExecutor() as pool:
            jobs = [
                pool.submit(context.run, inner, max_wait=PATIENCE),
                pool.submit(context.loop, client, **REQUEST, max_wait=PATIENCE),
                pool.submit(asyncio.run, context.arun(inner, max_wait=PATIENCE)),
                pool.submit(contextvars.copy_context().run, other.run, inner, max_wait=PATIENCE),
            ]
        return [job.exception() for job in jobs]

    result = way.run(Toolbox([outer, editors(files)[1]]), [call("a", "outer", path="f")])
    assert (contents(result), files) == (["[null,null,null,null]"], {"f": ["inner"] * 4})


def test_a_timeout_of_a_sub_agent_stops_its_calls(way):
    stopped = threading.Event()

    @tool(read_only=True)
    def wait(context: Context):
        if context.signal.wait(PATIENCE):
            stopped.set()

    @tool(delegates=True, timeout=0.3)
    def task(context: Context):
        context.run([call("b", "wait")])

    assert statuses(way.run(Toolbox([task, wait]), [call("a", "task")])) == ["timeout"]
    assert stopped.wait(PATIENCE / 2)


def test_an_async_tool_cannot_block_on_its_context(way):
    async def task(context: Context):
        context.run([])

    assert "must await `context.arun`" in contents(way.run(Toolbox([task]), [call("a", "task")]))[0]


def test_only_a_caller_that_blocks_an_event_loop_waits_with_a_bound():
    def seconds_to_wait():
        stop, timers = Signal(), []

        def on_event(event):
            timers.append(process.current().engine.poll_timeout())
            stop.abort()

        Toolbox(editors({})[:1]).run([call("a", "append", path="f", line="")], on_event=on_event, signal=stop)
        return timers[0] and timers[0][1]

    async def in_a_loop():
        return seconds_to_wait()

    with holding("f"):
        assert seconds_to_wait() is None
        assert 30 - PATIENCE < asyncio.run(in_a_loop()) <= 30


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_starts_with_no_claims_and_its_own_threads():
    @tool(timeout=0.01)
    async def hang():
        await asyncio.sleep(PATIENCE)

    def fork():
        if child := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        try:
            result = tools.run([call("b", "append", path="f", line=""), call("c", "hang")], max_wait=1)
            os._exit(0 if statuses(result) == ["ok", "timeout"] else 1)
        finally:
            os._exit(2)

    tools = Toolbox([editors({})[1], hang, tool(fork, reads=[])])
    tools.run([call("a", "hang")])
    with holding("f"):
        assert contents(tools.run([call("a", "fork")])) == ["0"]
