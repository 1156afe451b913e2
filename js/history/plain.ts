import { fieldsOf, isLiveMessage } from "./langchain.js";

/** A value as core sees it. That is as JSON would, but for LangChain's messages. */
export function plainValue(value: unknown): unknown {
  const toJSON = (value as { toJSON?: unknown } | undefined)?.toJSON;
  if (typeof toJSON !== "function") return value;
  return isLiveMessage(value) ? fieldsOf(value) : toJSON.call(value);
}
