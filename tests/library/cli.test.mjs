import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { check } from "toolbatch";
import { assistant, call, question, temporaryFolder } from "../support/messages.mjs";

const bin = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const toolbatch = (args, input = "", cwd = undefined) =>
  spawnSync(process.execPath, [bin, ...args], { input, cwd, encoding: "utf8" });
const broken = JSON.stringify([question, assistant(call("toolu_a", "t"))], null, 1);

test("check prints file, line and excerpt, and exits by the worst file", (context) => {
  const folder = temporaryFolder(context);
  writeFileSync(join(folder, "good.json"), Buffer.from(`\ufeff${JSON.stringify([question])}`, "utf16le"));
  writeFileSync(join(folder, "bad.json"), broken);
  const status = (...files) => toolbatch(["check", ...files], "", folder).status;
  assert.deepEqual(
    [
      status("good.json"),
      status("good.json", "bad.json"),
      status("absent.json", "bad.json"),
      status(),
      status("--nope"),
    ],
    [0, 1, 2, 2, 2],
  );
  assert.match(
    toolbatch(["check", "bad.json"], "", folder).stdout,
    /^bad\.json:14:4: error\[missing-result\]: .*\n {2}\| \{ "type": "tool_use", "id": "toolu_a"/,
  );
  assert.deepEqual(JSON.parse(toolbatch(["check", "--json"], broken).stdout), [
    { file: "-", ...check(Buffer.from(broken)) },
  ]);
});

test("no long line and no control character reaches the terminal", () => {
  const input = JSON.stringify([
    question,
    assistant(call("\u001b[2J\u009b\u202e", "\u0007", { data: "x".repeat(1e6) })),
  ]);
  for (const args of [["check"], ["check", "--json"]]) {
    const { stdout } = toolbatch(args, input);
    assert.ok(
      stdout.split("\n").every((line) => line.length < 300 && !/[\p{Cc}\u202e]/u.test(line)),
      stdout,
    );
  }
});

test("repair prints, or replaces a file through its link, but never changes its format", (context) => {
  const { stdout, stderr, status } = toolbatch(["repair"], broken);
  assert.ok(check(stdout).ok && status === 0 && stderr.includes("[missing-result]"));

  const folder = temporaryFolder(context);
  const lines = JSON.parse(broken)
    .map((message) => JSON.stringify(message))
    .join("\n");
  writeFileSync(join(folder, "real.json"), broken, { mode: 0o640 });
  writeFileSync(join(folder, "log.jsonl"), lines);
  symlinkSync("real.json", join(folder, "link.json"));
  assert.equal(toolbatch(["repair", "--write", "link.json", "log.jsonl"], "", folder).status, 2);
  assert.deepEqual(
    [readFileSync(join(folder, "real.json"), "utf8"), readFileSync(join(folder, "log.jsonl"), "utf8")],
    [stdout, lines],
  );
  assert.deepEqual(
    [
      statSync(join(folder, "real.json")).mode & 0o777,
      lstatSync(join(folder, "link.json")).isSymbolicLink(),
      readdirSync(folder).length,
    ],
    [0o640, true, 3],
  );
});

test("explain takes the error as an argument or on standard input", () => {
  const error = "`tool_use` ids were found without `tool_result` blocks immediately after: toolu_a";
  assert.match(toolbatch(["explain"], error).stdout, /^missing-result\n/);
  assert.match(toolbatch(["explain", error, "-"], broken).stdout, /<stdin>:14:4/);
  assert.equal(toolbatch(["explain", "Overloaded"]).status, 2);
});
