// Wall time of batches, against their critical path and a reader-writer lock.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { repair, toolbox } from "toolbatch";
import { figure, ratioRow, row } from "./measure.mjs";
import { random } from "./workloads.mjs";

const AT_ONCE = 50;
/** With this spread of durations, the critical path is about 2.8, 1.8 and 1.5 times shorter than the lock's time. */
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
    let start = performance.now();
    const result = await tools.run(calls);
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

for (const [reads, writes, target] of [
  [25, 75, 2.7],
  [50, 40, 1.7],
  [80, 15, 1.5],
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
  ratioRow(`${label}, against a lock`, ours, lock, target);
  row(
    `${label}, against its critical path`,
    `${figure(ours)} ms`,
    `${figure(path)} ms`,
    `+${((ours / path - 1) * 100).toFixed(1)}%`,
    "+3%",
    ours <= path * 1.03,
  );
}

const transcripts = new URL("../../shared/transcripts/", import.meta.url);
if (existsSync(transcripts)) {
  const kinds = new Map([
    ["Read", "read"],
    ["Grep", "read"],
    ["Glob", "read"],
    ["Edit", "write"],
    ["MultiEdit", "write"],
    ["Write", "write"],
  ]);
  const messages = readdirSync(transcripts)
    .filter((name) => name.endsWith(".jsonl"))
    .flatMap((name) => JSON.parse(repair(readFileSync(new URL(name, transcripts), "utf8")).output));
  const batches = messages
    .map(({ content }) => [...content].filter(({ type }) => type === "tool_use"))
    .filter((calls) => calls.length > 1);
  const { ours, lock } = await measure(
    batches.map((calls) =>
      calls.map(({ name, input }, index) => call(kinds.get(name) ?? "other", index, input.file_path, 40)),
    ),
  );
  ratioRow(
    `The ${batches.length} parallel turns of real Claude Code transcripts, 40 ms a call, against a lock`,
    ours,
    lock,
  );
}
