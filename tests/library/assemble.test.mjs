import assert from "node:assert/strict";
import { test } from "node:test";
import { assemble, toolbox, ToolError } from "toolbatch";
import { assertAnswers, call, image, result, text } from "../support/messages.mjs";

const cycle = { name: "loop" };
cycle.self = cycle;
const contentOf = (content) => assemble([call("a", "t")], [{ id: "a", content }]).content[0].content;

test("results come in call order, and a call without an outcome is answered", () => {
  const { content } = assemble({ content: [text("On it."), call("a", "t"), call("b", "t"), call("c", "t")] }, [
    { id: "c", content: "no", isError: true },
    { id: "a", content: "yes" },
  ]);
  assert.deepEqual([content[0], content[2]], [result("a", "yes"), result("c", "no", { is_error: true })]);
  assert.ok(content[1].is_error && content[1].content.includes("unknown"));
  assert.equal(assemble([text("Done.")], []), undefined);
  assert.throws(() => assemble([call("a", "t")], [{ id: "b" }]), { code: "unknown_id" });
  assert.throws(() => assemble([call("a", "t")], [{ id: "a" }, { id: "a" }]), { code: "repeated_id" });
});

test("what is not text or blocks becomes readable JSON", () => {
  const shared = { n: 1 };
  const values = [
    { city: "Казань 😀" },
    [],
    null,
    0,
    [{ type: "file", name: "a" }],
    [{ type: "text", size: 1 }],
    { n: 2n ** 64n },
    cycle,
    new Map([["a", new Set([1])]]),
    [shared, shared],
  ];
  const expected = [
    '{"city":"Казань 😀"}',
    "[]",
    "null",
    "0",
    '[{"type":"file","name":"a"}]',
    '[{"type":"text","size":1}]',
    '{"n":"18446744073709551616"}',
    '{"name":"loop","self":"[Circular]"}',
    '{"a":[1]}',
    '[{"n":1},{"n":1}]',
  ];
  assert.deepEqual(values.map(contentOf), expected);
  assert.deepEqual(contentOf([text("Here."), image]), [text("Here."), image]);
});

test("whatever a tool returns or throws, the message is valid", async () => {
  const hostile = new Proxy({}, { get: () => assert.fail("touched"), ownKeys: () => assert.fail("touched") });
  const mislabelled = { ...image, source: { ...image.source, media_type: "image/gif" } };
  const values = [
    undefined,
    null,
    "",
    " ",
    "cut \ud83d",
    { cut: "\ud83d" },
    1n,
    cycle,
    Symbol("s"),
    () => {},
    new Error(),
    hostile,
    [text("")],
    [mislabelled],
    [text("a"), image],
    [{ ...text("a"), id: 1 }],
    new ToolError([image]),
    new ToolError([]),
  ];
  const pending = { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} };
  const settings = [
    [call("a", "t")],
    [pending, call("a", "t")],
    [call("a", "t", {}, { caller: { type: "code_execution_20260120" } })],
    [call("a", "list_tabs", {}, { toolset_name: "browser" })],
  ];
  for (const value of values) {
    for (const run of [() => value, () => Promise.reject(value)]) {
      for (const blocks of settings)
        assertAnswers(blocks, (await toolbox({ t: { run } }, { toolsets: { browser: run } }).run(blocks)).message);
    }
  }
});

test("an error's image follows the results", () => {
  const { content } = assemble(
    [call("a", "t"), call("b", "t")],
    [
      { id: "a", content: [text("Look:"), image], isError: true },
      { id: "b", content: "ok" },
    ],
  );
  assert.deepEqual(
    [content.map(({ type }) => type), content.at(-1)],
    [["tool_result", "tool_result", "text", "image"], image],
  );
});

test("a size budget shortens the largest outputs, between characters", () => {
  const outputs = ["small", "😀".repeat(1000), [text(`start${"x".repeat(5000)}end`)]];
  const { content } = assemble(
    [..."abc"].map((id) => call(id, "t")),
    outputs.map((output, index) => ({ id: "abc"[index], content: output })),
    { maxOutputBytes: 1000 },
  );
  const texts = [content[0].content, content[1].content, content[2].content[0].text];
  const size = Buffer.byteLength(texts.join(""));
  assert.ok(size <= 1000 && size > 950, `${size} bytes`);
  assert.equal(texts[0], "small");
  assert.match(texts[1], /^(😀)+\n\[… \d+ bytes truncated …\]\n(😀)+$/u);
  assert.match(texts[2], /^start.*truncated.*end$/s);
});
