"""LangChain's live messages, judged by LangGraph and by the requests that LangChain makes of them."""

import copy
import dataclasses
import json
import re
import threading

import pytest
from langchain_anthropic import ChatAnthropic
from langchain_core.load import dumpd, load
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    ToolMessage,
    messages_from_dict,
    messages_to_dict,
)
from langchain_core.prompt_values import ChatPromptValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.prebuilt import create_react_agent
from langgraph.types import StateSnapshot
from support import call, text

from toolbatch import ToolbatchError, check, explain, repair, stats, trim

pytestmark = pytest.mark.filterwarnings("ignore:create_react_agent", "ignore:The function `load`")


def read(path: str) -> str:
    """Read a file."""
    return path


def listed(id):
    return {"id": id, "name": "read", "args": {"path": "p"}}


def stated(id):
    return call(id, "read", path="p")


def ai(*ids, kind=AIMessage):
    return kind([text("Reading."), *map(stated, ids)], tool_calls=list(map(listed, ids)))


def answer(id, content=None, /, **more):
    return ToolMessage(content or f"KEEP_{id[-1]}", tool_call_id=id, **more)


def agent_of(api, **options):
    model = ChatAnthropic(model="claude-opus-5", base_url=api.url, api_key="none", max_retries=0, max_tokens=64)
    return create_react_agent(model, [read], **options)


def assert_accepted(api, messages):
    agent_of(api).invoke({"messages": copy.deepcopy(messages)})
    assert check(api.bodies[-1]).ok
    return api.requests[-1]["text"]


ASKS, LATER = HumanMessage("KEEP_question"), HumanMessage("KEEP_later")
VALID = {
    "a batch stored twice over": [SystemMessage("Be brief."), ASKS, ai("a", "b"), answer("b"), answer("a")],
    "calls that are only listed": [ASKS, AIMessage("", tool_calls=[listed("a")]), answer("a")],
    "plain messages among live ones": [
        "Hi.",
        ("user", "Go."),
        ai("a"),
        {"role": "tool", "tool_call_id": "a", "content": "ok"},
    ],
}
BROKEN = {
    "an unanswered call": ("missing-result", [ASKS, ai("a", "b"), answer("b"), LATER]),
    "among plain messages": (
        "missing-result",
        [("user", "KEEP_pair"), ai("a"), {"role": "user", "content": "KEEP_dict"}],
    ),
    "a call only in the content": ("missing-result", [ASKS, AIMessage([stated("a")])]),
    "a result without its call": ("orphan-result", [ASKS, answer("a"), ai("b"), answer("b")]),
    "a user message inside a batch": ("content-before-results", [ASKS, ai("a"), LATER, answer("a")]),
    "two results": ("duplicate-result", [ASKS, ai("a"), answer("a"), answer("a", "KEEP_again")]),
    "copies with two ids": ("call-copies", [ASKS, AIMessage([stated("a")], tool_calls=[listed("b")]), answer("a")]),
    "one id stored twice": ("duplicate-id", [ASKS, ai("a", "a"), answer("a"), answer("a", "KEEP_again")]),
    "another provider's id": ("id-pattern", [ASKS, ai("read:0"), answer("read:0")]),
    "a streamed reply": ("id-pattern", [ASKS, ai("read:0", kind=AIMessageChunk), answer("read:0")]),
    "unsigned thinking": (
        "thinking-signature",
        [ASKS, AIMessage([{"type": "thinking", "thinking": "Hm."}, text("Yes.")]), LATER],
    ),
}


@pytest.mark.parametrize("messages", VALID.values(), ids=VALID)
def test_a_valid_history_passes(messages, serve):
    report = check(messages)
    assert (report.dialect, report.diagnostics) == ("langchain", [])
    assert repair(messages).output is messages
    assert_accepted(serve(), messages)


@pytest.mark.parametrize(("rule", "messages"), BROKEN.values(), ids=BROKEN)
def test_a_repair_is_accepted_and_keeps_every_word(rule, messages, serve):
    before = copy.deepcopy(messages)
    assert rule in [found.rule for found in check(messages).diagnostics]
    output = repair(messages).output
    assert messages == before
    assert repair(output).output is output
    for message in output:
        assert any(message is old for old in messages) or (isinstance(message, BaseMessage) and message not in messages)
    sent = assert_accepted(serve(), output)
    assert [word for word in re.findall(r"KEEP_\w+", str(messages)) if word not in sent] == []


def test_a_changed_message_keeps_its_class_and_all_else_that_it_holds():
    class Traced(AIMessage):
        trace: object = None

    lock = threading.Lock()
    asked = ai("read:0", "b", kind=lambda *content, **more: Traced(*content, **more, trace=lock))
    state = {"messages": [ASKS, asked, answer("read:0", artifact=lock, id="m"), answer("gone")], "step": 3}
    output = repair(state).output
    first, edited, renamed, *_ = messages = output["messages"]
    assert list(map(type, messages)) == [HumanMessage, Traced, ToolMessage, ToolMessage, HumanMessage]
    assert first is ASKS
    assert edited.trace is renamed.artifact is lock
    assert edited.tool_calls[1] is asked.tool_calls[1]
    assert edited.content[1]["id"] == edited.tool_calls[0]["id"] == renamed.tool_call_id != "read:0"
    assert (renamed.id, output["step"], asked.tool_calls[0]["id"]) == ("m", 3, "read:0")


@dataclasses.dataclass(frozen=True)
class State:
    messages: list
    drafts: tuple = ()


def snapshot(messages):
    return StateSnapshot({"messages": messages}, (), {}, None, None, None, (), ())


ENVELOPES = {
    "another key": (lambda messages: {"chat_history": messages, "input": LATER}, lambda whole: whole["chat_history"]),
    "nested": (lambda messages: {"values": {"messages": messages}}, lambda whole: whole["values"]["messages"]),
    "updates": (lambda messages: [{"agent": State(messages)}], lambda whole: whole[0]["agent"].messages),
    "a list of prompts": (lambda messages: {"messages": [messages]}, lambda whole: whole["messages"][0]),
    "a prompt value": (lambda messages: ChatPromptValue(messages=messages), lambda whole: whole.messages),
    "a dataclass": (lambda messages: State(messages, drafts=(LATER,)), lambda whole: whole.messages),
    "a snapshot": (snapshot, lambda whole: whole.values["messages"]),
}


@pytest.mark.parametrize(("wrap", "unwrap"), ENVELOPES.values(), ids=ENVELOPES)
def test_messages_inside_another_object_come_back_live_in_a_copy_of_it(wrap, unwrap):
    messages = [ASKS, ai("read:0"), LATER]
    whole = wrap(messages)
    repaired = repair(whole)
    first, edited, added, last = output = unwrap(repaired.output)
    assert (repaired.output, repaired.converted) == (wrap(output), False)
    assert (type(repaired.output), type(edited), type(added)) == (type(whole), AIMessage, ToolMessage)
    assert (id(first), id(last), added.tool_call_id) == (id(ASKS), id(LATER), edited.tool_calls[0]["id"])
    assert unwrap(whole) == [ASKS, ai("read:0"), LATER]
    assert repair(repaired.output).output is repaired.output

    messages, counted = [ASKS, ai("a"), answer("a"), ai("b"), answer("b")], set()
    trimmed = trim(wrap(messages), max_tokens=3, count=lambda message: counted.add(type(message)) or 1).output
    assert list(map(id, unwrap(trimmed))) == list(map(id, [ASKS, *messages[-2:]]))
    assert counted == {HumanMessage, AIMessage, ToolMessage}


def test_what_surrounds_the_messages_is_kept_and_counts_towards_max_bytes():
    lock, messages = threading.Lock(), [ASKS, ai("a"), answer("a", "x" * 10_000), ai("b"), answer("b")]
    assert len(trim({"chat_history": messages}, max_bytes=15_000).output["chat_history"]) == 5
    output = trim({"chat_history": messages, "notes": "x" * 10_000, "lock": lock}, max_bytes=15_000).output
    assert (len(output["chat_history"]), output["lock"]) == (3, lock)


def test_a_single_message_and_a_dicts_values_come_back_live():
    for history in (ai("a"), {"first": ai("a")}.values()):
        assert list(map(type, repair(history).output)) == [AIMessage, ToolMessage]


@pytest.mark.parametrize(
    ("whole", "places"),
    [({"old": [ASKS], "new": {"messages": [ASKS]}}, "`old`, `new.messages`"), ({"output": ai("a")}, "`output`")],
)
def test_messages_that_are_not_one_list_are_refused_and_never_become_dicts(whole, places):
    for edit in (repair, lambda history: trim(history, max_messages=1)):
        with pytest.raises(ToolbatchError, match=f"LangChain's messages at {places}, where one list"):
            edit(whole)


def test_stored_and_printed_messages_are_judged_alike_and_load_again():
    messages = BROKEN["an unanswered call"][1]
    repaired = repair(messages).output
    assert messages_from_dict(repair(messages_to_dict(messages)).output) == repaired
    assert load(json.loads(repair(json.dumps(dumpd(messages))).output), allowed_objects="messages") == repaired
    assert [found.ids for found in check(repr(messages)).diagnostics] == [["a"]]


def test_trim_gives_the_same_objects_and_counts_live_ones(serve):
    messages = ["What type is it?", *(one for id in "abcd" for one in (ai(id), answer(id)))]
    counted = set()
    output = trim(messages, max_tokens=50, count=lambda message: counted.add(type(message)) or 10).output
    assert list(map(id, output)) == list(map(id, [messages[0], *messages[-4:]]))
    assert counted == {str, AIMessage, ToolMessage}
    assert stats(messages).calls == 4
    assert_accepted(serve(), output)


def test_a_stuck_thread_of_langgraph_goes_on_after_a_repair(serve):
    api, config = serve([stated("a"), stated("b")]), {"configurable": {"thread_id": "1"}}
    agent = agent_of(api, checkpointer=InMemorySaver())
    agent.invoke({"messages": ["Read both."]}, config, interrupt_before=["tools"])
    with pytest.raises(ValueError, match="INVALID_CHAT_HISTORY") as raised:
        agent.invoke({"messages": ["Never mind."]}, config)

    messages = agent.get_state(config).values["messages"]
    assert explain(raised.value, messages).rule == "missing-result"
    state = agent.invoke({"messages": [RemoveMessage(REMOVE_ALL_MESSAGES), *repair(messages).output]}, config)
    assert [message.type for message in state["messages"]] == ["human", "ai", "tool", "tool", "human", "ai"]
    assert check(api.bodies[-1]).ok
