// A history in each dialect, and how the peer's own messages are made from that.

export const model = {
  id: "claude-opus-5",
  provider: "anthropic",
  api: "anthropic-messages",
  input: ["text", "image"],
};

const text = (words) => ({ type: "text", text: words });
const peerCall = (id, name, input) => ({ type: "toolCall", id, name, arguments: input });
const peerResult = (toolCallId, words) => ({ role: "toolResult", toolCallId, content: [text(words)] });
const peerReply = (content) => ({
  role: "assistant",
  content,
  provider: model.provider,
  api: model.api,
  model: model.id,
  stopReason: "toolUse",
});

/** Writes an Anthropic history, in which each reply is one text and then its calls. */
const writer =
  ({ said, reply, results }) =>
  ({ messages }) =>
    messages.flatMap(({ role, content }) => {
      if (typeof content === "string") return said(content);
      if (role === "assistant") return reply(content[0].text, content.slice(1));
      const answers = content.filter(({ type }) => type === "tool_result");
      const words = content.filter(({ type }) => type === "text").map((block) => said(block.text));
      return [answers.length > 0 ? results(answers) : [], words].flat();
    });

/** Calls `read` with each message and the list to add to. */
const reader = (read) => (history) => {
  const converted = [];
  for (const message of history.messages ?? history) read(message, converted);
  return converted;
};

const plainlySaid = (content) => ({ role: "user", content });

export const dialects = {
  anthropic: {
    write: (request) => request,
    toPeer: reader(({ role, content }, out) => {
      if (typeof content === "string") return out.push({ role, content });
      if (role === "assistant")
        return out.push(
          peerReply(content.map((one) => (one.type === "tool_use" ? peerCall(one.id, one.name, one.input) : one))),
        );
      for (const block of content) {
        if (block.type === "text") out.push({ role, content: [block] });
        else if (typeof block.content === "string") out.push(peerResult(block.tool_use_id, block.content));
        else out.push({ role: "toolResult", toolCallId: block.tool_use_id, content: block.content });
      }
    }),
  },
  openai: {
    write: writer({
      said: plainlySaid,
      reply: (content, calls) => ({
        role: "assistant",
        content,
        tool_calls: calls.map(({ id, name, input }) => ({
          id,
          type: "function",
          function: { name, arguments: JSON.stringify(input) },
        })),
      }),
      results: (answers) =>
        answers.map(({ tool_use_id, content }) => ({ role: "tool", tool_call_id: tool_use_id, content })),
    }),
    toPeer: reader((message, out) => {
      if (message.role === "user") out.push(message);
      else if (message.role === "tool") out.push(peerResult(message.tool_call_id, message.content));
      else
        out.push(
          peerReply([
            text(message.content),
            ...message.tool_calls.map((one) => peerCall(one.id, one.function.name, one.function.arguments)),
          ]),
        );
    }),
  },
  converse: {
    write: ({ messages }) =>
      messages.map(({ role, content }) => ({
        role,
        content: (typeof content === "string" ? [text(content)] : content).map((block) => {
          if (block.type === "text") return { text: block.text };
          if (block.type === "tool_use")
            return { toolUse: { toolUseId: block.id, name: block.name, input: block.input } };
          return { toolResult: { toolUseId: block.tool_use_id, content: [{ text: block.content }] } };
        }),
      })),
    toPeer: reader(({ role, content }, out) => {
      if (role === "assistant")
        return out.push(
          peerReply(
            content.map(({ toolUse: one, text: words }) =>
              one ? peerCall(one.toolUseId, one.name, one.input) : text(words),
            ),
          ),
        );
      for (const { toolResult: one, text: words } of content)
        out.push(one ? peerResult(one.toolUseId, one.content[0].text) : plainlySaid(words));
    }),
  },
  "ai-sdk": {
    write: writer({
      said: plainlySaid,
      reply: (words, calls) => ({
        role: "assistant",
        content: [
          text(words),
          ...calls.map(({ id, name, input }) => ({ type: "tool-call", toolCallId: id, toolName: name, input })),
        ],
      }),
      results: (answers) => ({
        role: "tool",
        content: answers.map(({ tool_use_id, content }) => ({
          type: "tool-result",
          toolCallId: tool_use_id,
          toolName: "read_file",
          output: { type: "text", value: content },
        })),
      }),
    }),
    toPeer: reader(({ role, content }, out) => {
      if (role === "user") out.push({ role, content });
      else if (role === "tool") for (const one of content) out.push(peerResult(one.toolCallId, one.output.value));
      else
        out.push(
          peerReply(content.map((one) => (one.toolCallId ? peerCall(one.toolCallId, one.toolName, one.input) : one))),
        );
    }),
  },
  "ai-sdk-ui": {
    write: ({ messages }) => {
      const blocks = messages.flatMap(({ content }) => content);
      const outputs = new Map(blocks.map((block) => [block.tool_use_id, block.content]));
      const part = ({ id, name, input }) => {
        const state = outputs.has(id) ? "output-available" : "input-available";
        return { type: `tool-${name}`, toolCallId: id, state, input, output: outputs.get(id) };
      };
      return writer({
        said: (words) => ({ id: "u", role: "user", parts: [text(words)] }),
        reply: (words, calls) => ({
          id: calls[0].id,
          role: "assistant",
          parts: [{ type: "step-start" }, text(words), ...calls.map(part)],
        }),
        results: () => [],
      })({ messages });
    },
    toPeer: reader(({ role, parts }, out) => {
      if (role === "user") return out.push({ role, content: parts });
      const calls = parts.filter((one) => one.toolCallId);
      out.push(peerReply([parts[1], ...calls.map((one) => peerCall(one.toolCallId, one.type.slice(5), one.input))]));
      for (const one of calls) if (one.state === "output-available") out.push(peerResult(one.toolCallId, one.output));
    }),
  },
  langchain: {
    write: writer({
      said: (content) => ({ type: "human", data: { content } }),
      reply: (content, calls) => ({
        type: "ai",
        data: { content, tool_calls: calls.map(({ id, name, input }) => ({ id, name, args: input })) },
      }),
      results: (answers) =>
        answers.map(({ tool_use_id, content }) => ({ type: "tool", data: { content, tool_call_id: tool_use_id } })),
    }),
    toPeer: reader(({ type, data }, out) => {
      if (type === "human") out.push(plainlySaid(data.content));
      else if (type === "tool") out.push(peerResult(data.tool_call_id, data.content));
      else
        out.push(
          peerReply([text(data.content), ...data.tool_calls.map(({ id, name, args }) => peerCall(id, name, args))]),
        );
    }),
  },
};
