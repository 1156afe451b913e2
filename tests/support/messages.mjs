import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { check } from "toolbatch";

export const call = (id, name, input = {}, rest = {}) => ({ type: "tool_use", id, name, input, ...rest });
export const result = (id, content = "ok", rest = {}) => ({ type: "tool_result", tool_use_id: id, content, ...rest });
export const text = (words) => ({ type: "text", text: words });
export const user = (...content) => ({ role: "user", content });
export const assistant = (...content) => ({ role: "assistant", content });
export const thinking = { type: "thinking", thinking: "Hm.", signature: "c2ln" };
export const image = { type: "image", source: { type: "base64", media_type: "image/png", data: "iVBORw0KGgo=" } };
export const question = user(text("Go."));

export const statuses = ({ calls }) => calls.map(({ status }) => status);
export const contents = ({ message }) => message.content.map(({ content }) => content);
export const rulesOf = (input, options) => check(input, options).diagnostics.map(({ rule }) => rule);

export function assertAnswers(blocks, message) {
  assert.deepEqual(
    check([question, assistant(...blocks), message]).diagnostics.filter(({ severity }) => severity === "error"),
    [],
  );
}

/** A promise that the test settles, so that order never depends on the clock. */
export function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}

export function temporaryFolder(context) {
  const folder = mkdtempSync(join(tmpdir(), "toolbatch-"));
  context.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
