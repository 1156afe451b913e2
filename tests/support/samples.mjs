import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { startApi } from "./api-server.mjs";
import { call, text } from "./messages.mjs";

export const execute = promisify(execFile);

/** An environment in which the SDKs and the exported code talk to the test server. */
export const pointedAt = (api) => ({
  ...process.env,
  ANTHROPIC_BASE_URL: api.url,
  ANTHROPIC_API_KEY: "none",
  NO_PROXY: "127.0.0.1",
  no_proxy: "127.0.0.1",
});

export const samplesOf = (page) =>
  [...readFileSync(page, "utf8").matchAll(/^```js(?: \[.*\])?\r?\n([^]*?)^```/gm)].map(([, code]) => code);

/** A comment after `console.log` is what that line prints. */
export async function assertSampleRuns(context, code, cwd) {
  const calls = ["Oslo", "Lima"].map((city) => call(`toolu_${city}`, "get_weather", { city }));
  const api = await startApi(context, ({ messages }) => (messages.length === 1 ? calls : [text("Both are mild.")]));
  const { stdout } = await execute(process.execPath, ["--input-type=module", "--eval", code], {
    cwd,
    env: pointedAt(api),
  });
  assert.deepEqual(
    stdout.trim().split("\n"),
    [...code.matchAll(/console\.log.* \/\/ (.*)/g)].map(([, line]) => line),
  );
  assert.ok(api.requests.every(({ status }) => status === 200));
}
