import assert from "node:assert/strict";
import { test } from "node:test";
import { check, repair, stats, ToolbatchError } from "toolbatch";
import { assistant, call, question, result, rulesOf, text, user } from "../support/messages.mjs";
import { transcriptOf } from "../support/transcripts.mjs";

const messages = [
  user(text("It's «ünï» 😀")),
  assistant(call("a", "t", { on: true, none: null }), call("b", "t")),
  user(result("a")),
];
const request = { model: "claude-opus-5", messages };
const json = JSON.stringify(request, null, 2);
const utf16 = (content) => Buffer.from(`\ufeff${content}`, "utf16le");

const forms = [
  ["request", json],
  ["request", `\ufeff${json.replaceAll("\n", "\r\n")}`],
  ["messages", JSON.stringify(messages)],
  ["jsonc", `// saved ✓\n${json.replace(/\n {2}\]/, ", /* more */\n  ],")}`],
  ["jsonl", `${messages.map((message) => JSON.stringify(message)).join("\r\n\n")}\n`],
  [
    "curl",
    `curl https://example.com/v1/messages \\\n  -H "x-api-key: $KEY" \\\n  --data \\\n'${json.replaceAll("'", "'\\''")}'`,
  ],
  ["curl", `curl example.com --data-raw $'${JSON.stringify(request).replaceAll("'", "\\'")}' --compressed`],
  ["curl", `# try this\ncurl example.com -d @- <<'END'\n${json}\nEND\n`],
  [
    "python",
    `messages = [{'role': 'user', 'content': [{'type': 'text', 'text': ("It's «\\xfcn\\u00ef» "\n '\\U0001f600')}]},
 {'role': 'assistant', 'content': [ToolUseBlock(id='a', input={'on': True, 'none': None}, name='t', type='tool_use'),
   BetaToolUseBlock(type='tool_use', id='b', name='t', input={})]},
 {'role': 'user', 'content': ({'type': 'tool_result', 'tool_use_id': 'a', 'content': 'ok'},)},]`,
  ],
];

for (const [index, [format, input]] of forms.entries()) {
  test(`${format} (${index}) gives the same fault, placed in the input`, () => {
    const slices = [
      [input, (start, end) => input.slice(start, end)],
      [Buffer.from(input)],
      [utf16(input.replace("\ufeff", "")), undefined, "utf16le"],
    ];
    for (const [form, slice, encoding] of slices) {
      const report = check(form);
      const [{ rule, path, span }, ...others] = report.diagnostics;
      assert.deepEqual([report.format, rule, path, others], [format, "missing-result", "messages.1.content.1", []]);
      const spelled = slice?.(span.start, span.end) ?? form.toString(encoding, span.start, span.end);
      assert.match(spelled, /^(\{|Beta).*["']b["'].*[})]$/s);
      assert.ok(
        input
          .split("\n")
          [span.line - 1].slice(span.column - 1)
          .startsWith(spelled.split(/\r?\n/)[0]),
      );

      const { output, converted, report: after } = repair(form);
      assert.deepEqual([after, converted], [check(output), ["jsonl", "curl", "python"].includes(format)]);
      assert.ok(after.ok && output.toString(encoding).includes("«"));
    }
  });
}

test("repair in place keeps spacing, comments, key order and large numbers", () => {
  const before = `{
  "seed": 18446744073709551615, // exact
  "messages": [
    {"content": "Gö.", "role": "user"},
    {
      "role": "assistant",
      "content": [
        // this one is empty
        {"type": "text", "text": ""},
        {"type": "tool_use", "id": "a", "name": "t", "input": {"n": 1.0}}, // keep
      ],
    },
  ],
}`;
  const { output } = repair(before);
  for (const kept of [
    "18446744073709551615, // exact",
    '{"content": "Gö.", "role": "user"}',
    "// this one is empty",
    '{"n": 1.0}}',
    "// keep",
    '\n    {\n      "role": "user",\n',
  ]) {
    assert.ok(output.includes(kept), `${kept} in ${output}`);
  }
  assert.deepEqual([check(output).format, rulesOf(output)], ["jsonc", []]);
});

test("a transcript is read along its chain, with forks added back", () => {
  const line = (uuid, parentUuid, message, rest) =>
    JSON.stringify({ uuid, parentUuid, type: message?.role ?? "attachment", message, ...rest });
  const reply = (block) => ({ id: "msg_1", model: "m", ...assistant(block) });
  const lines = [
    JSON.stringify({ type: "summary" }),
    line("1", null, question),
    line("rewound", "1", { ...assistant(call("old", "t")), id: "msg_0" }),
    line("2", "1"),
    line("3", "2", reply(call("a", "t"))),
    line("4", "3", reply(call("b", "t"))),
    line("5", "4", user(result("b"))),
    line("side", null, assistant(call("s", "t")), { isSidechain: true }),
    line("6", "3", user(result("a"))),
    line("7", "6", { ...assistant(call("c", "t")), id: "msg_2" }),
  ].join("\n");
  assert.deepEqual([check(lines).diagnostics, check(lines).stats.calls], [[], 3]);
  assert.deepEqual(repair(lines.split("\n").map((json) => JSON.parse(json))).output, JSON.parse(repair(lines).output));
  assert.deepEqual(
    check(lines, { open: false }).diagnostics.map(({ ids, span }) => [ids, span.line]),
    [[["c"], 10]],
  );
});

test("OpenAI messages are judged and repaired by OpenAI's rules, and converted only on request", () => {
  const calls = {
    role: "assistant",
    content: null,
    tool_calls: [..."abc"].map((id) => ({ id, type: "function", function: { name: "t", arguments: '{"n":1}' } })),
  };
  const tool = (id, content = id) => ({ role: "tool", tool_call_id: id, content });
  const sound = [{ role: "system", content: "Be brief." }, question, calls, tool("a"), tool("b"), tool("c")];
  assert.deepEqual([check(sound).format, rulesOf(sound)], ["openai", []]);

  const { output, report } = repair([
    question,
    calls,
    tool("stray"),
    tool("a"),
    tool("a", "again"),
    question,
    tool("b"),
  ]);
  assert.deepEqual(
    [report.diagnostics, output.map((message) => message.tool_call_id ?? message.role).join()],
    [[], "user,assistant,a,b,c,user,user"],
  );
  assert.match(JSON.stringify(output), /again.*stray/);

  const converted = repair({ model: "claude-opus-5", messages: sound }, { dialect: "anthropic" }).output;
  assert.deepEqual(converted.messages.slice(1), [
    assistant(...[..."abc"].map((id) => call(id, "t", { n: 1 }))),
    user(...[..."abc"].map((id) => result(id, id))),
  ]);
  assert.deepEqual(converted.system, [text("Be brief.")]);
});

test("what cannot be read is refused with its cause, and the next call works", () => {
  const cycle = [{ role: "user" }];
  cycle[0].content = cycle;
  const refusals = [
    ["", "no_messages", /empty/],
    ['{"contents": []}', "no_messages", /an object with `contents`/],
    ["[1, 2]", "no_messages", /a number/],
    [undefined, "no_messages", /null/],
    [JSON.stringify("Hello."), "no_messages", /a string/],
    [json.slice(0, 200), "syntax", /cut off/],
    ['[\n {"role": “user”}]', "syntax", /typographic.*line 2, column 11/],
    ['[{"role": "user", "content": "wrapped\nline"}]', "syntax", /line break/],
    ["Hello.", "syntax", /Expected a history/],
    [Buffer.from([0x1f, 0x8b, 8]), "encoding", /compressed/],
    ["curl example.com -d @body.json", "no_messages", /body\.json/],
    [Buffer.from('["caf\xe9"]', "latin1"), "encoding", /UTF-8/],
    [[{ role: "model", parts: [] }], "unsupported_format", /Gemini/],
    [{ contents: [{ parts: [{ text: "Hi" }] }] }, "unsupported_format", /Gemini/],
    [[{ type: "function_call_output", call_id: "a", output: "4" }], "unsupported_format", /Responses/],
    [[{ role: "model", content: [{ text: "Hi" }, { toolRequest: { name: "t" } }] }], "unsupported_format", /Genkit/],
    [[{ role: "user", content: { format: 2, parts: [] } }], "unsupported_format", /Mastra/],
    [
      [{ role: "assistant", content: "Hi", additional_kwargs: { tool_calls: [{ id: "a" }] } }],
      "unsupported_format",
      /LlamaIndex/,
    ],
    ...["toolRequest", "ToolUse", "tool_request", "function_result"].map((type) => [
      [assistant({ type })],
      "unsupported_format",
      /unknown framework/,
    ]),
    ['[{role: :assistant, content: "Hi"}]', "unsupported_format", /Ruby/],
    ["======== Human Message ========\n\nHi", "unsupported_format", /pretty_print/],
    [[assistant({ type: "tool-call", toolCallId: "a", args: {} })], "unsupported_format", /version 4 of the AI SDK/],
    ["[".repeat(100_000), "limit", /nested/],
    [`['a', ${"[".repeat(100_000)}`, "limit", /nested/],
    [`[{"role":"user","content":[${"0,".repeat(6e6)}0]}]`, "limit", /6000000 blocks/],
    [cycle, "limit", /contains itself/],
    [new Uint8Array(2 ** 28 + 1), "limit", /256 MiB/],
    [`[{"role":"user","content":[${"0,".repeat(300_000)}0]}]`, "limit", /block-shape/],
  ];
  for (const [input, code, message] of refusals) {
    const isExpected = (error) => {
      assert.ok(error instanceof ToolbatchError);
      assert.equal(error.code, code);
      assert.match(error.message, message);
      return true;
    };
    assert.throws(() => check(input), isExpected);
    assert.ok(check([question]).ok);
  }
  assert.deepEqual(rulesOf([]), ["no-messages"]);
});

test("objects count as JSON.stringify would write them", () => {
  class Message {
    role = "user";
    extra = undefined;
    content = [{ toJSON: () => result("a") }];
  }
  const odd = JSON.parse(
    '{"role":"assistant","__proto__":{"x":1},"content":[{"type":"text","text":""},{"type":"tool_use","id":"a","name":"t","input":{}}]}',
  );
  const input = Object.freeze([Object.freeze(question), Object.freeze(odd), new Message()]);
  const { output } = repair(input);
  assert.equal(JSON.stringify(output), repair(JSON.stringify(input)).output);
  assert.ok(
    output[0] === question &&
      output[2] === input[2] &&
      output[1].content[0] === odd.content[1] &&
      output[1].x === undefined,
  );
  assert.throws(() => check([{ toJSON: () => assert.fail("mine") }]), /mine/);
  assert.ok(
    check([
      {
        role: "user",
        get content() {
          return String(check([question]).ok);
        },
      },
    ]).ok,
  );
});

test("a lone surrogate is found wherever it is, escaped or raw", () => {
  const padding = "ж😀".repeat(30_000);
  const history = [
    user(text(padding)),
    assistant(call("a", "t", { deep: [{ "key\udc00": 1 }] })),
    user(result("a", `${padding}\ud83d`)),
  ];
  const escaped = JSON.stringify(history);
  for (const input of [
    history,
    escaped,
    escaped.replace("\\ud83d", "\ud83d").replace("\\udc00", "\udc00"),
    Buffer.from(escaped),
  ]) {
    assert.deepEqual(
      check(input).diagnostics.map(({ path }) => path),
      ["messages.1.content.0.input", "messages.2.content.0.content"],
    );
    const { output } = repair(input);
    assert.equal((Array.isArray(output) ? output : JSON.parse(output))[2].content[0].content, `${padding}\ufffd`);
  }
});

test("stats counts each response as a turn", () => {
  const replies = [
    assistant(call("a", "t"), call("b", "t"), call("c", "t")),
    assistant(call("d", "t")),
    assistant(text("Done.")),
  ];
  assert.deepEqual(stats(replies), { calls: 4, toolTurns: 2, parallelTurns: 1, callsPerToolTurn: 2, widest: 3 });
});

test("a transcript's own faults are not tidied away", () => {
  const transcript = (...list) => transcriptOf(list);
  const asks = assistant(call("a", "t"));
  assert.deepEqual(rulesOf(transcript(question, asks, question, assistant(text("Ok.")), user(result("a")))), [
    "displaced-result",
  ]);
  assert.deepEqual(rulesOf(transcript(question, asks, user(text("First."), result("a")))), ["content-before-results"]);
  assert.deepEqual(rulesOf(transcript(question, asks, user(result("a")), asks, user(result("a", "second")))), [
    "reused-id",
  ]);
});

test("Python values without a JSON spelling, and curl as scripts write it", () => {
  const python = `[{'role': <Role.USER: 'user'>, 'content': '''It's\\041''', 'x': [datetime.datetime(2027, 1, 2, tzinfo=TzInfo(0)), {1: b'a'}, NOT_GIVEN, Block[int](n=1)]}]`;
  const x = ["datetime.datetime(2027, 1, 2, tzinfo=TzInfo(0))", { 1: "a" }, null, { n: 1 }];
  assert.deepEqual(JSON.parse(repair(python).output), [{ role: "user", content: "It's!", x }]);
  const body = JSON.stringify({ messages: [question] });
  for (const command of [
    `KEY=x\nout=$(curl example.com -sd '${body}')`,
    `curl example.com --json '${body}'|jq .`,
    `curl example.com -d "$(cat <<EOF\n${body}\nEOF\n)"`,
  ]) {
    assert.deepEqual(JSON.parse(repair(command).output), JSON.parse(body));
  }
  assert.throws(() => check(`curl a -d '${body}'\ncurl b -d '{}'`), /more than one/);
});
