import assert from "node:assert/strict";
import { test } from "node:test";
import { rules } from "toolbatch";
import { assistant, call, question, result, text, user } from "../support/messages.mjs";
import { openFile, paste, usePlayground } from "./playground.mjs";

const { open } = await usePlayground();
const unanswered = [question, assistant(call("toolu_end", "t"))];
const splitTurn = (number) => [
  assistant(call(`toolu_a${number}`, "t"), call(`toolu_b${number}`, "t")),
  user(result(`toolu_a${number}`)),
  user(result(`toolu_b${number}`)),
];
const manyFaults = [
  question,
  ...Array.from({ length: 150 }, (_, number) => splitTurn(number)).flat(),
  assistant(call("toolu_end", "t")),
  question,
];
const transcript = unanswered
  .map((message, index) =>
    JSON.stringify({ uuid: `${index}`, parentUuid: index ? "0" : null, type: message.role, message }),
  )
  .join("\n");

async function inspect(context, name, content, options) {
  const page = await open(context, "", options);
  await page.press("Inspect");
  await openFile(page, name, content);
  await page.shows("separate from Build and Run");
  return page;
}

async function downloadName(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.press("Download")]);
  return download.suggestedFilename();
}

test("an error comes before 150 warnings, and all can be listed", async (context) => {
  const page = await inspect(context, "a.json", JSON.stringify(manyFaults, null, 1));
  assert.match(await page.locator(".diagnostic").first().textContent(), /error.*missing-result/);
  await page.press("List more");
  await page.locator(".diagnostic").nth(150).waitFor();
});

test("the diff reaches the last change, and the end of a long line", async (context) => {
  const page = await inspect(context, "a.json", JSON.stringify(manyFaults, null, 1));
  await page.press("Repair…");
  const more = page.getByRole("button", { name: "Show later changes" });
  await more.waitFor();
  while (await more.count()) await more.click();
  await page.locator(".diff .added", { hasText: "outcome is unknown" }).waitFor();

  const long = (length, end) => user(text(""), text(`${"word ".repeat(length)}${end}`));
  await paste(page, `[\n${[long(100, "NEAR"), long(2000, "FAR")].map((one) => JSON.stringify(one)).join(",\n")}\n]`);
  await page.shows("empty-text");
  await page.press("Repair…");
  await page.locator(".diff .added", { hasText: "NEAR" }).waitFor();
  await page.getByRole("button", { name: "Show the whole line" }).last().click();
  await page.locator(".diff .added", { hasText: "FAR" }).waitFor();
});

test("a repair says when the format will change, and a download is named for its text", async (context) => {
  const command = `curl host -d '${JSON.stringify({ messages: [...unanswered, question] })}'`;
  const page = await inspect(context, "my call.sh", command);
  assert.equal(await downloadName(page), "my call.sh");
  await page.press("Repair…");
  await page.shows("The format will change to plain JSON. The command around the body is left out.");
  await page.press("Apply the repair");
  assert.equal(await downloadName(page), "my call.json");

  for (const [content, format, name] of [
    [command, "curl", "request.sh"],
    [transcript, "transcript", "transcript.jsonl"],
    [JSON.stringify(unanswered), "messages", "history.json"],
  ]) {
    await paste(page, content);
    await page.shows(`read as ${format}`);
    assert.equal(await downloadName(page), name);
  }
  await page.press("Repair…");
  await page.locator(".diff").waitFor();
  assert.equal(await page.getByText("format will change").count(), 0);
});

test("a switch says whether the last calls are still running", async (context) => {
  const page = await inspect(context, "session.jsonl", transcript);
  const running = page.getByLabel("The last calls are still running");
  await page.shows("Valid.");
  await running.uncheck();
  await page.shows("missing-result");
  await page.reload();
  await page.press("Repair…");
  await page.press("Apply the repair");
  await page.shows("Valid.");

  await paste(page, JSON.stringify(unanswered));
  await page.shows("missing-result");
  await running.check();
  await page.shows("Valid.");
});

test("on a phone, a fault's line button brings its line on screen", async (context) => {
  const page = await inspect(context, "a.json", JSON.stringify(manyFaults, null, 1), {
    viewport: { width: 380, height: 700 },
  });
  await page
    .getByRole("button", { name: /^line / })
    .first()
    .click();
  const line = await page.locator(".cm-line", { hasText: "toolu_end" }).elementHandle();
  await page.waitForFunction((node) => {
    const { top, bottom } = node.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  }, line);
});

test("the dialect can be chosen among all that have rules, and holds for one history", async (context) => {
  const chat = JSON.stringify([
    { role: "user", content: "Hi" },
    { role: "assistant", tool_calls: [{ id: "a", type: "function", function: { name: "t", arguments: "{}" } }] },
    { role: "tool", tool_call_id: "a", content: "Done" },
  ]);
  const page = await inspect(context, "a.json", chat);
  const dialect = page.getByLabel("Dialect");
  const [detected, ...names] = await dialect.locator("option").allTextContents();
  assert.equal(detected, "By its shape: openai");
  assert.deepEqual(new Set(names), new Set(rules().flatMap(({ dialects }) => dialects)));
  await dialect.selectOption("anthropic");
  await page.shows("foreign-role");
  await page.reload();
  await page.press("Repair…");
  await page.locator(".diff .added", { hasText: "tool_result" }).waitFor();

  await paste(page, `${chat} `);
  await page.shows("Valid.");
  assert.equal(await dialect.inputValue(), "");
});
