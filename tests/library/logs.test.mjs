import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { check, checkLog, explain, repair, trim } from "toolbatch";
import { toolbatch } from "../support/command.mjs";
import { assistant, call, question, result, temporaryFolder, text, user } from "../support/messages.mjs";
import { needsShared, sharedFile, traffic } from "../support/shared.mjs";

const requestOf = (...messages) => ({ model: "claude-opus-5", messages });
const sound = requestOf(question, assistant(call("toolu_a", "t")), user(result("toolu_a")));
const broken = requestOf(question, assistant(call("toolu_b", "t")), question);
const lines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
const batchOf = (requests) => requests.map((params, index) => ({ custom_id: `r${index}`, params }));
const exchangeOf = (text) => ({
  request: { url: "/", postData: { text } },
  response: { content: { text: JSON.stringify(assistant()) } },
});

const forms = {
  "JSON Lines": lines,
  "JSON Lines of records": (requests) =>
    lines(requests.flatMap((request) => [{ level: "info", request }, { response: assistant(text("Hi")) }])),
  "a list": (requests) => JSON.stringify(requests, null, 1),
  "a Message Batches file": (requests) => JSON.stringify({ requests: batchOf(requests) }, null, 1),
  "a Message Batches file on one line": (requests) => JSON.stringify({ requests: batchOf(requests) }),
  HAR: (requests) =>
    JSON.stringify(
      {
        log: {
          pages: [{ id: "1" }],
          entries: [exchangeOf("a=b"), ...requests.map((request) => exchangeOf(JSON.stringify(request)))],
        },
      },
      null,
      2,
    ),
  "a text log": (requests) =>
    requests
      .map((request) => `10:00 [DEBUG] → ${JSON.stringify(request, null, 1)}\n10:01 [INFO] done (1 of 2)\n`)
      .join(""),
};

for (const [name, write] of Object.entries(forms)) {
  test(`each request of ${name} is reported with its line`, () => {
    const log = write([sound, broken, sound, broken]);
    const { ok, entries, totals } = checkLog(log);
    assert.deepEqual(
      [ok, entries.map(({ report }) => report.ok), totals],
      [false, [true, false, true, false], { "missing-result": 2 }],
    );
    const rows = log.split("\n");
    for (const { line } of entries) assert.match(rows[line - 1] + rows[line], /claude-opus-5/);
    const [{ span }] = entries[3].report.diagnostics;
    assert.match(log.slice(span.start, span.end), /^\{[^]*toolu_b[^]*\}$/);

    assert.deepEqual([check(log).format, check(log).diagnostics.length, check(log).stats.calls], ["log", 2, 4]);
    const { output, changes, converted } = repair(log);
    assert.deepEqual([checkLog(output).ok, checkLog(output).entries.length, converted], [true, 4, name === "HAR"]);
    assert.deepEqual(
      changes.map(({ line }) => line),
      [entries[1].line, entries[3].line],
    );
    assert.equal(explain("Tool result is missing for tool call toolu_b.", log).diagnostics.length, 2);
    assert.throws(() => trim(log, { maxMessages: 1 }), /a log of 4 requests/);
  });

  test(`the command streams ${name}, and finds what the library does`, (context) => {
    const padded = (request, index) => ({
      ...request,
      system: "«é» 😀 ".repeat(index === 200 ? 300_000 : 3000 + index),
    });
    const log = Buffer.from(
      write(Array.from({ length: 600 }, (_, index) => padded(index % 7 ? sound : broken, index))),
    );
    const file = join(temporaryFolder(context), "log");
    writeFileSync(file, log);
    const { stdout, status } = toolbatch(["check", "--json", file]);
    assert.ok(log.length > 24e6);
    assert.deepEqual([JSON.parse(stdout), status], [[{ file, ...checkLog(log) }], 1]);
  });
}

test("a list of objects is a log too, and one history is a log of one", () => {
  assert.deepEqual(
    checkLog(batchOf([sound, broken])).entries.map(({ line, report }) => [line, report.ok]),
    [
      [1, true],
      [2, false],
    ],
  );
  assert.deepEqual(checkLog(sound), { ok: true, entries: [{ line: 1, report: check(sound) }], totals: {} });
  assert.throws(() => checkLog(lines([{ a: 1 }, { b: 2 }])), { code: "no_messages" });
});

test("a request that cannot be read is an entry that fails, and the rest are read", () => {
  const line = JSON.stringify(sound);
  for (let length = 2; length < line.length; length++) {
    const { entries } = checkLog(`${line}\n${line.slice(0, length)}\n${line}\n${line}\n`);
    assert.deepEqual(
      entries.map((entry) => [entry.line, entry.report.ok]),
      [
        [1, true],
        [2, false],
        [3, true],
        [4, true],
      ],
      `${length}`,
    );
  }
  const gemini = { contents: [{ role: "user", parts: [{ text: "Hi" }] }] };
  assert.match(checkLog(lines([sound, gemini])).entries[1].report.diagnostics[0].message, /Gemini/);
  assert.deepEqual(checkLog(JSON.stringify([sound, broken, sound]).slice(0, -20)).totals, {
    "missing-result": 1,
    unreadable: 1,
  });
});

test("the command goes through a folder, and ends with totals by rule", (context) => {
  const folder = temporaryFolder(context);
  mkdirSync(join(folder, "day"));
  mkdirSync(join(folder, "empty"));
  writeFileSync(join(folder, "day", "api.log.1"), lines([broken, sound, requestOf()]));
  writeFileSync(join(folder, "one.json"), JSON.stringify(broken));
  writeFileSync(join(folder, "package.json"), '{"name": "app"}');
  writeFileSync(join(folder, "script.js"), JSON.stringify(broken));
  const { stdout, status } = toolbatch(["check", "."], "", folder);
  assert.match(
    stdout,
    /^\.\/day\/api\.log\.1:1:\d+: error\[missing-result\][^]*api\.log\.1: 3 requests, 2 with errors\n\.\/one\.json:1/,
  );
  assert.ok(
    stdout.endsWith(
      "\nIn all: 4 requests, 3 with errors; 1 file without a history\n       2  missing-result\n       1  no-messages\n",
    ),
    stdout,
  );
  assert.deepEqual(
    [status, toolbatch(["check", "empty"], "", folder).status, toolbatch(["repair", "day"], "", folder).status],
    [1, 2, 2],
  );
});

test("recorded traffic, read as a log, gives each request's own report", needsShared, () => {
  for (const name of ["anthropic", "bedrock", "openai_chat"]) {
    const summary = ({ dialect, diagnostics }) => [dialect, ...diagnostics.map(({ rule, path }) => `${rule} ${path}`)];
    assert.deepEqual(
      checkLog(sharedFile(`traffic/${name}.jsonl`)).entries.map(({ line, report }) => [line, summary(report)]),
      traffic(name).map(({ request }, index) => [index + 1, summary(check(request))]),
    );
  }
});

test("a folder's rotated logs are read, whatever their stamp", (context) => {
  const folder = temporaryFolder(context);
  const rotated = ["a.log.2027-01-04_15", "a.log.2027-01-04_15-30-00", "a.log-20270104", "A.TXT.2027-01-04T15Z"];
  for (const name of [...rotated, "a.log.js", "a.logo", "log"]) writeFileSync(join(folder, name), lines([broken]));
  assert.match(toolbatch(["check", "."], "", folder).stdout, /In all: 4 requests, 4 with errors\n/);
});

test("requests that were appended in another encoding do not pass unseen", () => {
  const appended = (text) => Buffer.concat([Buffer.from(lines([sound])), Buffer.from(text, "utf16le")]);
  const { ok, entries } = checkLog(appended(`[INFO] ${lines([sound, broken])}`));
  assert.deepEqual([ok, entries.length], [false, 3]);
  assert.match(entries[2].report.diagnostics[0].message, /UTF-16/);
  assert.ok(checkLog(appended("[INFO] stopped\r\n")).ok);
  const mirrored = [Buffer.from(`\ufeff${lines([sound])}`, "utf16le"), Buffer.from(lines([broken, broken]))];
  assert.throws(() => checkLog(Buffer.concat(mirrored)), { code: "encoding" });
});
