import asyncio
import copy

import pytest
from support import REQUEST, call

from toolbatch import ToolbatchError, guard

BROKEN = REQUEST | {
    "messages": [
        *REQUEST["messages"],
        {"role": "assistant", "content": [call("a", "read")]},
        {"role": "user", "content": "Well?"},
    ]
}


def send(client, request):
    answer = client.messages.create(**request)
    return asyncio.run(answer) if asyncio.iscoroutine(answer) else answer


@pytest.mark.parametrize("platform", ["", "Bedrock", "Vertex"])
def test_a_request_is_repaired_before_it_is_signed(serve, way, platform):
    api, told, request = serve(), [], copy.deepcopy(BROKEN)
    middleware = guard(on_repair=lambda changes, report: told.append(([one.rule for one in changes], report.ok)))
    assert send(api.client(way.is_async, platform, middleware=[middleware]), request).content[0].text == "Done."
    assert told == [(["missing-result"], True)]
    assert request == BROKEN


def test_a_valid_request_goes_out_as_it_was(serve, way):
    api = serve()
    send(api.client(way.is_async), REQUEST)
    send(api.client(way.is_async, middleware=[guard()]).beta, REQUEST)
    plain, guarded = api.requests
    assert guarded["text"] == plain["text"]


def test_it_can_refuse_instead(serve, way):
    api = serve()
    with pytest.raises(ToolbatchError, match="The API would reject") as raised:
        send(api.client(way.is_async, middleware=[guard(mode="raise")]), BROKEN)
    assert (raised.value.code, raised.value.report.diagnostics[0].rule) == ("invalid_request", "missing-result")
    assert api.requests == []


def test_thinking_goes_when_the_api_says_that_the_repair_has_invalidated_it(serve, way):
    thought = {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "old"}]}
    thought["content"].append({"type": "text", "text": "Yes."})
    request = BROKEN | {"messages": [*BROKEN["messages"], thought, {"role": "user", "content": "Go on."}]}
    api = serve()
    send(api.client(way.is_async, middleware=[guard()]), request)
    assert [(sent["status"], "Hm." in sent["text"]) for sent in api.requests] == [(400, True), (200, False)]


def test_an_async_listener_is_awaited_by_an_async_client_and_refused_by_the_other(serve):
    told = []

    async def on_repair(changes, report):
        told.append(len(changes))

    send(serve().client(True, middleware=[guard(on_repair=on_repair)]), BROKEN)
    with pytest.raises(ToolbatchError, match="async client"):
        send(serve().client(middleware=[guard(on_repair=on_repair)]), BROKEN)
    assert told == [1]


def test_a_request_that_it_cannot_check_is_not_skipped_silently():
    import anthropic
    import httpx2

    transport = httpx2.MockTransport(lambda request: httpx2.Response(200, json={}))
    options = {"base_url": "http://127.0.0.1", "http_client": httpx2.Client(transport=transport)}
    client = anthropic.Anthropic(api_key="none", middleware=[guard()], **options)
    with pytest.warns(UserWarning, match="Message Batch"):
        client.messages.batches.create(requests=[{"custom_id": "a", "params": BROKEN}])
