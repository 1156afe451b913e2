// Whatever a tool returns or throws, as JSON text.

import { stringify } from "../json.js";

export function outputJson(value: unknown): string | undefined {
  if (value === undefined) return undefined;
  try {
    return stringify(value) ?? JSON.stringify(String(value));
  } catch (error) {
    return JSON.stringify(`The tool ran, but its output cannot be written as JSON: ${errorText(error)}`);
  }
}

/** What Claude is shown of a thrown value. */
export function errorContent(thrown: unknown): unknown {
  try {
    const { name, content, message } = (thrown ?? {}) as Partial<Error> & { content?: unknown };
    // By name, so that the official SDK's class of that name works too.
    if (name === "ToolError" && content !== undefined) return content;
    return typeof message === "string" ? message : (thrown ?? "");
  } catch {
    return "";
  }
}

export function errorText(thrown: unknown): string {
  const content = errorContent(thrown);
  return typeof content === "string" ? content : "unknown error";
}
