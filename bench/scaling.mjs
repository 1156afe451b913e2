// Everything else, at one size and at ten times that size.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { check, checkLog, explain, guard, profile, repair, toolbox, trim } from "toolbatch";
import { shell } from "toolbatch/shell";
import { dialects } from "./dialects.mjs";
import { figure, race, row } from "./measure.mjs";
import { callsOf, history } from "./workloads.mjs";

const command = fileURLToPath(new URL("node_modules/toolbatch/dist/cli.js", import.meta.url));
const text = (size, drops) => Buffer.from(JSON.stringify(history(size, "ASCII", drops))).toString();
const reading = (format, write) => (size) => {
  const input = Buffer.from(write(history(size)));
  return () => assert.equal(check(input).format, format);
};
const lines = (values) => values.map((value) => JSON.stringify(value)).join("\n");
const transcriptLine = (message, index) => ({
  uuid: `u${index}`,
  parentUuid: index ? `u${index - 1}` : null,
  type: message.role,
  message: { id: `m${index}`, ...message },
});

const writes = (path, act) => (size) => {
  const tools = toolbox({ write: { writes: ["path"], run: async () => "ok" } });
  const calls = callsOf(size, "write", (index) => ({ path: path(index) }));
  return async () => assert.equal((await act(tools, calls)).length, size);
};
const running = async (tools, calls) => (await tools.run(calls)).message.content;
const on = (make, work) => (size) => {
  const input = make(size);
  return () => work(input, size);
};

const subjects = {
  "`check`, a fault in every turn": on(
    (size) => text(size, () => true),
    (input, size) => assert.ok(check(input).diagnostics.length >= size / 2),
  ),
  "`repair`, a fault in every turn": on(
    (size) => text(size, () => true),
    (input) => assert.ok(repair(input).report.ok),
  ),
  "`trim` to half the messages, text": on(text, (input, size) =>
    assert.ok(trim(input, { maxMessages: size / 2 }).dropped),
  ),
  "`trim` to half the bytes, objects": on(history, (input, size) =>
    assert.ok(trim(input, { maxBytes: size * 1000 }).dropped),
  ),
  "`explain` with the history": (size) => {
    const input = text(size, (turn) => turn === 9);
    const error = `ids were found without tool_result blocks: ${check(input).diagnostics[0].ids[0]}`;
    return () => assert.ok(explain(error, input).diagnostics[0]);
  },
  "`guard`, a sound request": on(text, (body) =>
    guard({ fetch: async (_, init) => assert.equal(init.body, body) })("http://localhost/v1/messages", {
      method: "POST",
      body,
    }),
  ),
  "`check`, JSON with comments": reading("jsonc", (request) => `// saved\n${JSON.stringify(request)}`),
  "`check`, JSON Lines": reading("jsonl", ({ messages }) => lines(messages)),
  "`check`, Python `repr`": reading("python", (request) => JSON.stringify(request).replaceAll(/(?<!\\)"/g, "'")),
  "`check`, curl": reading("curl", (request) => `curl localhost -d '${JSON.stringify(request)}'`),
  "`check`, transcript": reading("transcript", ({ messages }) => lines(messages.map(transcriptLine))),
  "`check`, OpenAI": reading("openai", ({ messages }) => JSON.stringify(dialects.openai.write({ messages }))),
  "`check`, a paste with text around it": on(
    (size) => `It fails:\n\n~~~json\n${text(size)}\n~~~\n`,
    (input) => assert.ok(check(input).ok),
  ),
  "`checkLog`, requests of 10 messages": on(
    (size) => `${text(10)}\n`.repeat(size / 10),
    (input, size) => assert.equal(checkLog(input).entries.length, size / 10),
  ),
  "`profile`, transcript": on(
    (size) => Buffer.from(lines(history(size).messages.map(transcriptLine))),
    (input) => assert.ok(profile(input, { tools: { read_file: { reads: ["path"] } } }).missed.length > 0),
  ),
  "`toolbatch check`, with Node's start": on(text, (input) =>
    assert.equal(spawnSync(process.execPath, [command, "check"], { input }).status, 0),
  ),
  "`run`, writes to distinct paths": writes((index) => `src/${index}.ts`, running),
  "`run`, writes to one path": writes(() => "src/a.ts", running),
  "Concurrent batches on one path": (size) => {
    const tools = toolbox({ write: { writes: ["path"], run: async () => "ok" } });
    const calls = callsOf(1, "write", () => ({ path: "src/a.ts" }));
    return () => Promise.all(Array.from({ length: size }, () => running(tools, calls)));
  },
  "`run`, sub-agents with one edit each": (size) => {
    const edit = ({ path }, context) =>
      running(
        context,
        callsOf(1, "write", () => ({ path })),
      );
    const tools = toolbox({ write: { writes: ["path"], run: async () => "ok" }, task: { delegates: true, run: edit } });
    const calls = callsOf(size, "task", (index) => ({ path: `src/${index % 50}.ts` }));
    return async () => assert.equal((await running(tools, calls)).length, size);
  },
  "`plan`, shell commands": (size) => {
    const tools = toolbox({ bash: { access: shell("command"), run: async () => "ok" } });
    const calls = callsOf(size, "bash", (index) => ({ command: `grep -n todo src/${index}.ts | sort > out/${index}` }));
    return () => assert.deepEqual(tools.plan(calls).at(-1).waitsFor, []);
  },
  "`plan`, writes to one path": writes(
    () => "src/a.ts",
    (tools, calls) => tools.plan(calls),
  ),
};

for (const [name, prepare] of Object.entries(subjects)) {
  const { small, large } = await race({ small: prepare(1000), large: prepare(10_000) }, { rounds: 7, warmMs: 200 });
  row(
    `${name}: 10,000 against 1,000`,
    `${figure(large)} ms`,
    `${figure(small)} ms`,
    `${(large / small).toFixed(1)}× the time`,
    "linear",
    large / small < 20,
  );
}
