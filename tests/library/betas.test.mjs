// Shapes that only the SDK's beta types and its runner show: resumption, threads, directives and tool changes.

import assert from "node:assert/strict";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import { check, guard, repair, toolbox, toolRunnerTools, trim } from "toolbatch";
import { startApi } from "../support/api-server.mjs";
import { eventsOf, sseOf } from "../support/events.mjs";
import { assistant, call, question, result, rulesOf, text, thinking, user } from "../support/messages.mjs";

const request = { model: "claude-opus-5-6", max_tokens: 100, messages: [question] };
const clientFor = (api) =>
  new Anthropic({ apiKey: "none", baseURL: api.url, maxRetries: 0, fetch: guard({ mode: "throw" }) }).beta;
const act = toolbox({ act: { run: () => "ok" } });
const rulesWith = (fields, ...messages) => rulesOf({ ...request, ...fields, messages });
const system = (...content) => ({ role: "system", content });
const compaction = (content, rest) => ({ type: "compaction", content, ...rest });
const change = (type, name) => ({ type, tool: { type: "tool_reference", name } });
const pause = (content, token) => ({ content, stop_reason: "pause_turn", stop_details: { resumption: { token } } });
const thread = { type: "continue", previous_message_id: "msg_0" };

test("a request may end on a reply that it resumes, summarises or has credit for", () => {
  const resumption = { type: "enabled", token: "t" };
  for (const block of [text("So"), text("\n"), call("a", "act"), thinking]) {
    assert.deepEqual(rulesWith({ resumption }, question, assistant(block)), []);
    assert.equal(rulesWith({ resumption: { type: "enabled" } }, question, assistant(block)).length, 1);
  }
  for (const fields of [{ compaction: { type: "summarize" } }, { fallback_credit_token: "t" }])
    assert.deepEqual(rulesWith(fields, question, assistant(text("So"))), []);
});

test("a continued thread needs no message, and takes no system prompt or tools", () => {
  assert.deepEqual(rulesWith({ thread }), []);
  assert.deepEqual(rulesWith({ thread, system: "Hi.", tools: act.definitions }), ["thread-fields", "thread-fields"]);
});

test("a system message needs content or settings, and its own fields stay off other roles", () => {
  assert.deepEqual(rulesWith({}, question, { role: "system", output_config: { effort: "low" } }), []);
  assert.deepEqual(rulesWith({}, question, { ...system(), output_config: {} }), ["empty-message"]);
  assert.deepEqual(rulesWith({}, assistant(compaction("So far.")), system(change("tool_addition", "act"))), []);
  const reply = assistant(text("Hi."));
  const stored = { ...reply, context_management: null, incomplete_content: [] };
  assert.deepEqual(repair([question, stored, { ...system(text("Now.")), clear_at: "never" }]).output, [
    question,
    reply,
    user(text("Now.")),
  ]);
});

test("a compaction defines the tools that it carries, and a failed one replaces nothing", () => {
  const addition = { type: "tool_addition", tool: { type: "tool_definition", definition: act.definitions[0] } };
  const fields = { model: "claude-opus-5", tool_choice: { type: "tool", name: "act" } };
  assert.deepEqual(rulesWith(fields, assistant(compaction("So far.", { tool_changes: [addition] })), question), []);

  const replies = [compaction("So far."), compaction(null), text("One."), text("Two.")];
  const { output } = trim([question, ...replies.flatMap((block) => [assistant(block), question])], { maxMessages: 5 });
  assert.deepEqual(output[1], assistant(compaction("So far.")));
});

test("a fallback withdraws the calls of its whole turn, and their output is kept as text", () => {
  const turn = [question, assistant(call("a", "act")), assistant({ type: "fallback" }, call("b", "act"))];
  assert.deepEqual(rulesOf([...turn, user(result("b"))]), ["before-fallback"]);
  const { output, report } = repair([...turn, user(result("a", "kept"), result("b"))]);
  assert.deepEqual([report.ok, report.stats.calls, output.at(-1).content[2]], [true, 1, text("kept")]);
});

test("doubtful values warn, and a toolset defers all of its members or none", () => {
  const { diagnostics } = check([
    question,
    assistant({ type: "incomplete_text", text: "So" }, call("a", "act")),
    user(result("a", "ok", { status: "pending" })),
  ]);
  assert.deepEqual(
    diagnostics.map(({ rule, severity }) => `${rule} ${severity}`),
    ["block-shape warning", "async-result warning"],
  );
  const rulesFor = (configs) => rulesWith({ tools: [{ type: "computer_toolset_20260801", configs }] }, question);
  assert.deepEqual(rulesFor({ zoom: { defer_loading: true } }), ["toolset-definition"]);
  assert.deepEqual(rulesFor({ zoom: { defer_loading: true, enabled: false }, type: { enabled: false } }), []);
});

for (const stream of [false, true]) {
  test(`loop resumes a reply from its token, and then runs all of its calls in order; stream: ${stream}`, async (context) => {
    const api = await startApi(context, [
      pause([call("a", "note"), text("First.")], "one"),
      pause([call("b", "note")], "two"),
      [call("c", "note")],
      pause([{ type: "server_tool_use", id: "srvtoolu_1", name: "code_execution", input: {} }]),
    ]);
    const ran = [];
    const tools = toolbox({ note: { readOnly: true, run: (_, { id }) => (ran.push(id), "ok") } });
    const { messages, stats } = await tools.loop(clientFor(api), {
      ...request,
      stream,
      resumption: { type: "enabled" },
    });
    assert.deepEqual(
      api.requests.map(({ body }) => body.resumption.token ?? body.resumption.type),
      ["enabled", "one", "two", "enabled", "disabled"],
    );
    assert.deepEqual([ran, stats.calls], [[..."abc"], 3]);
    assert.deepEqual(messages.slice(1, 3), [
      assistant(call("a", "note"), text("First."), call("b", "note"), call("c", "note")),
      user(...ran.map((id) => result(id))),
    ]);
  });
}

test("loop does not run a tool that the history has withdrawn, and refuses to compact each turn", async (context) => {
  const removal = change("tool_removal", "act");
  for (const [messages, content] of [
    [[question, system(removal)], "Error: Tool 'act' not found"],
    [[assistant(compaction("So far.", { tool_changes: [removal] })), question], "Error: Tool 'act' not found"],
    [[question, system(removal, change("tool_addition", "act"))], "ok"],
  ]) {
    const answer = await act.loop(clientFor(await startApi(context, [[call("a", "act")]])), { ...request, messages });
    assert.equal(answer.messages[3].content[0].content, content);
  }
  await assert.rejects(act.loop({}, { ...request, compaction: { type: "summarize" } }), { code: "invalid_argument" });
});

test("loop creates its thread anew when the server does not hold it", async (context) => {
  const lost = { status: 400, message: "Gone.", details: { error_code: "thread_not_found" } };
  const fellBack = { content: [call("b", "act")], usage: { iterations: [{ type: "fallback_message" }] } };
  const api = await startApi(context, [[call("a", "act")], lost, fellBack]);
  await act.loop(clientFor(api), { ...request, thread: { type: "create" } });
  assert.deepEqual(
    api.requests.map(({ text: json }) => JSON.parse(json)).map((body) => `${body.thread.type} ${body.messages.length}`),
    ["create 1", "continue 1", "create 3", "create 5"],
  );
});

test("a loop that paused on a continued thread goes on from its reply, with the results alone", async (context) => {
  const api = await startApi(context, [[text("Hello.")], [call("a", "act")]]);
  const careful = toolbox({ act: { approval: true, run: () => "ok" } });
  const { reply } = await careful.loop(clientFor(api), { ...request, thread: { type: "create" } });
  const next = { ...request, thread: { ...thread, previous_message_id: reply.id } };
  const first = await careful.loop(clientFor(api), next);
  const { messages, paused } = await careful.loop(
    clientFor(api),
    { ...next, messages: first.messages },
    { resume: first.paused },
  );
  await careful.loop(clientFor(api), { ...next, messages }, { resume: JSON.stringify(paused), approve: () => true });
  assert.deepEqual([JSON.parse(api.requests[2].text).messages, api.requests[2].status], [[user(result("a"))], 200]);
});

test("a loop that ends in the middle of a resumed reply leaves a valid history", async (context) => {
  const refusal = { content: [], stop_reason: "refusal" };
  for (const [next, maxTurns] of [[refusal], [{ status: 529, message: "Overloaded" }], [[], 1]]) {
    const client = clientFor(await startApi(context, [pause([text(""), call("a", "act")], "one"), next]));
    const { messages } = await act
      .loop(client, { ...request, resumption: { type: "enabled" } }, { maxTurns })
      .catch((error) => error);
    assert.deepEqual([messages.length, rulesOf(messages)], [3, []]);
  }
});

test("a block that was cut off is in incomplete_content, as in the SDK's own message", async () => {
  for (const block of [text("A long answer"), call("a", "act", '{"pa'), { ...thinking, signature: "" }]) {
    const events = eventsOf({ content: [block], stop_reason: "max_tokens", incomplete_content: [] });
    events.find(({ type }) => type === "content_block_stop").incomplete = true;
    const fetch = async () => new Response(sseOf(events), { headers: { "content-type": "text/event-stream" } });
    const expected = await new Anthropic({ apiKey: "none", fetch }).beta.messages.stream(request).finalMessage();
    const { reply } = await act.run(await fetch());
    assert.deepEqual([reply.content, reply.incomplete_content], [[], expected.incomplete_content]);
    assert.equal(reply.incomplete_content.length, 1);
  }
});

test("an adapter keeps the output that could only have stood beside its result", async (context) => {
  const hit = { type: "search_result", source: "s", title: "t", content: [text("The hit.")] };
  const api = await startApi(context, [[call("a", "search")]]);
  const tools = toolRunnerTools(toolbox({ search: { run: () => [text("The note."), hit] } }));
  await clientFor(api)
    .messages.toolRunner({ ...request, tools })
    .runUntilDone();
  assert.match(api.requests[1].text, /The note\..*The hit\./);
});
