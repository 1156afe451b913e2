// The playground's views, in Chromium.

import { fileURLToPath } from "node:url";
import { launch } from "../tests/support/browser.mjs";
import { serve } from "../scripts/serve.mjs";
import { figure, row } from "./measure.mjs";
import { history } from "./workloads.mjs";

const site = await serve(fileURLToPath(new URL("node_modules/toolbatch/dist/playground", import.meta.url)));
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, reducedMotion: "reduce" });
await page.goto(site.url);
await page.evaluate(() => {
  globalThis.tasks = [];
  new PerformanceObserver((list) => globalThis.tasks.push(...list.getEntries().map((task) => task.duration))).observe({
    type: "longtask",
  });
});
const longestTask = () => page.evaluate(() => Math.max(0, ...globalThis.tasks.splice(0)));
const freeze = (ms) => (ms === 0 ? "under 50 ms" : `${figure(ms)} ms`);
const press = (name) => page.getByRole("button", { name, exact: true }).click();

await press("Build");
await page.getByLabel("User message").pressSequentially("And in Rome?");
await press("Run");
for (let call = 4; call < 100; call++) await press("Add a call");
await press("sequential");
await page.getByLabel("Drop a result").click();
row("Playground: longest freeze in Build, and in Run up to 100 calls", freeze(await longestTask()), "", "", "");

await press("Inspect");
await page.locator(".cm-content").waitFor();
const text = JSON.stringify(
  history(10_000, "ASCII", (turn) => turn === 4000),
  null,
  1,
);
const ms = await page.evaluate(async (content) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([content], "history.json"));
  const start = performance.now();
  document.querySelector(".editor").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  while (!document.querySelector(".diagnostic .chip")?.textContent.includes("messages.8001"))
    await new Promise(requestAnimationFrame);
  return performance.now() - start;
}, text);
row("Playground: a 20 MB file, from drop to diagnostics", `${figure(ms)} ms`, "", "", "1,000 ms", ms <= 1000);

await page.waitForTimeout(1500);
await longestTask();
for (const area of [".editor", ".diagram"]) {
  await page.locator(area).hover();
  for (let step = 0; step < 20; step++) await page.mouse.wheel(0, 3000);
}
row("Playground: longest freeze while scrolling it", freeze(await longestTask()), "", "", "");
await page.locator(".editor").click();
await page.keyboard.type("          ", { delay: 60 });
const typing = await longestTask();
row("Playground: longest freeze while typing in it", freeze(typing), "", "", "100 ms", typing <= 100);
await page.waitForTimeout(2500);
row("Playground: the check after a pause in typing", freeze(await longestTask()), "", "", "");

await browser.close();
site.close();
