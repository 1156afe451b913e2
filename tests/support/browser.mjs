import assert from "node:assert/strict";
import { after } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const launch = () =>
  chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-background-networking"] });

let shared;

/** Call once in a test file. Gives a function that opens a page, and fails the test on any error or outside request. */
export function useBrowser() {
  after(async () => (await shared)?.close());
  return async (context, url, options = {}) => {
    shared ??= launch();
    const browser = await shared;
    const permissions = ["clipboard-read", "clipboard-write"];
    const session = await browser.newContext({ reducedMotion: "reduce", permissions, ...options });
    const problems = [];
    await session.route(
      (address) => address.hostname !== "127.0.0.1",
      (route) => (problems.push(`request to ${route.request().url()}`), route.abort()),
    );
    context.after(async () => {
      await session.close();
      assert.deepEqual(problems, []);
    });
    return openTab(session, url, problems);
  };
}

async function openTab(session, url, problems) {
  const page = await session.newPage();
  const requests = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on(
    "console",
    (message) => /Content Security Policy|Hydration/.test(message.text()) && problems.push(message.text()),
  );
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(url);
  return Object.assign(page, {
    requested: requests,
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    shows: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    clipboard: () => page.evaluate(() => navigator.clipboard.readText()),
    /** Another tab of the same browser profile. */
    openTab: (address) => openTab(session, address, problems),
  });
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  // Preloading makes axe add inline styles, which a strict policy reports.
  const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    [],
  );
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the page scrolls sideways");
}
