// Whatever a tool returns or throws, as JSON text.

import { stringify } from "../json.js";

const ADVICE: Record<string, string> = {
  Response: "`await response.text()`",
  Blob: "`await blob.text()`",
  File: "`await file.text()`",
  Promise: "what it resolves to, with `await`",
};

/** Throws, with words for Claude and the developer, if any of the value would be lost. */
export function outputJson(value: unknown): string | undefined {
  try {
    if (typeof value === "function" || typeof value === "symbol") refuse(typeof value, "", "what it stands for");
    return stringify(value, refuseOpaque);
  } catch (error) {
    throw new Error(`The tool ran, but its output cannot be sent. ${errorText(error)}`, { cause: error });
  }
}

/** JSON writes these as `{}`, or as their inner workings. */
function refuseOpaque(value: object, key: string): void {
  if (Array.isArray(value) || value instanceof Error || value instanceof Map || value instanceof Set) return;
  const prototype = Object.getPrototypeOf(value) as { constructor?: { name?: string } } | null;
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  const name = tag === "Object" ? (prototype?.constructor?.name ?? tag) : tag;
  if (value instanceof ArrayBuffer || value instanceof DataView || value instanceof Uint8Array)
    refuse(name, key, "the bytes as text, or as base64 in an image or document block");
  if (Symbol.asyncIterator in value || (Symbol.iterator in value && "next" in value))
    refuse(name, key, "its items as a list");
  if ("toJSON" in value || ArrayBuffer.isView(value) || /^(Object|RegExp|String|Number|Boolean)$/.test(name)) return;
  if (name in ADVICE || Object.keys(value).length === 0) refuse(name, key, ADVICE[name] ?? "its data");
}

function refuse(name: string, key: string, advice: string): never {
  const place = key === "" ? "It is" : `Its member ${JSON.stringify(key)} is`;
  throw new Error(
    `${place} of type ${name}. A tool must return a string, JSON data or content blocks: here, ${advice}.`,
  );
}

/** What Claude is shown of a thrown value. */
export function errorJson(thrown: unknown): string | undefined {
  try {
    return outputJson(errorContent(thrown));
  } catch (error) {
    return JSON.stringify(errorText(error));
  }
}

function errorContent(thrown: unknown): unknown {
  try {
    const { name, content, message } = (thrown ?? {}) as Partial<Error> & { content?: unknown };
    // By name, so that the official SDK's class of that name works too.
    if (name === "ToolError" && content !== undefined) return content;
    // Node gives one without a message when each address of a host refuses.
    if (thrown instanceof AggregateError) return [message, ...thrown.errors.map(errorText)].join("\n").trim();
    return typeof message === "string" ? message : (thrown ?? "");
  } catch {
    return "";
  }
}

export function errorText(thrown: unknown): string {
  const content = errorContent(thrown);
  return typeof content === "string" ? content.toWellFormed() : "unknown error";
}
