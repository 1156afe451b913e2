/** The events that stream `reply`, with text and input in small pieces. */
export function eventsOf({ content, stop_reason, stop_details, container, ...rest }) {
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
    { type: "message_delta", delta: { stop_reason, stop_details, container }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ];
}

export const sseOf = (events) =>
  events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join("");
