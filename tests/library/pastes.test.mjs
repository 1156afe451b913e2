import assert from "node:assert/strict";
import { test } from "node:test";
import { format, inspect } from "node:util";
import { check, explain, repair } from "toolbatch";
import { assistant, call, result, text, user } from "../support/messages.mjs";

const messages = [
  user(text("It's «ünï» 😀 {[\n\"")),
  assistant(call("toolu_a", "t"), call("toolu_b", "t", { on: true })),
  user(result("toolu_a", "line\n".repeat(40))),
];
const request = { model: "claude-opus-5", messages };
const [json, pretty] = [JSON.stringify(request), JSON.stringify(request, null, 2)];
const python = inspect(request, { depth: null, breakLength: Infinity, compact: true })
  .replace(/(\w+): /g, "'$1': ")
  .replace("true", "True")
  .replace(/`(.*)`/, (_, body) => `'${body.replace("'", "\\'")}'`);
const error = "messages.1: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_b.";
const eachLine = (lines, margin) =>
  lines
    .split("\n")
    .map((line, index) => margin(index) + line)
    .join("\n");

const pastes = {
  "a fence in an issue": [
    `It fails (see [the log](http://example.com)):\n\n\`\`\`json\n${pretty}\n\`\`\`\nAny {idea}?`,
    "paste",
  ],
  "a log line": [`[2027-01-02 10:00:00] [INFO] [123] {pid: 7} sending ${json} (attempt=1)`, "paste"],
  "an error above": [
    `Error: 400 ${JSON.stringify({ type: "error", error: { message: error } })}\n    at send (a.js:1:2)\n${pretty}`,
    "paste",
  ],
  "a record": [
    JSON.stringify({ level: 30, role: "api", context: { inputs: request }, response: assistant(text("Hi")) }),
    "paste",
  ],
  "a tracer's list of histories": [JSON.stringify({ inputs: { messages: [messages] } }), "paste"],
  "an escaped body": [JSON.stringify({ body: pretty }), "paste", "converted"],
  "a body escaped twice": [JSON.stringify({ log: `sent ${JSON.stringify({ body: json })}\n` }), "paste", "converted"],
  "a logfmt line": [`level=debug body=${JSON.stringify(json)} took=3ms`, "paste", "converted"],
  "a fragment of a request": [`"messages": ${JSON.stringify(messages)},`, "paste"],
  "a quotation": [eachLine(pretty, () => "> "), "paste", "converted"],
  "numbered lines": [eachLine(pretty, (index) => `${index + 1} | `.padStart(6)), "paste", "converted"],
  "a Python record with sets": [`{'seen': {1, 2}, 'tags': {'a'}, 'request': ${python}}`, "python", "converted"],
  "a container's log": [
    eachLine(`request ${pretty}`, (index) => `web-1  | 10:00:${10 + index} `),
    "paste",
    "converted",
  ],
  "the Python SDK's debug line": [
    `DEBUG [anthropic._base_client] Request options: {'timeout': Timeout(connect=5.0), 'post_parser': <function f.<locals>.g at 0x1>, 'json_data': ${python.replace("{", "{'tools': NOT_GIVEN,")}}`,
    "python",
    "converted",
  ],
  "that line in a JSON record": [
    JSON.stringify({ message: `Request options: {'json_data': ${python}}` }),
    "python",
    "converted",
  ],
  "Python's print": [`messages: ${python}`, "python", "converted"],
  "Python's bytes": [
    `body: b'${Buffer.from(json)
      .toString("latin1")
      .replace(/['\\]/g, "\\$&")
      .replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`)}'`,
    "paste",
    "converted",
  ],
  "a call in a script": [`client.messages.create(model=MODEL, messages=${JSON.stringify(messages)})`, "paste"],
  "Node's console.log": [`messages: ${inspect(request, { depth: null })}`, "javascript", "converted"],
  "that in colour, among other values": [
    inspect(
      { headers: new Map([["a", { b: 1 }]]), at: new Date(0), send() {}, none: undefined, [Symbol("s")]: 1n, request },
      { depth: null, colors: true },
    ),
    "javascript",
    "converted",
  ],
  "one message a log line": [
    messages.map((message) => `[42] message ${JSON.stringify(message)}`).join("\n"),
    "jsonl",
    "converted",
  ],
  "one printed message after another": [
    messages.map((message) => inspect(message, { depth: null })).join("\n"),
    "javascript",
    "converted",
  ],
};

for (const [name, [paste, kind, converted]] of Object.entries(pastes)) {
  test(`the history is found in ${name}`, () => {
    for (const input of [paste, Buffer.from(paste), paste.replaceAll("\n", "\r\n")]) {
      const report = check(input);
      const [{ rule, path, span }, ...others] = report.diagnostics;
      assert.deepEqual([report.format, rule, path, others], [kind, "missing-result", "messages.1.content.1", []]);
      const spelled = input.slice(span.start, span.end).toString();
      assert.match(spelled, /^\{[^{]*toolu_b[^]*\}$/);
      assert.ok(
        `${input}`
          .split("\n")
          [span.line - 1].slice(span.column - 1)
          .startsWith(spelled.split("\n")[0]),
      );
    }
    const repaired = repair(paste);
    assert.deepEqual(
      [repaired.report.ok, repaired.report, repaired.converted],
      [true, check(repaired.output), Boolean(converted)],
    );
    if (converted) {
      const output = JSON.parse(repaired.output);
      assert.deepEqual(output.messages ?? output, repair(messages).output);
    } else {
      assert.ok(
        repaired.output.startsWith(paste.slice(0, paste.indexOf("toolu_a"))) &&
          repaired.output.endsWith(paste.slice(-5)),
      );
    }
    assert.deepEqual(explain(`${error}\n${paste}`).diagnostics[0].ids, ["toolu_b"]);
  });
}

test("a record of objects is searched too", () => {
  const { output, converted } = repair({ id: 7, params: request });
  assert.deepEqual([output, converted], [{ id: 7, params: repair(request).output }, true]);
});

test("a paste that is cut off anywhere says so, and never passes", () => {
  for (const whole of [json, pretty, python, inspect(request, { depth: null })]) {
    for (let length = whole.indexOf("user") + 4; length < whole.length - 1; length += 7) {
      const cut = whole.slice(0, length).toWellFormed();
      for (const paste of [cut, `sending ${cut}\nDone.`, `\`\`\`\n${cut}\n\`\`\`\n`])
        assert.throws(() => check(paste), { code: "syntax", message: /cut off; write it to a file/ }, paste);
    }
  }
  assert.throws(() => check(json.slice(json.indexOf("ünï") + 12)), /start of the history is missing/);
});

test("a message that broke off among others on their own lines is never left out", () => {
  const withRoleLast = messages.map(({ role, content }) => JSON.stringify({ content, role }));
  const printed = [
    "HumanMessage(content='Hi')",
    "AIMessage(content='Hello')",
    "ToolMessage(content='4', tool_call_id='a')",
  ];
  for (const lines of [
    withRoleLast,
    printed,
    ["{'content': 'Hi', 'role': 'user'}", "{'content': 'Yes', 'role': 'assistant'}"],
  ]) {
    for (const [index, line] of lines.entries()) {
      for (let length = line.search(/content/) + 9; length < line.length; length += 3) {
        const paste = eachLine(lines.with(index, line.slice(0, length).toWellFormed()).join("\n"), () => "INFO ");
        assert.throws(() => repair(paste), { code: "syntax" }, paste);
      }
    }
  }
  assert.equal(check(`400 {"type":"error","error":{"mes\n${withRoleLast.join("\n")}`).stats.calls, 2);
});

test("what a graph's step wrote is not a second history beside its state", () => {
  const reply = "AIMessage(content='', tool_calls=[{'id': 'a', 'name': 't', 'args': {}}])";
  const answer = "ToolMessage(content='4', tool_call_id='a')";
  for (const written of [reply, answer]) {
    const { ok, format: kind } = check(
      `StateSnapshot(values={'messages': [HumanMessage(content='Hi'), ${reply}, ${answer}]}, metadata={'writes': {'step': {'messages': [${written}]}}})`,
    );
    assert.deepEqual([ok, kind], [true, "python"]);
  }
});

test("what a printer left out is named, with how to print it whole", () => {
  const long = Array.from({ length: 101 }, () => messages[0]);
  const cutShort = [
    format(request),
    format("messages:", messages),
    format([messages]),
    inspect(messages, { depth: 0 }),
    inspect(long, { depth: null }),
    inspect([user(text("x".repeat(10_001)))], { depth: null }),
    "[{'role': 'user', 'content': [...]}, ...]",
  ];
  for (const paste of cutShort)
    assert.throws(() => check(paste), { code: "syntax", message: /\[Object\].*JSON\.stringify/ }, paste);
  assert.equal(check(`{ headers: [Object], body: ${json} }`).ok, false);
});

test("a history's own text is never taken for an API error", () => {
  const quoting = JSON.stringify(
    [user(text(`Why "${error}"?`)), assistant(call("a", "t", {}, { toolset_name: "computer" }))],
    null,
    1,
  );
  for (const paste of [
    quoting,
    quoting.slice(0, -30),
    quoting.replace('"assistant"', "assistant"),
    `- role: user\n  content: ${error}`,
    "assistant: [ToolUseBlock(id='a', input={}, name='t', type='tool_use', toolset_name=None)]",
  ])
    assert.equal(explain(paste), undefined, paste);
  assert.match(explain(`${error}\n${pretty.slice(0, 200)}`).unreadable, /cut off/);
});

test("the search stays linear on text that only looks like values", () => {
  for (const unit of [
    '{"a":[\n',
    "[{'a': f(b=",
    "[<",
    '{"role":"user",',
    "[/*",
    "f(a=",
    '{\\"',
    "'{x",
    '[{"a":1},',
    "[[[[x",
  ])
    assert.throws(() => check(unit.repeat(300_000)), { name: "ToolbatchError" }, unit);
  assert.throws(() => check(" ".repeat(1_000_000) + "{".repeat(300_000)), { name: "ToolbatchError" });
});
