import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { toolbox } from "toolbatch";
import { call, statuses } from "../support/messages.mjs";

const PAST_THE_LIMITS = `
  import { check } from "toolbatch";
  const list = (item, count) => "[" + (item + ",").repeat(count) + item + "]";
  const inputs = [
    () => " ".repeat(2 ** 28 + 1),
    () => "[".repeat(1e8),
    () => list("0", 2e7),
    () => list('{"role":"user"}', 1e6),
    () => '[{"role":"user","content":' + list("0", 6e6) + "}]",
    () => Array(1e9),
  ];
  for (const input of inputs) {
    try { check(input()); } catch ({ code }) { console.log(code, check([{ role: "user", content: "Hi." }]).ok); }
  }`;

const skip = process.platform !== "linux" && "only Linux enforces `ulimit -d`";
test("under a cap of 2 GB and a minute of processor time, each limit refuses and the next call works", { skip }, () => {
  const capped = 'ulimit -d 2000000 && ulimit -t 60 && exec "$0" --input-type=module';
  const printed = execFileSync("sh", ["-c", capped, process.execPath], { input: PAST_THE_LIMITS, encoding: "utf8" });
  assert.equal(printed, "limit true\n".repeat(6));
});

test("a validation that never ends is held to its tool's time limit", async () => {
  const input_schema = { "~standard": { validate: () => new Promise(() => {}) } };
  const tools = toolbox({
    stuck: { input_schema, readOnly: true, timeoutMs: 1, run: assert.fail },
    act: { run: () => "ok" },
  });
  assert.deepEqual(statuses(await tools.run([call("a", "stuck"), call("b", "act")])), ["invalid", "ok"]);
});

const OUT_OF_MEMORY = `
  import { check, repair, toolbox } from "toolbatch";
  const tools = toolbox({ act: { run: async () => { try { repair(large); } catch ({ code }) { return code; } } } });
  const large = JSON.stringify(Array.from({ length: 300000 }, () => ({ role: "user", content: [{ type: "text", text: "x" }] })));
  const { message } = await tools.run([{ type: "tool_use", id: "a", name: "act", input: {} }]);
  console.log(message.content[0].content, check([{ role: "user", content: "Hi." }]).ok);`;

test("running out of memory costs one call, and no batch that is under way", () => {
  const flags = ["--wasm-max-mem-pages=500", "--input-type=module"];
  assert.equal(execFileSync(process.execPath, flags, { input: OUT_OF_MEMORY, encoding: "utf8" }), "limit true\n");
});
