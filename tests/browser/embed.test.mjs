import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { serve } from "../../scripts/serve.mjs";
import { assertAccessible, useBrowser } from "../support/browser.mjs";
import { temporaryFolder } from "../support/messages.mjs";

const site = await serve("site", 0, { "access-control-allow-origin": "*" });
const strictSite = await serve("site", 0, {
  "content-security-policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'",
});
after(() => [site, strictSite].forEach(({ close }) => close()));
const visit = useBrowser();
const script = `<script type="module" src="${site.url}/playground/embed.js"></script>`;
const downloads = (page, name) => page.requested.filter((url) => url.endsWith(name)).length;

/** A page on an origin of its own. */
async function host(context, body) {
  const folder = temporaryFolder(context);
  writeFileSync(join(folder, "index.html"), `<!doctype html><meta charset="utf-8"><title>Host</title>${body}`);
  const server = await serve(folder);
  context.after(server.close);
  return visit(context, server.url);
}

test("in the manual, embeds work across navigation and a theme switch", async (context) => {
  const page = await visit(context, site.url);
  await page.getByLabel("One message per result").check();
  await page.shows("split-results");
  await page.getByRole("switch", { name: /theme/ }).first().click();
  await page.locator('.toolbatch[data-theme="dark"]').waitFor();
  await page.getByRole("link", { name: "Running a batch", exact: true }).first().click();
  await page.shows("both write app.ts");
  await page.goBack();
  await page.shows("4 calls in 1 round trip");
  await page.press("Build");
  await page.getByLabel("System prompt").pressSequentially("a/b");
  assert.deepEqual([await page.getByLabel("System prompt").inputValue(), downloads(page, ".wasm")], ["a/b", 1]);
});

test("in a hostile page, embeds load late and once, and styles leak neither way", async (context) => {
  const hostile =
    "<style>html{font-size:40px}*{color:red!important;font:italic 30px serif!important;letter-spacing:4px!important}button,div{display:inline!important}</style>";
  const batch = /<toolbatch-playground>[^]*?<\/toolbatch-playground>/.exec(
    readFileSync("docs/embedding.md", "utf8"),
  )[0];
  const history =
    '<toolbatch-playground><script type="application/json">[{"role":"user","content":""}]</script></toolbatch-playground>';
  const page = await host(
    context,
    `${hostile}${script}<p class="card" style="height:4000px">Far</p>${history}${batch}`,
  );
  await page.evaluate(async () => {
    await customElements.whenDefined("toolbatch-playground");
    globalThis.rules = [];
    addEventListener("toolbatch-report", ({ detail }) =>
      globalThis.rules.push(...detail.diagnostics.map(({ rule }) => rule)),
    );
  });
  assert.equal(downloads(page, ".wasm"), 0);
  await page.locator("toolbatch-playground").last().scrollIntoViewIfNeeded();
  await page.shows("the preceding copy call failed");
  await page.shows("This user message is empty.");
  assert.deepEqual(
    [downloads(page, ".wasm"), downloads(page, "editor.js"), await page.getByText("Live").count()],
    [1, 0, 0],
  );

  const style = (locator) =>
    locator
      .first()
      .evaluate((element) =>
        ["fontSize", "fontStyle", "letterSpacing", "borderTopWidth"].map((name) => getComputedStyle(element)[name]),
      );
  assert.deepEqual(await style(page.locator("toolbatch-playground h2")), ["15px", "normal", "normal", "0px"]);
  assert.deepEqual(await style(page.locator("p.card")), ["30px", "italic", "4px", "0px"]);
  assert.deepEqual(await page.evaluate(() => [globalThis.rules, localStorage.length, location.hash]), [
    ["empty-message"],
    0,
    "",
  ]);
});

test("an embed follows its attributes, survives removal, and opens in the playground", async (context) => {
  const page = await host(context, `${script}<toolbatch-playground example="nope"></toolbatch-playground>`);
  const element = page.locator("toolbatch-playground");
  await page.shows("There is no example named “nope”.");
  await element.evaluate((node) => node.setAttribute("example", "one-failure"));
  await page.getByLabel("Drop a result").check();
  await element.evaluate((node) => (node.remove(), document.body.append(node)));
  await page.shows("missing-result");

  const [full] = await Promise.all([page.context().waitForEvent("page"), page.press("Open in playground")]);
  await full.locator(".diagnostic", { hasText: "missing-result" }).waitFor();
  await full.getByText("Embed", { exact: true }).click();
  await full.getByRole("button", { name: "Copy embed code" }).click();
  await full.getByText("Embed code copied.").waitFor();
  await (await host(context, await full.evaluate(() => navigator.clipboard.readText()))).shows("missing-result");
  await element.evaluate((node) => node.setAttribute("view", "build"));
  await page.shows("Tool choice");
});

test("the iframe page works in a narrow column under a strict policy, editor included", async (context) => {
  const page = await visit(context, `${strictSite.url}/playground/frame.html#example=two-edits&theme=dark`, {
    viewport: { width: 340, height: 700 },
  });
  await page.shows("both write app.ts");
  await assertAccessible(page);
  await page.press("Inspect");
  await page.press("Edit the history");
  await page.getByLabel("History text").press("ControlOrMeta+a");
  await page.keyboard.press("Backspace");
  await page.shows("Paste or drop a history");
  await page.keyboard.type("[]");
  await page.shows("There are no messages.");
});
