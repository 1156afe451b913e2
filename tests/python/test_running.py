"""Running a batch: threads and tasks, callbacks, approval and streams."""

import asyncio
import contextvars
import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import anthropic
import pytest
from support import PATIENCE, REQUEST, ROOT, call, contents, events_of, sse, statuses, text

from toolbatch import Approval, Context, ToolbatchError, Toolbox, Toolset, check, tool
from toolbatch._batch import threads

USER = contextvars.ContextVar("user")


@tool(read_only=True)
def echo(words: str):
    return words


@tool(approval=True, writes=["path"])
def delete(path: str):
    return f"Deleted {path}"


def test_blocking_and_async_tools_overlap_with_their_callers_variables(way):
    barrier = threading.Barrier(16, timeout=PATIENCE)

    @tool(read_only=True)
    def blocking():
        user = USER.get()
        USER.set("changed")
        barrier.wait()
        return user

    @tool(read_only=True)
    async def awaiting():
        await asyncio.to_thread(barrier.wait)
        return USER.get()

    USER.set("ada")
    reply = [call(f"c{index}", "awaiting" if index < 3 else "blocking") for index in range(16)]
    assert contents(way.run(Toolbox([blocking, awaiting]), reply)) == ["ada"] * 16
    assert USER.get() == "ada"


def test_threads_are_used_again_without_their_last_calls_variables_and_end_when_idle(monkeypatch):
    monkeypatch.setattr(threads, "IDLE_SECONDS", 0.2)
    used = []

    def note():
        used.append(threading.current_thread())
        before = USER.get(None)
        USER.set("left behind")
        return before

    tools = Toolbox([note])
    for _ in range(20):
        assert contents(contextvars.Context().run(tools.run, [call("a", "note")])) == [None]
    assert len(set(used)) < 20
    used[-1].join(PATIENCE)
    assert not used[-1].is_alive()


def test_blocking_callers_use_their_event_loops_again_one_at_a_time_and_close_idle_ones(monkeypatch):
    monkeypatch.setattr(threads, "IDLE_SECONDS", 0.2)
    used, both_declaring = [], threading.Barrier(2, timeout=PATIENCE)

    def reads(input):
        used.append((asyncio.get_running_loop(), threading.current_thread()))
        if input["words"] == "together":
            both_declaring.wait()
        return []

    tools = Toolbox([tool(echo, reads=reads)])
    for _ in range(20):
        tools.run([call("a", "echo", words="alone")])
    assert len(set(used)) < 20
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(tools.run, [[call("a", "echo", words="together")]] * 2))
    assert not both_declaring.broken
    for loop, thread in used:
        thread.join(PATIENCE)
        assert loop.is_closed()
    assert contents(tools.run([call("a", "echo", words="later")])) == ["later"]


def test_async_tools_run_on_the_callers_loop_or_on_one_that_lasts():
    loops = []

    async def note():
        loops.append(asyncio.get_running_loop())

    def hidden():
        return note()

    async def main():
        await tools.arun(reply)
        # As in a notebook.
        tools.run(reply)
        return asyncio.get_running_loop()

    tools, reply = Toolbox([note, hidden]), [call("a", "note"), call("b", "hidden")]
    own = asyncio.run(main())
    tools.run(reply)
    assert loops == [own] * 2 + [loops[2]] * 4
    assert loops[2].is_running()


def test_callbacks_run_in_the_callers_thread_in_order(way):
    heard = []

    @tool(approval=True)
    def count(context: Context):
        context.progress("soon")
        yield 1
        yield 2
        return "Counted."

    def note(what):
        heard.append((what, threading.current_thread()))
        return True

    def on_event(event):
        note(event.progress or event.result or event.type)

    options = {"on_text": note, "approve": lambda pending: note(pending.id), "on_event": on_event}
    result = way.run(Toolbox([count]), {"content": [text("Counting."), call("a", "count")]}, **options)
    steps = ["Counting.", "a", "start", "soon", 1, 2, result.message["content"][0]]
    assert heard == [(step, threading.current_thread()) for step in steps]
    assert contents(result) == ["Counted."]
    assert time.time() - PATIENCE < result.calls[0].started_at <= result.calls[0].ended_at < time.time() + PATIENCE


def test_async_listeners_are_awaited_one_at_a_time_and_their_errors_only_logged(way, caplog):
    heard = []

    async def lines():
        yield "one"
        yield "two"

    async def on_event(event):
        await asyncio.sleep(0.02 if event.type == "start" else 0)
        heard.append(event.progress or event.type)
        raise ValueError("The screen is gone.")

    assert contents(way.run(Toolbox([lines], on_event=on_event), [call("a", "lines")])) == ["one\ntwo"]
    assert heard == ["start", "one", "two", "settle"]
    assert caplog.text.count("ValueError: The screen is gone.") == 4


def test_other_calls_go_on_while_a_blocking_caller_decides():
    finished = threading.Event()
    reply = [call("a", "delete", path="x"), call("b", "step", path="y"), call("c", "last", path="y")]
    steps = [tool(lambda path: None, name="step"), tool(lambda path: finished.set(), name="last")]
    tools = Toolbox([delete, *(tool(step, writes=["path"]) for step in steps)])
    assert statuses(tools.run(reply, approve=lambda pending: finished.wait(PATIENCE))) == ["ok"] * 3


def test_approval_can_deny_edit_or_fail(way):
    answers = iter([Approval(False, reason="Not that."), Approval(True, input={"path": "tmp"}), "yes"])
    reply = [call(id, "delete", path=id) for id in "abcd"]
    result = way.run(Toolbox([delete]), reply, approve=lambda pending: next(answers), serial_approval=True)
    assert statuses(result) == ["denied", "ok", "denied", "denied"]
    assert "Not that." in contents(result)[0]
    assert contents(result)[1][0] == text("Deleted tmp")
    assert "StopIteration" in contents(result)[3]
    edited = way.run(Toolbox([delete]), reply[:1], approve=lambda pending: Approval(True, input={"path": 7}))
    assert statuses(edited) == ["invalid"]


@pytest.mark.parametrize(("is_serial", "most"), [(False, 3), (True, 1)])
def test_async_approvals_overlap_unless_they_are_serial(way, is_serial, most):
    open_now, widths = set(), []

    async def approve(pending):
        open_now.add(pending.id)
        widths.append(len(open_now))
        while max(widths) < most:  # noqa: ASYNC110
            await asyncio.sleep(0.001)
        await asyncio.sleep(0.01)
        open_now.remove(pending.id)
        return True

    reply = [call(id, "delete", path=id) for id in "abc"]
    assert statuses(way.run(Toolbox([delete]), reply, approve=approve, serial_approval=is_serial)) == ["ok"] * 3
    assert max(widths) == most


def test_a_paused_batch_moves_between_python_and_javascript():
    library = ROOT / "dist/node.js"
    if not library.exists():
        pytest.skip("the npm library is not built")
    script = f"""
        import {{ toolbox }} from {json.dumps(library.as_uri())};
        const [reply, resume] = JSON.parse(process.argv[1]);
        const tools = toolbox({{
            echo: {{ readOnly: true, run: () => "From JavaScript" }},
            delete: {{ approval: true, writes: ["path"], run: () => "Deleted in JavaScript" }},
        }});
        console.log(JSON.stringify(await tools.run(reply, resume ? {{ resume, approve: () => true }} : {{}})));
    """

    def in_javascript(*arguments):
        command = ["node", "--input-type=module", "--eval", script, json.dumps(arguments)]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    tools, reply = Toolbox([echo, delete]), [call("a", "echo", words="From Python 🙂"), call("b", "delete", path="x")]
    paused = tools.run(reply).paused
    assert paused["pending"] == [{"id": "b", "name": "delete", "input": {"path": "x"}}]
    there = in_javascript(reply, paused)["message"]["content"]
    assert [block["content"] for block in there] == ["From Python 🙂", "Deleted in JavaScript"]
    here = tools.run(reply, resume=json.dumps(in_javascript(reply)["paused"]).encode(), approve=lambda pending: True)
    assert contents(here) == ["From JavaScript", "Deleted x"]


def test_bad_replies_and_options_are_refused(way):
    async def forgotten(): ...

    unawaited = forgotten()
    for reply in (None, "text", [{"id": "a", "name": "echo"}], unawaited):
        with pytest.raises(ToolbatchError) as raised:
            way.run(Toolbox([echo]), reply)
        assert raised.value.code == "invalid_argument"
    unawaited.close()
    wrong = {"strategy": "fast", "concurrency": 0, "signal": threading.Event(), "approve": True, "stopOnError": True}
    for name, value in wrong.items():
        with pytest.raises(ToolbatchError, match=f"{name}|{value}"):
            way.run(Toolbox([echo]), [], **{name: value})


STREAMS = {
    "events": lambda messages: messages.create(**REQUEST, stream=True),
    "helper": lambda messages: messages.stream(**REQUEST),
    "response": lambda messages: messages.with_streaming_response.create(**REQUEST, stream=True),
    "message": lambda messages: messages.create(**REQUEST),
}


@pytest.mark.parametrize("kind", STREAMS)
def test_the_sdks_message_and_each_of_its_streams_are_answered(serve, way, kind):
    blocks = [text("Echoing 🙂 twice."), call("a", "echo", words="Tromsø 🙂🙂"), call("b", "echo", words="b")]
    tools, shown = Toolbox([echo]), []
    source = STREAMS[kind](serve(blocks).client(way.is_async).messages)

    async def main():
        return await tools.arun(await source if asyncio.iscoroutine(source) else source, on_text=shown.append)

    result = asyncio.run(main()) if way.is_async else tools.run(source, on_text=shown.append)
    assert (contents(result), result.error) == (["Tromsø 🙂🙂", "b"], None)
    assert "".join(shown) == "Echoing 🙂 twice."
    assert (result.reply if kind == "response" else result.reply.to_dict())["content"] == blocks


def test_a_stream_that_has_been_read_from_is_answered_whole(serve):
    with serve([text("Echoing."), call("a", "echo", words="a")]).client().messages.stream(**REQUEST) as stream:
        next(stream.text_stream)
        result = Toolbox([echo]).run(stream)
    assert (contents(result), result.reply.content[0].text) == (["a"], "Echoing.")
    assert isinstance(result.reply, anthropic.types.Message)


@pytest.mark.parametrize("eager", [False, True])
def test_readers_start_while_the_reply_streams_and_writers_if_eager(way, eager):
    started, early = {"a": threading.Event(), "b": threading.Event()}, []

    def touch(context: Context):
        started[context.id].set()

    def stream():
        for event in events_of([call("a", "read"), call("b", "write"), text("So.")]):
            if event["type"] == "message_delta":
                early.extend([started["a"].wait(PATIENCE), started["b"].wait(PATIENCE if eager else 0.05)])
            yield event

    tools = Toolbox([tool(touch, name="read", reads=[]), tool(touch, name="write", writes=lambda input: "x")])
    heard = []
    assert statuses(way.run(tools, stream(), eager=eager, on_stream_event=heard.append)) == ["ok", "ok"]
    assert early == [True, eager]
    assert heard[-1] == {"type": "message_stop"}


def test_a_broken_stream_is_answered_if_it_had_calls_and_raises_if_not(way):
    async def stream(blocks):
        yield sse(list(events_of(blocks))[:-2]).encode()
        raise ConnectionResetError

    result = way.run(Toolbox([delete]), stream([call("a", "delete", path="x")]))
    assert isinstance(result.error, ConnectionResetError)
    assert check([*REQUEST["messages"], {"role": "assistant", "content": result.reply["content"]}, result.message])
    assert statuses(result) != ["ok"]
    with pytest.raises(ConnectionResetError):
        way.run(Toolbox([delete]), stream([text("So")]))


def test_a_disabled_action_does_not_run(way):
    browser = Toolset("browser", lambda *_: "Ran.", definition={"configs": {"navigate": {"enabled": False}}})
    result = way.run(Toolbox([browser]), [call("a", "navigate") | {"toolset_name": "browser"}])
    assert result.calls[0].status == "invalid"
