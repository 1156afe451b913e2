// What the user says of tools that come from elsewhere.

import type { Tool } from "../types/tools.js";

export type Declaration = Omit<Tool, "run">;

/** A field that is `undefined` declares nothing, and must not erase one of the tool's own, such as its approval. */
export function withDeclaration<Own extends Declaration>(own: Own, declared: Declaration = {}): Own {
  const given = Object.entries(declared).filter(([, value]) => value !== undefined);
  return { ...own, ...Object.fromEntries(given) };
}

/**
 * Whether no call of it can write. On an abort, MCP's client and LangChain give up while the tool may go on.
 * So only such a tool is told to stop: a writer is left to finish, and keeps its claim until then.
 */
export function onlyReads({ readOnly, reads, writes, access, annotations }: Declaration): boolean {
  if (writes || access) return false;
  if (readOnly !== undefined) return readOnly === true;
  return reads !== undefined || annotations?.readOnlyHint === true;
}
