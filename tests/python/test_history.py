import collections
import copy
import dataclasses
import io
import json
import pickle
import random
import re
import sys
import threading
import types
from pathlib import Path

import anthropic
import pytest
from anthropic.types import Message, TextBlock, ToolUseBlock
from support import ROOT, call, snake, text

import toolbatch
from toolbatch import ToolbatchError, check, check_log, explain, repair, rules, stats, trim

FIXTURES = sorted((ROOT / "tests/fixtures/cases").glob("*.json"))


def broken(words="Hello"):
    return [
        {"role": "user", "content": words},
        {"role": "assistant", "content": [text(words), call("a", "read")]},
        {"role": "user", "content": f"{words}?"},
    ]


def rules_of(report):
    return [found.rule for found in report.diagnostics]


def code_of(function, *arguments, **options):
    with pytest.raises(ToolbatchError) as raised:
        function(*arguments, **options)
    return raised.value.code


def assert_forms_agree(request):
    before, written = copy.deepcopy(request), json.dumps(request)
    from_objects = repair(request)
    for form in (written, written.encode(), json.dumps(request, ensure_ascii=False, indent=1)):
        assert list(map(str, check(form).diagnostics)) == list(map(str, check(request).diagnostics))
        assert json.loads(repair(form).output) == from_objects.output
    assert request == before


@pytest.mark.parametrize("file", FIXTURES, ids=lambda file: file.stem)
def test_objects_text_and_bytes_give_the_same(file):
    assert_forms_agree(json.loads(file.read_bytes())["request"])


def test_recorded_requests_give_the_same_in_every_form():
    files = sorted((ROOT / "../shared/traffic").glob("*.jsonl"))
    if not files:
        pytest.skip("../shared is absent")
    requests = [json.loads(line)["request"] for file in files for line in file.read_bytes().splitlines()]
    with_messages = [request for request in requests if isinstance(request, dict) and request.get("messages")]
    for request in random.Random(1).sample(with_messages, 300):
        assert_forms_agree(request)


def test_every_rule_finds_its_example_in_objects():
    for rule in rules():
        assert rules_of(check(json.loads(rule.example))) == rules_of(check(rule.example)), rule.name


def test_untouched_messages_and_blocks_are_the_same_objects():
    block = ToolUseBlock(type="tool_use", id="a", name="read", input={})
    history = [broken()[0], {"role": "assistant", "content": [TextBlock(type="text", text=""), block]}, broken()[2]]
    output = repair(history).output
    assert output[0] is history[0]
    assert [kept is block for kept in output[1]["content"]] == [True]
    assert check(output)
    assert repair(output).output is output
    assert len(history[1]["content"]) == 2


def test_a_changed_block_of_the_sdk_keeps_its_other_fields():
    block = ToolUseBlock.model_construct(type="tool_use", id="a.1", name="read", input={"path": "x"})
    output = repair([broken()[0], {"role": "assistant", "content": [block]}, broken()[2]]).output
    mended = output[1]["content"][0]
    assert mended == call(output[2]["content"][0]["tool_use_id"], "read", path="x") != block.to_dict()
    assert mended["input"] is block.input


def test_the_sdks_responses_are_counted():
    replies = [Message.model_construct(role="assistant", content=[call("a", "f"), call("b", "f")])]
    assert (stats(replies).calls, stats(replies).calls_per_tool_turn) == (2, 2.0)


def test_other_containers_are_read_and_a_tuple_stays_one():
    ordered = tuple(collections.OrderedDict(message) for message in broken())
    request = types.MappingProxyType({"model": "claude-opus-5", "messages": collections.deque(ordered)})
    assert rules_of(check(request)) == ["missing-result"]
    assert rules_of(check({"messages": broken(), "tool_choice": anthropic.omit})) == ["missing-result"]
    assert repair(ordered).output == tuple(repair(broken()).output)
    assert repair(bytearray(json.dumps(broken()).encode())).output.__class__ is bytearray


@pytest.mark.parametrize("data", [Path("cat.png"), io.BytesIO(b"\x89PNG")])
def test_an_image_that_the_sdk_will_read_from_a_file_is_valid(data):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
    assert check([{"role": "user", "content": [image]}]).diagnostics == []


def test_values_that_json_lacks_survive_a_repair():
    input = {1: {2.5, None}, "when": float("nan"), "big": 10**30, "raw": b"\xff", "odd": object()}
    history = broken()
    history[1]["content"][1]["input"] = input
    assert repair(history).output[1]["content"][1]["input"] is input
    assert trim(history, max_bytes=10_000).output is history


@pytest.mark.parametrize(
    "words",
    [
        "plain",
        "Привет",
        "Привет" * 9,
        "Привет" * 9 + "\ud83d",
        " " * 200 + "é",
        "\u3000" * 200 + "é" * 200 + "\udc00",
        "🙂 ok 🙂" * 60,
        "🙂\ud83d!",
    ],
    ids=range(8),
)
def test_spans_slice_a_string(words):
    written = json.dumps(broken(words), ensure_ascii=False)
    (found,) = [found for found in check(written).diagnostics if found.rule == "missing-result"]
    spans = [found.span, *(place.span for place in found.related)]
    assert call("a", "read") in [json.loads(written[span.start : span.end]) for span in spans]
    assert json.loads(repair(written).output) == repair(broken(words)).output


@pytest.mark.parametrize("words", ["\u3000" * 200, "\u3000" * 200 + "é", "🙂" * 200], ids=range(3))
def test_wide_strings_are_judged_as_their_bytes_are(words):
    history = broken(words)
    history[1]["content"][1] |= {"id": words[-2:], "name": words, "input": {words: words}}
    assert_forms_agree(history)
    written, lines = json.dumps(history, ensure_ascii=False), [json.dumps(one, ensure_ascii=False) for one in history]
    for form in (written, "\n".join(lines), repr(history), f"\ufeff{written} // {words}"):
        assert repair(form).output == repair(form.encode()).output.decode()
    talk = [{"role": role, "content": f"{words}."} for role in ("user", "assistant") * 9]
    assert 3000 < len(trim(json.dumps(talk, ensure_ascii=False), max_bytes=5000).output.encode()) <= 5000


def test_the_spans_of_what_a_repair_leaves_are_in_its_output():
    request = {"messages": broken("🙂🙂"), "tools": [{"name": "not legal", "input_schema": {"type": "object"}}]}
    repaired = repair(json.dumps(request, ensure_ascii=False))
    span = repaired.report.diagnostics[-1].span
    assert json.loads(repaired.output[span.start : span.end]) == request["tools"][0]


@pytest.mark.parametrize(
    "input", [{"key": ["\ud83d"]}, {"\udc00": 1}, {"halves": "\ud83d" + "\ude42"}, {"long": "é" * 99 + "\ud83d"}]
)
def test_what_the_sdk_cannot_encode_is_mended(input):
    history = [broken()[0], {"role": "assistant", "content": [call("a", "read") | {"input": input}]}]
    assert "lone-surrogate" in rules_of(check(history))
    json.dumps(repair(history).output, ensure_ascii=False).encode()


def test_trim_counts_with_the_callers_function_and_passes_its_error_on():
    history = [{"role": role, "content": f"{turn}"} for turn in range(9) for role in ("user", "assistant")]
    trimmed = trim(history, max_tokens=50, count=lambda message: 10 * len(message["content"]))
    assert (trimmed.dropped, trimmed.output[-1] is history[-1]) == (18 - len(trimmed.output), True)
    assert 0 < len(trimmed.output) <= 5
    with pytest.raises(ZeroDivisionError):
        trim(history, max_tokens=50, count=lambda message: 1 / 0)
    assert code_of(trim, history, max_tokens=50, count=lambda message: "many") == "invalid_argument"
    assert code_of(trim, history, max_messages=1) == "budget"


def test_explain_takes_the_sdks_error(serve):
    with pytest.raises(anthropic.BadRequestError) as raised:
        serve().client().messages.create(model="claude-opus-5-6", max_tokens=9, messages=broken())
    assert [found.ids for found in explain(raised.value, broken()).diagnostics] == [["a"]]
    assert explain(raised.value).unreadable is None
    assert "iterator" in explain(raised.value, iter(broken())).unreadable
    assert explain(ValueError("Something else")) is None


def test_bad_input_raises_with_its_code():
    circle = [{"role": "user"}]
    circle[0]["content"] = circle
    knot = dataclasses.make_dataclass("Knot", ["tied"])(None)
    knot.tied = knot
    doubling = []
    for _ in range(60):
        doubling = [doubling, doubling]
    refusals = {
        "syntax": ["[{", "[" * 100],
        "encoding": [b"[\xff]"],
        "no_messages": [None, 7, {}, object()],
        "limit": [circle, doubling, "[" * 100_000],
        "invalid_argument": [iter(broken()), [knot], Path("history.json"), io.StringIO("[]")],
    }
    for code, inputs in refusals.items():
        assert [code_of(check, input) for input in inputs] == [code] * len(inputs)
    for options in ({"dialect": "klingon"}, {"modle": "x"}, {"open": "yes"}):
        assert code_of(repair, broken(), **options) == "invalid_argument"
    for budget in ({}, {"max_messages": -1}, {"max_bytes": float("nan")}, {"max_tokens": 5}):
        assert code_of(trim, broken(), **budget) == "invalid_argument"


def test_an_error_has_its_place_and_crosses_processes():
    with pytest.raises(ToolbatchError) as raised:
        check('[\n  {"role": }]')
    copied = pickle.loads(pickle.dumps(raised.value))
    assert (copied.code, copied.line, copied.column, str(copied)) == ("syntax", 2, 12, str(raised.value))


def test_a_panic_becomes_an_error():
    message = {"role": "user"}

    class Growing(collections.UserList):
        def __iter__(self):
            message["late"] = True
            return iter([])

    message["content"] = Growing()
    assert code_of(check, [message]) == "internal"
    assert check(broken()).diagnostics


@pytest.mark.parametrize("form", [list, json.dumps], ids=["objects", "text"])
def test_long_work_lets_other_threads_run(form):
    history = form([{"role": role, "content": "Hello"} for role in ("user", "assistant") * 50_000])
    is_checking, seen = threading.Event(), []
    other = threading.Thread(target=lambda: is_checking.wait() and seen.append(True))
    other.start()
    # With this interval a thread gets the GIL only if it is given up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        is_checking.set()
        has_run = any(check(history) and seen for _ in range(100))
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert has_run


def test_results_read_well():
    repaired = repair(broken("secret " * 1000))
    assert repr(repaired).startswith("Repaired(changes=[Change(rule='missing-result', path='messages.1")
    assert len(repr(repaired)) < 400
    assert not check(broken())


def test_the_spans_of_a_log_slice_its_string():
    lines = [json.dumps({"model": "claude-opus-5", "messages": broken("🙂")}, ensure_ascii=False)] * 2
    log = f"{lines[0]}\n{lines[1]}\n"
    report = check_log(log)
    assert (bool(report), report.totals) == (False, {"missing-result": 2})
    assert [entry.line for entry in report.entries] == [1, 2]
    span = report.entries[1].report.diagnostics[0].span
    assert json.loads(log[span.start : span.end]) == call("a", "read")
    assert check_log([json.loads(line) for line in lines]).totals == report.totals


def test_results_have_every_field_that_core_gives():
    source = re.sub(r"/\*.*?\*/", "", (ROOT / "js/core-types.ts").read_text("utf-8"), flags=re.S)
    compared = set()
    for name, members in re.findall(r"^export type (\w+) = \{(.*?)\};", source, re.M | re.S):
        if dataclasses.is_dataclass(kind := getattr(toolbatch, name, None)):
            fields = {field.name for field in dataclasses.fields(kind)}
            assert fields == set(map(snake, re.findall(r"(\w+)\??:", members))), name
            compared.add(name)
    assert compared >= {"Change", "Explanation", "Profile", "Report", "Rule"}
