// Must compile under `strict`, against the real SDKs' types, without a cast.

import Anthropic from "@anthropic-ai/sdk";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { generateText } from "ai";
import { aiSdkTools, assemble, guard, mcpTools, repair, toolbox, toolRunnerTools, trim } from "toolbatch";
import { z } from "zod";

const tools = toolbox({
  typed: {
    input_schema: z.object({ count: z.number() }),
    readOnly: ({ count }) => count > 0,
    run: ({ count }, { signal }) => signal.aborted || count.toFixed(),
  },
  plain: { input_schema: { type: "object" }, writes: ["path"], run: ({ path }) => path },
  // @ts-expect-error The input's type comes from the schema.
  wrong: { input_schema: z.object({ count: z.number() }), run: ({ count }) => count.toUpperCase() },
});

export async function converse(messages: Anthropic.MessageParam[]): Promise<Anthropic.MessageParam[]> {
  const client = new Anthropic({ fetch: guard() });
  const request = { model: "claude-opus-5-6", max_tokens: 1024, messages };
  const reply = await client.messages.create({ ...request, tools: tools.definitions });
  const streamed = await tools.run(client.messages.stream(request));
  const answers = [
    (await tools.run(reply)).message,
    (await tools.run(reply.content)).message,
    streamed.message,
    assemble(reply, [{ id: "a", content: 1 }]),
  ];
  for (const answer of answers) if (answer) messages.push(answer);
  if (streamed.reply) messages.push({ role: "assistant", content: streamed.reply.content });

  const looped = await tools.loop(client, { ...request, stream: true });
  const last: Anthropic.Message = looped.reply;
  await tools.loop(client.beta, {
    model: last.model,
    max_tokens: 1,
    messages: [{ role: "user", content: "Hi" }],
    container: looped.container ?? null,
  });
  await client.beta.messages.toolRunner({
    model: last.model,
    max_tokens: 1,
    messages: [],
    tools: toolRunnerTools(tools),
  });
  await generateText({ model: "anthropic/claude-opus-5", prompt: "Hi", tools: aiSdkTools(tools) });
  toolbox(await mcpTools(new Client({ name: "a", version: "1" })));
  return trim(repair(looped.messages).output, { maxTokens: 9, count: (message) => message.role.length }).output;
}
