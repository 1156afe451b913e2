import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, usePlayground } from "./playground.mjs";

const { open } = await usePlayground();

test("every time in a total is stated", async (context) => {
  const page = await open(context);
  await page.locator(".lane.reply", { hasText: "0.50 s" }).waitFor();
  await page.getByLabel("Outcome").nth(1).selectOption("approved");
  await page.locator(".clock", { hasText: "2.40 s" }).waitFor();
  assert.equal(await page.getByText("Totals assume 0.50 s for each reply, 0.70 s for each approval.").count(), 2);
  await page.getByLabel("Outcome").first().selectOption("hangs");
  await page.shows("2.50 s until a call times out");
});

test("a reason spells a file as the call does, and a mistyped field is named", async (context) => {
  const page = await open(context, "#example=two-edits");
  await page.getByLabel("Input").nth(1).fill('{"path": "README.md"}');
  await page.shows(/both write README\.md/);
  await page.press("Build");
  await page.getByLabel("Fields it writes").first().fill("pth");
  await page.shows("The schema has no field pth.");
  await page.press("Run");
  await page.shows("declares the field pth, which this input lacks");
});

test("with one call a reply, Claude's replies stand between the results", async (context) => {
  const page = await open(context);
  await page.getByLabel("One call a reply").check();
  await page.shows("each result is a request of its own");
  assert.equal(
    (await answer(page)).map(({ role }) => role).join(" "),
    "user assistant user assistant user assistant user",
  );
});
