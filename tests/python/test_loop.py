import copy
import json

import anthropic
import pytest
from support import REQUEST, call, text

from toolbatch import Steering, ToolbatchError, Toolbox, check, partial_result, tool


@tool(read_only=True)
def get_weather(city: str):
    return f"Mild in {city}"


TOOLS = Toolbox([get_weather, tool(lambda: "Deployed", name="deploy", approval=True)])
CALLS = [text("Looking."), call("a", "get_weather", city="Oslo"), call("b", "get_weather", city="Lima")]


@pytest.mark.parametrize(
    ("platform", "stream"), [("", False), ("", True), ("Bedrock", False), ("Vertex", False), ("Vertex", True)]
)
def test_a_conversation_on_each_client(serve, way, platform, stream):
    api, shown, request = serve(CALLS), [], copy.deepcopy(REQUEST)
    result = way.loop(TOOLS, api.client(way.is_async, platform), **request, stream=stream, on_text=shown.append)
    assert (result.exit, result.reply.content[0].text, "".join(shown)) == ("done", "Done.", "Looking.Done.")
    assert [block["content"] for block in result.messages[2]["content"]] == ["Mild in Oslo", "Mild in Lima"]
    assert (result.usage.output_tokens, result.stats.widest) == (2, 2)
    assert [body["tools"] for body in api.bodies] == [TOOLS.definitions] * 2
    assert api.bodies[1]["messages"] == result.messages[:3]
    assert request == REQUEST


@pytest.mark.parametrize("stream", [False, True])
def test_either_loop_takes_either_client(serve, way, stream):
    client = serve(CALLS).client(not way.is_async).beta
    result = way.loop(TOOLS, client, **REQUEST, stream=stream)
    assert (len(result.messages), type(result.reply)) == (4, anthropic.types.beta.BetaMessage)


def test_the_sdks_own_arguments_reach_every_request(serve, way):
    api = serve(CALLS)
    own = {"name": "own", "input_schema": {"type": "object"}}
    arguments = {
        "messages": iter(REQUEST["messages"]),
        "tools": (definition for definition in [own]),
        "system": anthropic.omit,
        "extra_headers": {"x-trace": "7"},
        "extra_body": {"thread": {"type": "create"}, "novel": 1},
        "timeout": 30,
    }
    way.loop(TOOLS, api.client(way.is_async), **REQUEST | arguments)
    first, second = api.requests
    assert first["body"]["tools"] == [own, *TOOLS.definitions]
    assert second["body"]["thread"] == {"type": "continue", "previous_message_id": "msg_1"}
    assert (second["headers"]["x-trace"], second["body"]["novel"], second["status"]) == ("7", 1, 200)


def test_on_turn_steers(serve, way):
    api, turns = serve(CALLS, [text("Mild.")], CALLS), []
    answers = iter([Steering(request={"max_tokens": 9}), Steering(say="And tomorrow?"), Steering(stop=True)])

    async def on_turn(turn):
        turns.append((turn.reply.stop_reason, len(turn.messages), turn.usage.input_tokens))
        return next(answers)

    result = way.loop(TOOLS, api.client(way.is_async), **REQUEST, on_turn=on_turn)
    assert turns == [("tool_use", 3, 1), ("end_turn", 4, 2), ("tool_use", 7, 3)]
    assert [body["max_tokens"] for body in api.bodies] == [64, 9, 9]
    assert (result.exit, result.messages[4]) == ("stopped", {"role": "user", "content": "And tomorrow?"})


def test_on_turn_can_just_save(serve, way, tmp_path):
    file, client = tmp_path / "saved.json", serve(CALLS).client(way.is_async)
    result = way.loop(TOOLS, client, **REQUEST, on_turn=lambda turn: file.write_text(json.dumps(turn.messages)))
    assert (result.exit, json.loads(file.read_text())) == ("done", result.messages)


def test_a_paused_loop_goes_on(serve, way):
    api = serve([*CALLS, call("c", "deploy")])
    paused = way.loop(TOOLS, api.client(way.is_async), **REQUEST)
    assert (paused.exit, paused.paused["pending"][0]["id"]) == ("paused", "c")
    options = {"messages": paused.messages, "resume": paused.paused, "approve": lambda pending: True}
    result = way.loop(TOOLS, api.client(way.is_async), **REQUEST | options)
    assert (result.exit, result.messages[2]["content"][2]["content"]) == ("done", "Deployed")


def test_every_error_carries_the_history(serve, way):
    failures = [
        (anthropic.InternalServerError, {}),
        (ZeroDivisionError, {"on_turn": lambda turn: 1 / 0}),
        (ToolbatchError, {"on_turn": lambda turn: {"say": "A dict."}}),
    ]
    for kind, options in failures:
        client = serve(CALLS, {"status": 500, "message": "Down."}).client(way.is_async)
        with pytest.raises(kind) as raised:
            way.loop(TOOLS, client, **REQUEST, **options)
        assert len(raised.value.messages) == 3
        assert check(raised.value.messages)
        assert partial_result(raised.value).reply.stop_reason == "tool_use"


def test_what_cannot_work_is_refused_before_any_request(serve, way):
    api = serve()
    faulty = {"messages": "Hi", "max_turns": 0, "concurrency": 0, "strategy": "fast", "eager": 1, "resume": "{"}
    for name, value in faulty.items():
        with pytest.raises(ToolbatchError) as raised:
            way.loop(TOOLS, api.client(way.is_async), **REQUEST | {name: value})
        assert raised.value.code == ("invalid_paused" if name == "resume" else "invalid_argument")
    with pytest.raises(ToolbatchError, match="The client must be"):
        way.loop(TOOLS, api.client().messages, **REQUEST)
    assert api.requests == []
