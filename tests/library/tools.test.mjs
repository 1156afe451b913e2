// Schemas and outputs as tools really have them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { toolbox } from "toolbatch";
import { call, statuses } from "../support/messages.mjs";

async function statusOf(schema, value) {
  const input_schema = { type: "object", properties: { value: schema }, required: null };
  return statuses(await toolbox({ tool: { input_schema, run: () => "" } }).run([call("a", "tool", { value })]))[0];
}

test("`format` is a note to Claude, and refuses nothing", async () => {
  for (const [format, value] of [
    ["date-time", "2027-01-02T10:00"],
    ["uri", "https://example.test/Köln?a[b]=1"],
    ["url", `http://${"a".repeat(60)}/`],
  ])
    assert.equal(await statusOf({ type: "string", format }, value), "ok");
});

test("patterns from other languages take what they should, and no more", async () => {
  const cases = [
    ["^{[a-z]+}$", "{a}", "{1}"],
    ["^\\[[^\\]]+]$", "[a]", "a"],
    ["^[\\w-.]+$", "a.b", "a b"],
    ["^(?P<n>\\d+)$", "1", "a"],
    ["^\\p{L}+$", "ø", "1"],
  ];
  for (const [pattern, good, bad] of cases)
    assert.deepEqual([await statusOf({ pattern }, good), await statusOf({ pattern }, bad)], ["ok", "invalid"], pattern);
});

test("a schema that cannot be compiled is told to the developer, not to Claude", async (context) => {
  const warn = context.mock.method(console, "warn", () => {});
  assert.deepEqual([await statusOf({ $ref: "#/nowhere" }, 1), await statusOf({ pattern: "(" }, "a")], ["ok", "ok"]);
  assert.equal(warn.mock.callCount(), 2);
});

test("an output that JSON would empty is an error that says what to return", async () => {
  class Handle {
    #secret = "KEEP";
    read() {
      return this.#secret;
    }
  }
  const outputs = [
    new Response("KEEP"),
    new Blob(["KEEP"]),
    ["KEEP"].values(),
    Buffer.from("KEEP"),
    new Handle(),
    { body: Promise.resolve("KEEP") },
    () => "KEEP",
  ];
  for (const output of outputs) {
    const [result] = (await toolbox({ tool: { run: () => output } }).run([call("a", "tool")])).message.content;
    assert.equal(result.is_error, true);
    assert.match(result.content, /The tool ran, but.*A tool must return/);
  }
});
