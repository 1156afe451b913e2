// What the stand-in API refuses, in its own code and not toolbatch's.

import { createHash } from "node:crypto";

const blocksOf = ({ content }) =>
  typeof content === "string" ? [{ type: "text", text: content }] : [content ?? []].flat();
export const signatureOf = (prefix) => createHash("sha256").update(JSON.stringify(prefix)).digest("base64");

function mergeTurns(messages) {
  const turns = [];
  for (const message of messages) {
    if (turns.at(-1)?.role === message.role) turns.at(-1).blocks.push(...blocksOf(message));
    else turns.push({ role: message.role, blocks: [...blocksOf(message)] });
  }
  return turns;
}

export function pairingError(messages) {
  const turns = mergeTurns(messages);
  for (let index = 0; index <= turns.length; index++) {
    const calls = (turns[index - 1]?.blocks ?? []).filter(({ type }) => type === "tool_use").map(({ id }) => id);
    const blocks = turns[index]?.blocks ?? [];
    const results = blocks.filter(({ type }) => type === "tool_result").map((result) => result.tool_use_id);
    const orphan = results.find((id) => !calls.includes(id));
    const leading = blocks.slice(0, results.length).map((block) => block.tool_use_id);
    const missing = calls.filter((id) => !leading.includes(id));
    if (orphan)
      return `messages.${index}.content.0: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${orphan}.`;
    if (new Set(results).size < results.length) return "each tool_use must have a single result.";
    if (missing.length > 0)
      return `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${missing.join(", ")}.`;
    if (blocks.some(({ type, text }) => type === "text" && text === ""))
      return "messages: text content blocks must be non-empty";
  }
}

export function signatureError(messages) {
  const isStale = (message, index) =>
    blocksOf(message).some(
      ({ type, signature }) => type === "thinking" && signature !== signatureOf(messages.slice(0, index)),
    );
  if (messages.some(isStale))
    return "Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
}
