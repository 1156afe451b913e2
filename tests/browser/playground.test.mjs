import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { inflateRawSync } from "node:zlib";
import { check } from "toolbatch";
import { history } from "../../bench/workloads.mjs";
import { serve } from "../../scripts/serve.mjs";
import { startApi } from "../support/api-server.mjs";
import { assertAccessible, useBrowser } from "../support/browser.mjs";
import { assistant, call, question, result, text, user } from "../support/messages.mjs";

const site = await serve("site");
after(site.close);
const visit = useBrowser();
const open = (context, hash = "", options) => visit(context, `${site.url}/playground/${hash}`, options);
const answer = async (page) => JSON.parse(`[${await page.getByLabel("Assembled message").textContent()}]`);

async function paste(page, content) {
  await page.getByLabel("History text").click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.evaluate((value) => navigator.clipboard.writeText(value), content);
  await page.keyboard.press("ControlOrMeta+v");
}

test("it opens on four calls and a clean verdict; one switch splits the results", async (context) => {
  const page = await open(context, "", { reducedMotion: "no-preference" });
  await page.press("Pause");
  await page.getByLabel("Time", { exact: true }).fill("500");
  await page.shows("0.85 s");
  await page.press("Play");
  await page.locator(".clock", { hasText: "1.70 s" }).waitFor();
  await page.shows("4 calls in 1 round trip");
  await page.shows("Valid. No faults found.");
  assert.deepEqual(
    (await answer(page)).map(({ content }) => content.length),
    [4],
  );

  await page.getByLabel("One message per result").check();
  await page.shows("Gathered the results in one message.");
  assert.equal((await answer(page)).length, 4);
  await page.getByLabel("Drop a result").check();
  await page.shows("The API would reject this");
});

test("Run: editing calls, strategies, and further turns", async (context) => {
  const page = await open(context, "#example=two-edits");
  await page.shows("both write app.ts");
  await page.press("parallel");
  await page.shows("races with call 2");
  await page.press("auto");
  await page.getByLabel("Outcome").first().selectOption("fails");
  await page.shows("the preceding edit_file call failed");
  await page.press("Move call 1 down");
  await page.press("Remove call 4");
  await page.getByLabel("Output").first().fill("<b>first</b>");
  await page.getByLabel("Outcome").last().selectOption("hangs");
  await page.shows("timed out");
  assert.deepEqual(
    (await answer(page))[0].content.map(({ content }) => content.slice(0, 12)),
    ["<b>first</b>", "Renamed", "The call tim"],
  );
  await page.getByLabel("One call a reply").check();
  await page.shows("3 calls in 3 round trips");
  await page.press("Add a turn");
  await page.shows("1 call in 1 round trip");
  await page.shows("Valid. No faults found.");
});

test("Build: the request follows the form, and rejected choices are flagged", async (context) => {
  const page = await open(context);
  await page.press("Build");
  await page.press("Encourage strongly");
  await page.getByLabel("User message").fill("Hello");
  await page.getByLabel("Fields it writes").first().pressSequentially("a, b");
  assert.equal(await page.getByLabel("Fields it writes").first().inputValue(), "a, b");
  await page.getByLabel("Browser toolset").check();
  await page.getByLabel("disable_parallel_tool_use").check();
  await page.shows("at most one call");
  await page.press("any");
  await page.shows("forced-choice");
  await page.getByLabel("Model").selectOption("claude-opus-5");
  await page.locator(".diagnostic").waitFor({ state: "detached" });
  await page.press("Copy");
  await page.shows("Copied.");
  const { system, tool_choice, tools, messages } = JSON.parse(await page.clipboard());
  assert.match(system, /same reply/);
  assert.deepEqual(
    [tool_choice, tools.at(-1), messages],
    [
      { type: "any", disable_parallel_tool_use: true },
      { type: "browser_toolset_20260801" },
      [{ role: "user", content: "Hello" }],
    ],
  );
});

test("Inspect: paste, select, repair, download and undo", async (context) => {
  const page = await open(context);
  assert.ok(!page.requested.some((url) => url.endsWith("editor.js")));
  await page.press("Inspect");
  await paste(
    page,
    JSON.stringify([user(text("<img src=x onerror=alert(1)> 😀")), assistant(call("toolu_a", "t")), question], null, 2),
  );
  await page.shows("no result");
  await page.shows("The usual causes");
  assert.equal(await page.locator("img").count(), 0);

  await page.getByRole("button", { name: /^line 14/ }).click();
  await page.locator('.block[aria-pressed="true"]', { hasText: "tool_use" }).waitFor();
  await page.locator(".cm-line", { hasText: "onerror" }).click();
  await page.locator('.block[aria-pressed="true"]', { hasText: "onerror" }).waitFor();
  await page.locator(".cm-lintRange-error").first().waitFor();

  await page.press("Repair…");
  await page.locator(".diff .added", { hasText: "outcome is unknown" }).waitFor();
  await page.press("Apply the repair");
  await page.shows("Valid. No faults found.");
  const [download] = await Promise.all([page.waitForEvent("download"), page.press("Download")]);
  assert.ok(check(readFileSync(await download.path())).ok);
  await page.press("Undo");
  await page.shows("no result");
  await page.press("Repair…");
  await page.press("Apply the repair");
  await page.shows("Valid. No faults found.");
  await page.keyboard.press("ControlOrMeta+z");
  await page.shows("no result");

  await paste(page, "API Error: 400 due to tool use concurrency issues");
  await page.shows("most likely missing-result");
  await paste(page, "[1,");
  await page.shows("cut off");
});

test("a 20 MB file is checked, drawn in part, and survives a reload", async (context) => {
  const page = await open(context);
  await page.press("Inspect");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.press("Open a file")]);
  await chooser.setFiles({
    name: "big.json",
    mimeType: "application/json",
    buffer: Buffer.from(JSON.stringify(history(10_000, "ASCII", (turn) => turn === 4000))),
  });
  await page.getByRole("button", { name: /messages\.8001/ }).click();
  await page.locator('.block[aria-pressed="true"]', { hasText: "no result" }).waitFor();
  assert.ok((await page.locator(".block").count()) < 200);
  await page.waitForFunction(() => dispatchEvent(new Event("beforeunload", { cancelable: true })));
  await page.reload();
  await page.getByRole("button", { name: /messages\.8001/ }).waitFor();

  await page.press("Clear");
  await page.shows("Paste or drop a history");
  await page.waitForFunction(() => dispatchEvent(new Event("beforeunload", { cancelable: true })));
  const storedTexts = () =>
    new Promise((resolve) => {
      indexedDB.open("toolbatch").addEventListener("success", ({ target }) => {
        const counting = target.result.transaction("texts").objectStore("texts").count();
        counting.addEventListener("success", () => resolve(counting.result));
      });
    });
  assert.equal(await page.evaluate(storedTexts), 0);
});

test("a large text pasted over itself stays", async (context) => {
  const page = await open(context);
  await page.press("Inspect");
  const large = JSON.stringify(history(300), null, 1);
  await paste(page, large);
  await page.shows("separate from Build and Run");
  await paste(page, large);
  await page.press("Copy");
  await page.shows("Copied.");
  assert.ok((await page.clipboard()) === large);
});

test("a link and a reload both bring the work back; a bad link says so", async (context) => {
  const page = await open(context);
  await page.getByLabel("The user says").fill("Привет");
  await page.getByLabel("Use a wrong id").check();
  await page.press("Share");
  await page.shows("Link copied");
  const other = await visit(context, await page.clipboard());
  await other.shows("wrong-id");
  await other.reload();
  await other.shows("wrong-id");
  assert.equal(await other.getByLabel("The user says").inputValue(), "Привет");
  await (await open(context, "#v1.AAAA")).shows("This link cannot be opened");
});

test("tabs keep their own work, undo can be redone, and a link from Run leaves a pasted history out", async (context) => {
  const page = await open(context);
  await page.press("Inspect");
  await paste(page, JSON.stringify([user(text("private words"))]));
  await page.locator(".block", { hasText: "private words" }).waitFor();
  const second = await page.context().newPage();
  await second.goto(`${site.url}/playground/#example=two-edits`);
  await second.getByLabel("Drop a result").check();
  await page.reload();
  await page.shows("private words");

  await page.getByLabel("Examples").selectOption("browser");
  await page.getByLabel("The user says").fill("Edited");
  await page.press("Undo");
  await page.press("Redo");
  await page.shows("No such element");
  assert.equal(await page.getByLabel("The user says").inputValue(), "Edited");
  await page.press("Undo");
  await page.press("Run");
  await page.press("Share");
  await page.shows("Link copied");
  assert.doesNotMatch(
    inflateRawSync(Buffer.from((await page.clipboard()).split("#v1.")[1], "base64url")).toString(),
    /private/,
  );
  await page.reload();
  await page.press("Inspect");
  await page.shows("private words");
});

test("live mode streams a real reply, explains failures, and keeps the key to itself", async (context) => {
  const KEY = "sk-ant-secret-key";
  const failures = [
    [400, "rejected the request"],
    [401, "did not accept the key"],
    [429, "rate or spending limit"],
  ];
  const calls = [
    text("Looking."),
    call("toolu_x", "get_weather", { city: "Oslo" }),
    call("toolu_y", "get_time", { city: "Oslo" }),
  ];
  const api = await startApi(context, [
    ...failures.map(([status]) => ({ status, message: "No." })),
    calls,
    [text("It is `cold`.")],
  ]);
  const closed = await serve("site");
  closed.close();
  const page = await open(context);
  await page.press("Live");
  await page.getByLabel("API key").fill(KEY);
  for (const [address, words] of [
    [closed.url, "did not reach"],
    ...failures.map(([, meaning]) => [api.url, meaning]),
    [api.url, "2 calls in parallel"],
  ]) {
    await page.getByLabel("API address").fill(address);
    await page.press("Send to Claude");
    await page.shows(words);
  }
  await page.press("Send the results");
  await page.shows("It is `cold`.");
  await page.shows("Valid. No faults found.");
  const { body, headers } = api.requests.at(-1);
  assert.deepEqual(
    [body.messages[2], body.stream, headers["x-api-key"]],
    [user(result("toolu_x", "4 °C, light snow"), result("toolu_y", "18:05")), true, KEY],
  );
  await page.getByLabel("Your next message").fill("Thanks.");
  await page.press("Send to Claude");
  await page.shows("Done.");
  assert.equal(api.requests.at(-1).body.messages.length, 5);

  assert.ok(!(await page.evaluate(() => JSON.stringify({ ...localStorage, ...sessionStorage }))).includes(KEY));
  await page.press("Share");
  await page.shows("Link copied");
  const other = await visit(context, await page.clipboard());
  assert.deepEqual(
    [await other.getByLabel("API key").inputValue(), await other.getByLabel("API address").inputValue()],
    ["", "https://api.anthropic.com"],
  );
});

for (const [colorScheme, width] of [
  ["light", 1360],
  ["dark", 380],
]) {
  test(`every view is accessible: ${colorScheme}, ${width} px`, async (context) => {
    const page = await open(context, "#example=browser", { colorScheme, viewport: { width, height: 900 } });
    await page.shows("No such element");
    await page.getByLabel("Text before the results").check();
    for (const [view, landmark] of [
      ["Run", ".diff"],
      ["Build", "pre"],
      ["Inspect", ".cm-content"],
    ]) {
      await page.getByRole("button", { name: view, exact: true }).press("Enter");
      await page.locator(landmark).waitFor();
      await assertAccessible(page);
    }
  });
}
