// Wall time of batches, against their critical path and a reader-writer lock.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { toolbox } from "toolbatch";
import { figure, ratioRow, row } from "./measure.mjs";
import { random } from "./workloads.mjs";

const AT_ONCE = 50;
/** Of the durations, which are log-normal. */
const SIGMA = 0.5;

/** Reads share the lock and everything else takes it alone, in call order. */
async function withLock(calls, work) {
  let [writer, readers] = [Promise.resolve(), []];
  for (const call of calls) {
    if (call.name === "read") readers.push(writer.then(() => work(call.input)));
    else [writer, readers] = [Promise.all([writer, ...readers]).then(() => work(call.input)), []];
  }
  await Promise.all([writer, ...readers]);
}

function criticalPath(calls, duration) {
  const touch = (a, b) => a.input.path === undefined || b.input.path === undefined || a.input.path === b.input.path;
  const conflict = (a, b) => (a.name !== "read" || b.name !== "read") && touch(a, b);
  const ends = [];
  for (const call of calls)
    ends.push(duration(call) + Math.max(0, ...ends.filter((_, earlier) => conflict(calls[earlier], call))));
  return Math.max(...ends);
}

async function measure(batches) {
  const totals = { ours: 0, lock: 0, path: 0 };
  const one = async (calls) => {
    // Timers run late, so the critical path is made of the times that the tools really took.
    const took = new Map();
    const work = async (input, context) => {
      const start = performance.now();
      await sleep(input.ms);
      took.set(context?.id, performance.now() - start);
      return "ok";
    };
    const read = { readOnly: true, reads: ({ path = "/" }) => [path], run: work };
    const tools = toolbox({ read, write: { writes: ["path"], run: work }, other: { run: work } });
    // The batches are independent, and only run side by side to save time.
    const scope = batches.indexOf(calls);
    let start = performance.now();
    const result = await tools.run(calls, { scope });
    totals.ours += performance.now() - start;
    totals.path += criticalPath(calls, (call) => took.get(call.id));
    assert.ok(result.calls.every(({ status }) => status === "ok"));
    start = performance.now();
    await withLock(calls, work);
    totals.lock += performance.now() - start;
  };
  const queue = batches.values();
  await Promise.all(
    Array.from({ length: AT_ONCE }, async () => {
      for (const calls of queue) await one(calls);
    }),
  );
  return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, total / batches.length]));
}

const call = (name, index, path, ms) => ({
  type: "tool_use",
  id: `toolu_${index}`,
  name,
  input: name === "other" ? { ms } : { ms, path },
});

for (const [reads, writes] of [
  [25, 75],
  [50, 40],
  [80, 15],
]) {
  const next = random(reads);
  const duration = () => 40 * Math.exp(SIGMA * Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next()));
  const name = (roll = next() * 100) => (roll < reads ? "read" : roll < reads + writes ? "write" : "other");
  const batch = () =>
    Array.from({ length: 2 + Math.floor(next() * 11) }, (_, index) =>
      call(name(), index, `file${Math.floor(next() * 12)}`, duration()),
    );
  const { ours, lock, path } = await measure(Array.from({ length: 2000 }, batch));
  const label = `Batch, ${reads}/${writes}/${100 - reads - writes}% reads/writes/undeclared`;
  ratioRow(`${label}, against a lock`, ours, lock);
  row(
    `${label}, against its critical path`,
    `${figure(ours)} ms`,
    `${figure(path)} ms`,
    `+${((ours / path - 1) * 100).toFixed(1)}%`,
    "+1%",
    ours <= path * 1.01,
  );
}
