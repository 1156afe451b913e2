// The real frameworks as judges. Each takes a history, and throws unless it and the stand-in API accept it.

import { createAnthropic } from "@ai-sdk/anthropic";
import { ChatAnthropic } from "@langchain/anthropic";
import { END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { convertToModelMessages, generateText, jsonSchema, modelMessageSchema, validateUIMessages } from "ai";
import { pairingError } from "./api-rules.mjs";

globalThis.AI_SDK_LOG_WARNINGS = false;

const model = "claude-opus-5";
const address = "http://127.0.0.1:9";

function shapeError(messages) {
  const blocks = messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
  const calls = blocks.filter(({ type }) => type === "tool_use");
  if (new Set(calls.map(({ id }) => id)).size < calls.length) return "`tool_use` ids must be unique";
  if (calls.some(({ id }) => !/^[\w-]+$/.test(id))) return "tool_use.id: String should match pattern";
  if (blocks.some((block) => block.is_error && !block.content?.length))
    return "content cannot be empty if `is_error` is true";
  if (blocks.some(({ type, thinking }) => type === "thinking" && thinking === undefined))
    return "thinking.thinking: Field required";
}

/** Answers in place of the network. */
async function fetch(_, { body }) {
  const { messages } = JSON.parse(body);
  const message = pairingError(messages) ?? shapeError(messages);
  if (message)
    return Response.json({ type: "error", error: { type: "invalid_request_error", message } }, { status: 400 });
  const usage = { input_tokens: 1, output_tokens: 1 };
  const content = [{ type: "text", text: "Done." }];
  return Response.json({
    id: "msg_1",
    type: "message",
    role: "assistant",
    model,
    content,
    stop_reason: "end_turn",
    usage,
  });
}

const tools = { read: { inputSchema: jsonSchema({ type: "object" }), needsApproval: true, execute: () => "read" } };
const provider = createAnthropic({ apiKey: "none", baseURL: address, fetch });

export async function sendModelMessages(messages) {
  for (const message of messages) modelMessageSchema.parse(message);
  await generateText({ model: provider(model), messages, tools, maxRetries: 0 });
}

export async function sendUiMessages(messages) {
  await sendModelMessages(await convertToModelMessages(await validateUIMessages({ messages })));
}

const chat = new ChatAnthropic({
  model,
  apiKey: "none",
  anthropicApiUrl: address,
  maxRetries: 0,
  clientOptions: { fetch },
});
const graph = new StateGraph(MessagesAnnotation)
  .addNode("reply", async ({ messages }) => ({ messages: [await chat.invoke(messages)] }))
  .addEdge(START, "reply")
  .addEdge("reply", END)
  .compile();

export const sendToGraph = (messages) => graph.invoke({ messages });
