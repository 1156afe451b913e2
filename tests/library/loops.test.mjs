// `loop`, the adapters and `guard`, with the real packages against the loopback server.

import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createAnthropic } from "@ai-sdk/anthropic";
import Anthropic from "@anthropic-ai/sdk";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { generateText, stepCountIs, streamText } from "ai";
import { aiSdkTools, check, guard, mcpTools, toolbox, toolRunnerTools } from "toolbatch";
import { z } from "zod";
import { startApi } from "../support/api-server.mjs";
import {
  assistant,
  call,
  contents,
  question,
  result,
  statuses,
  temporaryFolder,
  text,
  thinking,
  user,
} from "../support/messages.mjs";

const request = { model: "claude-opus-5-6", max_tokens: 100, messages: [question] };
const clientFor = (api, options) => new Anthropic({ apiKey: "none", baseURL: api.url, maxRetries: 0, ...options });
const vercel = (api, tools) => ({
  model: createAnthropic({ apiKey: "none", baseURL: `${api.url}/v1` })(request.model),
  prompt: "Go.",
  tools: aiSdkTools(tools),
  stopWhen: stepCountIs(5),
  maxOutputTokens: 100,
});
const act = toolbox({ act: { run: () => "ok" } });

const loops = {
  run: async (api, tools) => {
    const reply = await clientFor(api).messages.stream(request).finalMessage();
    await clientFor(api).messages.create({
      ...request,
      messages: [question, assistant(...reply.content), (await tools.run(reply, { approve: () => false })).message],
    });
  },
  "run on messages.stream": async (api, tools) => {
    const { reply, message } = await tools.run(clientFor(api).messages.stream(request), { approve: () => false });
    await clientFor(api).messages.create({ ...request, messages: [question, assistant(...reply.content), message] });
  },
  loop: (api, tools) => tools.loop(clientFor(api), request, { approve: () => false }),
  "streaming loop": (api, tools) => tools.loop(clientFor(api), { ...request, stream: true }, { approve: () => false }),
  toolRunner: (api, tools) =>
    clientFor(api)
      .beta.messages.toolRunner({ ...request, tools: toolRunnerTools(tools) })
      .runUntilDone(),
  generateText: (api, tools) => generateText(vercel(api, tools)),
  streamText: (api, tools) => streamText(vercel(api, tools)).consumeStream(),
};

for (const [name, drive] of Object.entries(loops)) {
  test(`${name} loses none of 200 edits`, async (context) => {
    const path = join(temporaryFolder(context), "notes.txt");
    await writeFile(path, "");
    let count = 0;
    const edit = () => call(`toolu_${count}`, "append", { path, line: `${count++}\n` });
    const api = await startApi(context, ({ messages }) =>
      messages.length === 1 ? [edit(), edit(), edit(), edit()] : [text("Done.")],
    );
    const run = async ({ line }) => writeFile(path, (await readFile(path, "utf8")) + line);
    const tools = toolbox({
      append: { input_schema: z.object({ path: z.string(), line: z.string() }), writes: ["path"], run },
    });
    for (let round = 0; round < 50; round++) await drive(api, tools);
    assert.equal(await readFile(path, "utf8"), Array.from({ length: 200 }, (_, index) => `${index}\n`).join(""));
    assert.ok(api.requests.every(({ status }) => status === 200));
  });

  test(`${name} stops after a denied or invalid write`, async (context) => {
    const tools = toolbox({
      backup: { input_schema: z.object({ to: z.string() }), approval: true, run: assert.fail },
      remove: { run: assert.fail },
    });
    for (const [input, cause] of [
      [{ to: "x" }, /backup call was denied/],
      [{}, /backup call had invalid input/],
    ]) {
      const api = await startApi(context, [[call("a", "backup", input), call("b", "remove")]]);
      await drive(api, tools);
      const results = api.requests[1].body.messages[2].content;
      assert.ok(results.every((block) => block.is_error));
      assert.match(JSON.stringify(results[1].content), cause);
    }
  });
}

test("loop resumes paused turns, keeps the container, and drops what cannot be sent back", async (context) => {
  const server = { type: "server_tool_use", id: "srvtoolu_1", name: "code_execution", input: {} };
  for (const stream of [false, true]) {
    const api = await startApi(context, [
      { content: [text(""), server], stop_reason: "pause_turn" },
      {
        content: [call("a", "act", {}, { caller: { type: "code_execution_20260120" } }), call("b", "act")],
        container: { id: "box" },
      },
    ]);
    const { reply, messages, stats, exit } = await act.loop(clientFor(api), { ...request, stream });
    assert.deepEqual([reply.content, exit, stats.callsPerToolTurn, messages.length], [[text("Done.")], "done", 2, 5]);
    assert.deepEqual(
      api.requests.map(({ body }) => body.container),
      [undefined, undefined, "box"],
    );
    assert.deepEqual(api.requests[0].body.tools, act.definitions);
  }
  assert.equal(request.messages.length, 1);
});

test("every exit from loop hands back the finished results", async (context) => {
  const finished = [question, assistant(call("a", "act")), user(result("a"))];
  const start = (...later) => startApi(context, [[call("a", "act")], ...later]).then(clientFor);
  await assert.rejects(act.loop(await start({ status: 529, message: "Overloaded" }), request), {
    status: 529,
    messages: finished,
  });
  const limited = await act.loop(await start(), request, { maxTurns: 1 });
  assert.deepEqual([limited.exit, limited.messages], ["max_turns", finished]);
  assert.deepEqual(
    (await act.loop(await start({ content: [text("No.")], stop_reason: "refusal" }), request)).messages,
    finished,
  );
  assert.ok(
    check((await act.loop(await start({ content: [call("b", "act")], stop_reason: "max_tokens" }), request)).messages)
      .ok,
  );

  const controller = new AbortController();
  const onEvent = ({ type }) => type === "settle" && controller.abort();
  await assert.rejects(act.loop(await start(), request, { signal: controller.signal, onEvent }), {
    code: "aborted",
    messages: finished,
  });

  const [careful, client] = [toolbox({ act: { approval: true, run: () => "ok" } }), await start()];
  const { paused, messages } = await careful.loop(client, request);
  assert.deepEqual(
    (await careful.loop(client, { ...request, messages }, { resume: paused, approve: () => true })).messages.slice(
      0,
      3,
    ),
    finished,
  );
});

test("an MCP server's tools make a toolbox", async (context) => {
  const server = new McpServer({ name: "files", version: "1" });
  server.registerTool(
    "fs.read",
    { inputSchema: { path: z.string() }, annotations: { readOnlyHint: true } },
    ({ path }) => ({ content: [text(path)] }),
  );
  server.registerTool("write", {}, () => ({ content: [text("Disk full.")], isError: true }));
  const client = new Client({ name: "test", version: "1" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  context.after(() => client.close());
  const tools = toolbox(await mcpTools(client));
  const blocks = [call("a", "fs_read", { path: "x" }), call("b", "fs_read"), call("c", "write")];
  assert.deepEqual(
    tools.plan(blocks).map(({ waitsFor }) => waitsFor),
    [[], [], ["a", "b"]],
  );
  const answer = await tools.run(blocks);
  assert.deepEqual(
    [statuses(answer), contents(answer)[0], contents(answer)[2]],
    [["ok", "invalid", "error"], [text("x")], [text("Disk full.")]],
  );
});

test("guard keeps thinking that is bound to the repaired prefix, turn after turn", async (context) => {
  const api = await startApi(context, () => [thinking, text("Yes.")]);
  const repairs = [];
  const client = clientFor(api, {
    fetch: guard({ onRepair: (changes) => repairs.push(changes.map(({ rule }) => rule).join()) }),
  });
  const messages = [question, assistant(call("a", "act")), user(text("Hello?"))];
  await assert.rejects(clientFor(api).messages.create({ ...request, messages }), { status: 400 });
  for (let turn = 0; turn < 3; turn++)
    messages.push(assistant(...(await client.messages.create({ ...request, messages })).content), user(text("More.")));
  assert.deepEqual(
    api.requests.map(({ status }) => status),
    [400, 200, 200, 200],
  );
  assert.deepEqual(
    [repairs, api.requests[3].text.match(/"signature"/g).length, messages[2].content.length],
    [Array(3).fill("missing-result"), 2, 1],
  );
});

test("guard sends once more, without thinking, when that is what the API refuses", async (context) => {
  const api = await startApi(context, []);
  const messages = [
    question,
    assistant(call("a", "act")),
    user(text("Hello?")),
    assistant(thinking, text("Yes.")),
    user(text("More.")),
  ];
  await clientFor(api, { fetch: guard() }).messages.create({ ...request, messages });
  assert.deepEqual(
    api.requests.map(({ status, text: body }) => [status, body.includes("signature")]),
    [
      [400, true],
      [200, false],
    ],
  );
});

test("guard leaves acceptable and unrelated requests alone, and can throw instead", async () => {
  const sent = [];
  const fetch = async (...args) => (sent.push(args), new Response("{}"));
  const split = JSON.stringify({
    ...request,
    messages: [question, assistant(call("a", "t"), call("b", "t")), user(result("a")), user(result("b"))],
  });
  const broken = JSON.stringify({ ...request, messages: [user(result("a"))] });
  for (const [path, body] of [
    ["v1/messages", split],
    ["v1/messages", "not json"],
    ["v1/files", broken],
  ]) {
    const init = { method: "POST", body };
    await guard({ fetch })(`http://127.0.0.1/${path}`, init);
    assert.equal(sent.at(-1)[1], init);
  }
  await guard({ fetch })(
    new Request("http://127.0.0.1/v1/messages?beta=true", {
      method: "POST",
      body: broken,
      headers: { "x-api-key": "k" },
    }),
  );
  assert.ok(check(sent.at(-1)[1].body).ok && sent.at(-1)[1].headers.get("x-api-key") === "k");
  await assert.rejects(
    guard({ fetch, mode: "throw" })("http://127.0.0.1/v1/messages", { method: "POST", body: broken }),
    { code: "invalid_request" },
  );
});

test("runners that share an adapter do not share a batch", async (context) => {
  const storage = new AsyncLocalStorage();
  const api = await startApi(context, ({ messages }) =>
    messages.length === 1 ? [call("a", "whoami")] : [text("Done.")],
  );
  const tools = toolRunnerTools(toolbox({ whoami: { run: () => storage.getStore() } }));
  const converse = (name) =>
    storage.run(name, () =>
      clientFor(api)
        .beta.messages.toolRunner({ ...request, messages: [user(text(name))], tools })
        .runUntilDone(),
    );
  await Promise.all([..."abcdefgh"].map(converse));
  const answers = api.requests.map(({ body }) => body.messages).filter((messages) => messages.length === 3);
  assert.deepEqual(
    answers.map((messages) => messages[2].content[0].content === messages[0].content[0].text),
    Array(8).fill(true),
  );
});

test("the AI SDK's calls keep Claude's order, however late each is executed", async (context) => {
  const tools = toolbox({ backup: { run: () => assert.fail("No space.") }, remove: { run: assert.fail } });
  const onToolExecutionStart = ({ toolCall }) => sleep(toolCall.toolName === "backup" ? 10 : 0);
  for (const [input, cause] of [
    [{}, /backup call failed/],
    ['{"a":', /backup call had invalid input/],
  ]) {
    const api = await startApi(context, [[call("a", "backup", input), call("b", "remove")]]);
    await streamText({ ...vercel(api, tools), onToolExecutionStart }).consumeStream();
    assert.match(api.requests[1].text, cause);
  }
});

test("loop continues a thread with only what is new", async (context) => {
  const api = await startApi(context, [[call("a", "act")]]);
  const { messages } = await act.loop(clientFor(api).beta, { ...request, thread: { type: "create" } });
  const { thread, tools, messages: sent } = JSON.parse(api.requests[1].text);
  assert.deepEqual(
    [thread.previous_message_id, tools, sent, messages.length],
    ["msg_1", undefined, [user(result("a"))], 4],
  );
});

test("run takes a message stream that has already ended", async (context) => {
  const stream = clientFor(await startApi(context, [[call("a", "act")]])).messages.stream(request);
  await stream.done();
  assert.deepEqual(contents(await act.run(stream)), ["ok"]);
});
