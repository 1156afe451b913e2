import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import {
  chmodSync,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { check } from "toolbatch";
import { bin, toolbatch } from "../support/command.mjs";
import { assistant, call, question, result, temporaryFolder, text, user } from "../support/messages.mjs";
import { transcriptOf } from "../support/transcripts.mjs";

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

test("explain takes an error and its history as one paste, and says when an error is about something else", () => {
  const { stdout, status } = toolbatch(["explain"], `Tool result is missing for tool call toolu_a.\n${broken}`);
  assert.deepEqual([/<stdin>:15:4/.test(stdout), status], [true, 1]);
  assert.match(toolbatch(["explain", '429 {"error":{"type":"rate_limit_error"}}']).stdout, /not about the history/);
});

test("repair --write leaves a read-only file, and one with other names", (context) => {
  const folder = temporaryFolder(context);
  for (const name of ["fixed.json", "linked.json"]) writeFileSync(join(folder, name), broken);
  chmodSync(join(folder, "fixed.json"), 0o444);
  linkSync(join(folder, "linked.json"), join(folder, "other.json"));
  const { stderr, status } = toolbatch(["repair", "--write", "fixed.json", "linked.json"], "", folder);
  assert.deepEqual([/read-only[^]*other names/.test(stderr), status], [true, 2]);
  for (const name of readdirSync(folder)) assert.equal(readFileSync(join(folder, name), "utf8"), broken);
});

test(
  "output that is lost fails the command, and every file is still repaired",
  { skip: process.platform === "win32" },
  (context) => {
    const folder = temporaryFolder(context);
    const names = Array.from({ length: 300 }, (_, index) => `${index}.json`);
    for (const name of names) writeFileSync(join(folder, name), broken);
    const piped = (args) =>
      spawnSync("bash", ["-o", "pipefail", "-c", `"$0" "$1" ${args} *.json | head -1`, process.execPath, bin], {
        cwd: folder,
      });
    assert.deepEqual([piped("check --json").status, piped("repair --write --json").status], [2, 2]);
    assert.ok(names.every((name) => check(readFileSync(join(folder, name))).ok));
  },
);

const stuck = transcriptOf([
  question,
  assistant(call("read:0", "t")),
  user(result("read:0", "", { is_error: true })),
  assistant(call("toolu_b", "t")),
  assistant(text("Done.")),
]).replaceAll("\n", "\r\n");

test("repair --write mends a transcript inside its lines, and keeps a backup", (context) => {
  const file = join(temporaryFolder(context), "session.jsonl");
  writeFileSync(file, `${stuck}{"parentUuid":"5","ty`);
  const before = readFileSync(file, "utf8");
  const { stderr, status } = toolbatch(["repair", "--write", file]);
  const after = readFileSync(file, "utf8");
  const id = /read_0_\w+/.exec(after)[0];
  assert.equal(
    after,
    before.replaceAll("read:0", id).replace('"content":""', '"content":"The tool failed and gave no message."'),
  );
  assert.match(
    stderr,
    /missing-result.*Claude Code mends this[^]*torn-line[^]*2 changes, 2 left unfixed; the old file is .*\.bak\n$/,
  );
  assert.deepEqual([status, readFileSync(`${file}.bak`, "utf8")], [1, before]);

  toolbatch(["repair", "--write", file]);
  assert.deepEqual([readFileSync(file, "utf8"), readdirSync(join(file, "..")).length], [after, 2]);
});

test("repair --write refuses a transcript that grows meanwhile", (context) => {
  const folder = temporaryFolder(context);
  const [file, writer] = [join(folder, "session.jsonl"), join(temporaryFolder(context), "writer.mjs")];
  writeFileSync(file, stuck);
  // Another program appends a row at the moment when the command has read the file and resolves its path.
  writeFileSync(
    writer,
    `import fs from "node:fs";
    import { syncBuiltinESMExports } from "node:module";
    const { realpathSync } = fs;
    fs.realpathSync = (path, ...rest) => (String(path).endsWith(".jsonl") && fs.appendFileSync(path, "{}"), realpathSync(path, ...rest));
    syncBuiltinESMExports();`,
  );
  const { stderr, status } = spawnSync(process.execPath, ["--import", writer, bin, "repair", "--write", file], {
    encoding: "utf8",
  });
  assert.deepEqual([status, /changed meanwhile/.test(stderr)], [2, true]);
  assert.deepEqual([readFileSync(file, "utf8"), readdirSync(folder)], [`${stuck}{}`, ["session.jsonl"]]);
});

test("the version is the package's", () => {
  assert.equal(toolbatch(["-v"]).stdout, `${JSON.parse(readFileSync("package.json", "utf8")).version}\n`);
});
