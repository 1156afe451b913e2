const piecesOf = (text) => text.match(/.{1,7}/gs) ?? [];

/** The block as it starts, and the deltas that complete it. An input that is a string is sent as it is. */
function split(block) {
  if (block.type === "text") {
    const deltas = piecesOf(block.text).map((text) => ({ type: "text_delta", text }));
    return { start: { ...block, text: "" }, deltas };
  }
  if (block.type === "tool_use") {
    const json = typeof block.input === "string" ? block.input : JSON.stringify(block.input);
    const deltas = piecesOf(json).map((partial_json) => ({ type: "input_json_delta", partial_json }));
    return { start: { ...block, input: {} }, deltas };
  }
  return { start: { ...block }, deltas: [] };
}

function blockEvents(block, index) {
  const { start, deltas } = split(block);
  return [
    { type: "content_block_start", index, content_block: start },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

/** The events that stream a reply, with text and input in small pieces. */
export function eventsOf({ content, stop_reason, stop_details, container, ...rest }) {
  return [
    { type: "message_start", message: { role: "assistant", usage: {}, ...rest, content: [], stop_reason: null } },
    ...content.flatMap(blockEvents),
    { type: "message_delta", delta: { stop_reason, stop_details, container }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ];
}

export const sseOf = (events) =>
  events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join("");
