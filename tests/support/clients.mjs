// The real clients, aimed at the loopback server.

import { createAnthropic } from "@ai-sdk/anthropic";
import Anthropic from "@anthropic-ai/sdk";
import { stepCountIs } from "ai";
import { aiSdkTools } from "toolbatch";
import { question } from "./messages.mjs";

export const request = { model: "claude-opus-5-6", max_tokens: 100, messages: [question] };

export const clientFor = (api, options) =>
  new Anthropic({ apiKey: "none", baseURL: api.url, maxRetries: 0, ...options });

export const vercel = (api, tools, options) => ({
  model: createAnthropic({ apiKey: "none", baseURL: `${api.url}/v1` })(request.model),
  messages: [question],
  tools: aiSdkTools(tools, options),
  stopWhen: stepCountIs(5),
  maxOutputTokens: 100,
});

/** The blocks of the last message that the server got. */
export const lastSent = (api) => api.requests.at(-1).body.messages.at(-1).content;
