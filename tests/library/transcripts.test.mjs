import assert from "node:assert/strict";
import { test } from "node:test";
import { check, explain, repair } from "toolbatch";
import { assistant, call, question, result, rulesOf, text, thinking, user } from "../support/messages.mjs";
import { needsShared, sharedFile } from "../support/shared.mjs";
import { row, transcriptOf } from "../support/transcripts.mjs";

const realOnes = () =>
  Object.entries(JSON.parse(sharedFile("transcripts/expected.json"))).map(([name, { calls }]) => {
    const lines = sharedFile(`transcripts/${name}`).trimEnd().split("\n");
    return { name, calls, lines, rows: lines.map((line) => JSON.parse(line)) };
  });

/** Whether Claude replied again in the conversation of this row. */
function isFollowedByReply(rows, index) {
  const parents = new Map(rows.map(({ uuid, parentUuid }) => [uuid, parentUuid]));
  const rootOf = (uuid) => (parents.get(uuid) ? rootOf(parents.get(uuid)) : uuid);
  const root = rootOf(rows[index].uuid);
  return rows.slice(index + 1).some(({ type, uuid }) => type === "assistant" && rootOf(uuid) === root);
}

test("deleting any result line that a reply follows gives exactly that missing result", needsShared, () => {
  let tried = 0;
  for (const { name, calls, lines, rows } of realOnes()) {
    for (const [index, { message }] of rows.entries()) {
      const id = message?.content[0]?.tool_use_id;
      if (!id || !isFollowedByReply(rows, index)) continue;
      const { diagnostics, stats } = check(lines.toSpliced(index, 1).join("\n"));
      const found = diagnostics.map(({ rule, ids }) => [rule, ...ids]);
      assert.deepEqual([found, stats.calls], [[["missing-result", id]], calls], `${name}:${index + 1}`);
      tried++;
    }
  }
  assert.ok(tried > 350);
});

test("any torn line is reported, and the rest is read", needsShared, () => {
  for (const { name, calls, lines } of realOnes().filter((real) => real.lines.length < 200)) {
    for (const [index, line] of lines.entries()) {
      const torn = line.slice(0, 1 + ((index * 7919) % (line.length - 2)));
      const { diagnostics, stats } = check(lines.with(index, torn).join("\n"));
      const orphans = diagnostics.filter(({ rule }) => rule === "orphan-result");
      assert.equal(orphans.length, calls - stats.calls, `${name}:${index + 1}`);
      const tornLines = diagnostics.filter(({ rule }) => rule === "torn-line").map(({ span }) => span.line);
      assert.deepEqual(tornLines, [index + 1], `${name}:${index + 1}`);
      assert.ok(
        stats.calls >= calls - 1 && diagnostics.every(({ rule }) => rule !== "lost-parent"),
        `${name}:${index + 1}`,
      );
    }
  }
});

const exchange = [question, assistant(call("a", "t")), user(result("a", "«ü»")), assistant(text("Done."))];

test("a line torn inside a character, or run into the next row, spoils nothing else", () => {
  const lines = transcriptOf(exchange).split("\n");
  const bytes = Buffer.from(lines[2]);
  const torn = bytes.subarray(0, bytes.indexOf("ü") + 1);
  for (const between of ["\n", "", "\0\0\0"]) {
    const file = Buffer.concat([Buffer.from(`${lines[0]}\n${lines[1]}\n`), torn, Buffer.from(between + lines[3])]);
    assert.deepEqual(
      check(file).diagnostics.map(({ rule, span }) => [rule, span.line]),
      [
        ["missing-result", 2],
        ["torn-line", 3],
      ],
    );
    assert.match(repair(file).changes.at(-1).removed[0], /«/);
  }
});

test("a torn call is no lost parent of its result, though other results stand between", () => {
  const rows = [
    row(1, question),
    row(2, assistant(call("a", "t"))),
    row(3, { ...assistant(call("b", "t")), id: "msg_2" }),
    row(4, user(result("a")), { parentUuid: "2" }),
    row(5, user(result("b")), { parentUuid: "3" }),
  ].map((line) => JSON.stringify(line));
  assert.deepEqual(rulesOf(rows.with(2, rows[2].slice(0, 40)).join("\n")), ["torn-line", "orphan-result"]);
});

test("related places point at their own lines", () => {
  const file = transcriptOf([
    question,
    assistant(call("a", "t"), call("b", "t")),
    user(result("b")),
    assistant(text("Done.")),
  ]);
  const [{ span, related, message }] = check(file).diagnostics;
  assert.deepEqual([span.line, related.map((place) => place.span.line)], [2, [3]]);
  assert.match(message, /Claude Code mends this when it resumes/);
});

test("the client's own rows are no replies, but explain reads the error in them", () => {
  const error = "API Error: 400 `tool_use` ids were found without `tool_result` blocks immediately after: a";
  const own = (words) => ({ ...assistant(text(words)), model: "<synthetic>" });
  const rows = [
    row(1, question),
    row(2, assistant(call("a", "t"))),
    row(3, question),
    row(4, own(error), { isApiErrorMessage: true }),
    row(5, own("No response requested.")),
  ];
  const file = rows.map((line) => JSON.stringify(line)).join("\n");
  assert.doesNotMatch(repair(file).output, /API Error|No response/);
  assert.equal(explain(file).diagnostics[0].span.line, 2);
});

test("rows that a compaction preserved are kept, after its summary or before it", () => {
  const words = (anchorUuid, ...later) => {
    const preservedSegment = { headUuid: "2", tailUuid: "3", anchorUuid };
    const boundary = { type: "system", uuid: "4", parentUuid: null, compactMetadata: { preservedSegment } };
    const rows = [
      row(1, user(text("old"))),
      row(2, assistant(text("head"))),
      row(3, user(text("tail"))),
      boundary,
      row(5, user(text("summary"))),
      ...later,
    ];
    return repair(rows).output.map(({ content }) => content[0].text);
  };
  assert.deepEqual(words("5"), ["summary", "head", "tail"]);
  assert.deepEqual(words("5", row(6, assistant(text("next")))), ["summary", "head", "tail", "next"]);
  assert.deepEqual(words("4", row(6, assistant(text("next")))), ["head", "tail", "summary", "next"]);
});

test("a reply that was interrupted while thinking is no error, and is left out of a request", () => {
  const file = transcriptOf([question, assistant(thinking), question]);
  assert.deepEqual([check(file).ok, check(file).diagnostics[0].severity], [true, "hint"]);
  assert.deepEqual(rulesOf(repair(file).output), []);
});

test("parents that are lost, or go round in a circle, hide nothing", () => {
  const rows = exchange.map((message, index) => row(index + 1, message));
  const lost = rows.with(3, { ...rows[3], parentUuid: "gone" });
  assert.deepEqual([rulesOf(lost), check(lost).stats.calls], [["lost-parent"], 1]);
  assert.equal(check(rows.with(3, { ...rows[3], parentUuid: "4" })).stats.calls, 1);
});
