// Approvals that edit the input, and those inside sub-agents.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as yieldOnce } from "node:timers/promises";
import { toolbox } from "toolbatch";
import { z } from "zod";
import { call, contents } from "../support/messages.mjs";

test("what an edit leaves alone is transformed once", async () => {
  const cents = z.number().transform((dollars) => dollars * 100);
  const input_schema = z.object({ items: z.array(z.object({ price: cents, note: z.string().default("none") })) });
  const ran = [];
  const tools = toolbox({ pay: { input_schema, approval: true, run: ({ items }) => void ran.push(items) } });
  const reply = [call("a", "pay", { items: [{ price: 5 }, { price: 7 }] })];
  const approve = ({ input: { items } }) => ({
    approved: true,
    input: { items: [items[0], { ...items[1], note: "b" }] },
  });
  await tools.run(reply, { approve });
  const { message } = await tools.run(reply, { approve: ({ input }) => ({ approved: true, input }) });
  assert.deepEqual(
    ran.map((items) => items.map(({ price, note }) => price + note).join()),
    ["500none,700b", "500none,700none"],
  );
  assert.doesNotMatch(JSON.stringify(message), /edited/);
});

test("an input that is changed in place is scheduled anew, and Claude is told", async () => {
  const files = { a: "", b: "" };
  async function append({ path, line }) {
    const before = files[path];
    await yieldOnce();
    files[path] = before + line;
  }
  const tools = toolbox({ append: { writes: ["path"], approval: ({ path }) => path === "a", run: append } });
  const reply = [call("1", "append", { path: "b", line: "x" }), call("2", "append", { path: "a", line: "y" })];
  const approve = ({ input }) => {
    input.path = "b";
    return true;
  };
  const result = await tools.run(reply, { approve });
  assert.deepEqual(files, { a: "", b: "xy" });
  assert.match(JSON.stringify(contents(result)[1]), /edited/);
});

test("an edit that has yet to run outlasts a pause", async () => {
  const [ran, asked] = [[], []];
  const tools = toolbox({ write: { writes: ["path"], approval: true, run: ({ path }) => void ran.push(path) } });
  const reply = [call("1", "write", { path: "notes" }), call("2", "write", { path: "prod.env" })];
  const edit = ({ id }) => (id === "1" ? "defer" : { approved: true, input: { path: "notes" } });
  const first = await tools.run(reply, { approve: edit });
  const second = await tools.run(reply, { resume: JSON.stringify(first.paused) });
  const approve = ({ id }) => {
    asked.push(id);
    return true;
  };
  const result = await tools.run(reply, { resume: JSON.stringify(second.paused), approve });
  assert.deepEqual([ran, asked], [["notes", "notes"], ["1"]]);
  assert.match(JSON.stringify(contents(result)[1]), /edited/);
});

test("a sub-agent that cannot get a decision is told so, instead of ending as if it were done", async () => {
  const tools = toolbox({
    deploy: { approval: true, run: assert.fail },
    task: { delegates: true, run: async (_, { run }) => contents(await run([call("d", "deploy")]))[0] },
  });
  assert.match(contents(await tools.run([call("a", "task")]))[0], /sub-agent cannot pause/);
});

test("a default that an edit leaves alone is transformed once, and an added item stays", async () => {
  const unit = z
    .string()
    .default("m")
    .transform((name) => `${name}²`);
  const ran = [];
  const input_schema = z.object({ unit, sides: z.array(z.number().transform((side) => side * 2)) });
  const tools = toolbox({ area: { input_schema, approval: true, run: (input) => void ran.push(input) } });
  const approve = ({ input }) => ({ approved: true, input: { ...input, sides: [...input.sides, 5] } });
  await tools.run([call("a", "area", { sides: [1] })], { approve });
  assert.deepEqual(ran, [{ unit: "m²", sides: [2, 10] }]);
});

test("a tool runs with the items that were approved, however the list was rearranged", async () => {
  const cents = z.number().transform((dollars) => dollars * 100);
  const payments = z.array(z.object({ currency: z.string(), to: z.string(), amount: cents }));
  const written = ["cy", "ann", "bob"].map((to, place) => ({ currency: "usd", to, amount: place + 1 }));
  const lists = [
    [payments, written],
    [payments.transform((all) => all.toSorted((one, other) => one.to.localeCompare(other.to))), written],
    [z.array(cents), [1, 100, 3]],
    [z.array(z.string()).transform((all) => all.toSorted()), ["c", "a", "b"]],
    [z.array(z.string()).transform((all) => [...new Set(all)]), ["a", "a", "b", "c"]],
  ];
  const edits = [
    (items) => items.slice(1),
    (items) => items.slice(0, 1),
    (items) => items.slice(1).map((item) => (item.to ? { ...item, currency: "eur" } : item)),
  ];
  for (const [schema, items] of lists) {
    for (const edit of edits) {
      let [approved, ran] = [];
      const input_schema = z.object({ items: schema });
      const tools = toolbox({ pay: { input_schema, approval: true, run: (input) => void (ran = input) } });
      const approve = ({ input }) => ({ approved: true, input: (approved = { items: edit(input.items) }) });
      await tools.run([call("a", "pay", { items })], { approve });
      assert.deepEqual(ran, approved);
      assert.ok(ran.items.length < 3);
    }
  }
});

test("an edited list that its schema would change again is denied, and not run with other items", async () => {
  const cents = z.number().transform((dollars) => dollars * 100);
  for (const [schema, items] of [
    [z.array(z.string().toLowerCase()).transform((all) => all.toSorted()), ["Zed", "Amy"]],
    [z.array(z.object({ amount: cents })).transform((all) => all.slice(1)), [0, 2, 3].map((amount) => ({ amount }))],
  ]) {
    const tools = toolbox({ send: { input_schema: z.object({ items: schema }), approval: true, run: assert.fail } });
    const approve = ({ input }) => ({ approved: true, input: { items: input.items.slice(0, 1) } });
    const answer = await tools.run([call("a", "send", { items })], { approve });
    assert.equal(answer.calls[0].status, "denied");
    assert.match(contents(answer)[0], /would change that list's other items\.$/);
  }
});

test("what a schema works out from an edited item may change, and a tuple is known by its parts", async () => {
  const line = z
    .object({ count: z.number(), price: z.number() })
    .transform((own) => ({ ...own, sum: own.count * own.price }));
  const pair = z.tuple([z.string(), z.number().transform((dollars) => dollars * 100)]);
  const input_schema = z.object({ lines: z.array(line), pairs: z.array(pair) });
  const tools = toolbox({
    order: { input_schema, approval: true, run: ({ lines, pairs }) => `${lines[0].sum} ${pairs}` },
  });
  const approve = ({ input }) => ({
    approved: true,
    input: { lines: [{ ...input.lines[0], count: 3 }], pairs: [["c", input.pairs[1][1]]] },
  });
  const input = { lines: [{ count: 1, price: 5 }], pairs: Object.entries({ a: 1, b: 2 }) };
  assert.equal(contents(await tools.run([call("a", "order", input)], { approve }))[0][0].text, "15 c,200");
});
