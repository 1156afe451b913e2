// A stand-in for the Messages API on loopback. It judges requests with its own code, not with toolbatch.

import { createHash } from "node:crypto";
import { createServer } from "node:http";

const blocksOf = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
const signatureOf = (prefix) => createHash("sha256").update(JSON.stringify(prefix)).digest("base64");

function mergeTurns(messages) {
  const turns = [];
  for (const message of messages) {
    if (turns.at(-1)?.role === message.role) turns.at(-1).blocks.push(...blocksOf(message));
    else turns.push({ role: message.role, blocks: [...blocksOf(message)] });
  }
  return turns;
}

function pairingError(messages) {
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

function signatureError(messages) {
  const isStale = (message, index) =>
    blocksOf(message).some(
      ({ type, signature }) => type === "thinking" && signature !== signatureOf(messages.slice(0, index)),
    );
  if (messages.some(isStale))
    return "Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
}

/** The events that stream `reply`, with text and input in small pieces. */
export function eventsOf({ content, stop_reason, container, ...rest }) {
  const blockEvents = (block, index) => {
    const [blank, type, key, whole] = {
      text: [{ text: "" }, "text_delta", "text", block.text],
      tool_use: [
        { input: {} },
        "input_json_delta",
        "partial_json",
        typeof block.input === "string" ? block.input : JSON.stringify(block.input),
      ],
    }[block.type] ?? [{}, "", "", ""];
    const deltas = (whole.match(/.{1,7}/gs) ?? []).map((piece) => ({
      type: "content_block_delta",
      index,
      delta: { type, [key]: piece },
    }));
    return [
      { type: "content_block_start", index, content_block: { ...block, ...blank } },
      ...deltas,
      { type: "content_block_stop", index },
    ];
  };
  return [
    { type: "message_start", message: { role: "assistant", usage: {}, ...rest, content: [], stop_reason: null } },
    ...content.flatMap(blockEvents),
    { type: "message_delta", delta: { stop_reason, container }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ];
}

export const sseOf = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");

/** `script` is a list of replies, or gives one for a request: content blocks, `{ content, … }` or `{ status, message }`. */
export async function startApi(context, script) {
  const requests = [];
  // The SDK's tool runner sends only the newest turn of a thread.
  const threads = new Map();
  let turn = 0;
  const server = createServer(async (incoming, response) => {
    response.setHeader("access-control-allow-origin", "*").setHeader("access-control-allow-headers", "*");
    if (incoming.method === "OPTIONS") return response.end();
    const text = Buffer.concat(await incoming.toArray()).toString();
    const body = JSON.parse(text);
    if (body.thread?.type === "continue") body.messages.unshift(...threads.get(body.thread.previous_message_id));
    const fault = pairingError(body.messages) ?? signatureError(body.messages);
    const scripted = fault
      ? { status: 400, message: fault }
      : Array.isArray(script)
        ? (script[turn++] ?? [{ type: "text", text: "Done." }])
        : script(body);
    const { status = 200, message, content, ...fields } = Array.isArray(scripted) ? { content: scripted } : scripted;
    requests.push({ body, text, status, headers: incoming.headers });
    if (status !== 200) {
      return response
        .writeHead(status, { "content-type": "application/json" })
        .end(JSON.stringify({ type: "error", error: { type: "invalid_request_error", message } }));
    }
    const reply = {
      id: `msg_${requests.length}`,
      type: "message",
      role: "assistant",
      model: body.model,
      content: content.map((block) =>
        block.type === "thinking" ? { ...block, signature: signatureOf(body.messages) } : block,
      ),
      stop_reason: content.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn",
      usage: { input_tokens: 1, output_tokens: 1 },
      ...fields,
    };
    threads.set(reply.id, [...body.messages, { role: "assistant", content: reply.content }]);
    response.writeHead(200, { "content-type": body.stream ? "text/event-stream" : "application/json" });
    response.end(body.stream ? sseOf(eventsOf(reply)) : JSON.stringify(reply));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  context.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
