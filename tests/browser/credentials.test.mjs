import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { check } from "toolbatch";
import { startApi } from "../support/api-server.mjs";
import { assistant, call, question, text, user } from "../support/messages.mjs";
import { copied, openFile, paste, recent, restore, stored, unpack, usePlayground } from "./playground.mjs";

const { open, visit, url } = await usePlayground();
const ANTHROPIC_KEY = ["sk", "ant", "api03", "LEAK0a1b2c3d4e5f6g7h8"].join("-");
const AWS_KEY_ID = ["AKIA", "LEAK0A1B2C3D4E5F"].join("");

const body = (padding = "") =>
  JSON.stringify({
    model: "claude-opus-5",
    max_tokens: 1024,
    system: `Be brief.${padding}`,
    mcp_servers: [
      { type: "url", name: "a", url: "https://a.example/?token=LEAKquery", authorization_token: "LEAKmcp" },
    ],
    messages: [user(text(`My key is ${ANTHROPIC_KEY}`)), assistant(call("toolu_a", "t")), question],
  });
const command = (padding) => `export ANTHROPIC_API_KEY=LEAKexport
AWS_ACCESS_KEY_ID=${AWS_KEY_ID} AWS_SECRET_ACCESS_KEY="LEAK/aws+secret" \\
curl 'https://me:LEAKinfo@gateway.example/v1/messages?key=LEAKgoogle' -u me:LEAKuser \\
  -H 'x-api-key: LEAK1header' -H "Authorization: Bearer LEAKbearer" -H 'api-key: LEAKazure' \\
  -H 'Cookie: theme=dark; session=LEAKcookie' -b 'id=LEAKjar' \\
  -d '${body(padding)}'`;
const faults = (history) => check(history).diagnostics.map(({ rule, path }) => `${rule} ${path}`);

async function assertNothingLeaks(page) {
  assert.doesNotMatch(await stored(page), /LEAK/);
  for (const button of ["Share", "Copy embed code", "Copy iframe"])
    assert.doesNotMatch(unpack(await copied(page, button)), /LEAK/);
  assert.doesNotMatch(unpack(page.url()) + (await recent(page)), /LEAK/);
  await page.keyboard.press("Escape");
}

for (const [size, padding] of [
  ["small", ""],
  ["large", " And kind.".repeat(30_000)],
]) {
  test(`a ${size} curl command is shared and saved without credentials, and judged the same`, async (context) => {
    const page = await open(context);
    await page.press("Inspect");
    await page.getByLabel("Paste the API's error").fill(`401: LEAK1header is wrong, and so is ${ANTHROPIC_KEY}`);
    await openFile(page, "request.sh", command(padding));
    await page.shows("This text holds credentials");
    await assertNothingLeaks(page);
    assert.ok((await copied(page, "Copy")) === command(padding));

    await page.press("Share");
    await page.shows("Credentials in it were replaced");
    const other = await visit(context, await page.clipboard());
    await page.reload();
    for (const tab of [other, page]) {
      await tab.shows("read as curl");
      assert.deepEqual(faults(await copied(tab, "Copy")), faults(command(padding)));
    }
  });
}

test("a key in any field of Build or Run stays out", async (context) => {
  const page = await open(context);
  for (const view of ["Build", "Run"]) {
    await page.press(view);
    for (const field of await page.locator("textarea, input[type=text]").all()) await field.fill(ANTHROPIC_KEY);
  }
  await assertNothingLeaks(page);
});

test("the live key stays out, wherever it is typed or echoed, even before it is known as the key", async (context) => {
  const KEY = "LEAKplainkey";
  const api = await startApi(context, [
    { status: 401, message: `${KEY} is unknown.` },
    [text(`You sent ${KEY}.`), call("toolu_a", "get_time", { city: KEY })],
  ]);
  const page = await open(context);
  await page.getByLabel("The user says").fill(`Is ${KEY} valid?`);
  await page.press("Live");
  await page.getByLabel("API key").pressSequentially(KEY);
  assert.doesNotMatch(await stored(page), /LEAK|plainkey/);
  await page.getByLabel("API address").fill(api.url);
  await page.press("Send to Claude");
  await page.shows("REDACTED is unknown.");
  await page.press("Send to Claude");
  await page.shows("You sent REDACTED.");
  await page.press("Send the results");
  await page.shows("Done.");
  await page.getByLabel("API key").fill("");
  await assertNothingLeaks(page);
  assert.equal(api.requests.at(-1).body.messages[0].content, `Is ${KEY} valid?`);
});

test("a link has neither the page's own query nor what an embed was given", async (context) => {
  const page = await open(context, "?token=LEAKpage");
  assert.doesNotMatch(await copied(page, "Share"), /LEAK/);

  const frame = await page.openTab(`${url}frame.html#view=inspect`);
  await frame.press("Edit the history");
  await paste(frame, command());
  await frame.shows("read as curl");
  const [full] = await Promise.all([frame.context().waitForEvent("page"), frame.press("Open in playground")]);
  await full.getByText("read as curl").waitFor();
  assert.doesNotMatch(unpack(full.url()), /LEAK/);
});

test("credentials that version 1 stored are gone after the first visit", async (context) => {
  const { localStorage } = JSON.parse(readFileSync("tests/fixtures/version-1.json", "utf8"));
  const session = localStorage["toolbatch.session"].replace("STORED_OUT", ANTHROPIC_KEY);
  const page = await open(context);
  await restore(page, url, {
    local: { "toolbatch.session": session, "toolbatch.pasted": ">1700000000002" },
    session: { "toolbatch.session": session, "toolbatch.pasted": `=${command()}` },
    texts: { ">1700000000001": command(" Old.".repeat(50_000)), ">1700000000002": command(" New.".repeat(50_000)) },
  });
  await page.shows("missing-result");
  assert.doesNotMatch(await stored(page), /LEAK/);
  assert.equal((await recent(page)).length, 3);
});
