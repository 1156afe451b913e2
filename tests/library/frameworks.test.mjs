import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { load } from "@langchain/core/load";
import {
  AIMessage,
  AIMessageChunk,
  HumanMessage,
  mapChatMessagesToStoredMessages,
  mapStoredMessagesToChatMessages,
  ToolMessage,
} from "@langchain/core/messages";
import { check, explain, repair, stats, trim } from "toolbatch";
import { sendModelMessages, sendToGraph, sendUiMessages } from "../support/frameworks.mjs";
import { rulesOf, text } from "../support/messages.mjs";

const markersOf = (value) => new Set(JSON.stringify(value).match(/KEEP\w*/g));

/** Each damaged history has the rule that it breaks. The judge must refuse it, and accept its repair. */
function judge(dialect, send, sound, damaged) {
  for (const [name, make] of Object.entries(sound)) {
    test(`${dialect}: ${name} is valid and left alone`, async () => {
      const messages = make();
      assert.deepEqual([check(messages).dialect, rulesOf(messages)], [dialect, []]);
      assert.equal(repair(messages).output, messages);
      await send(messages);
    });
  }
  for (const [name, [rule, make]] of Object.entries(damaged)) {
    test(`${dialect}: ${name} is refused, and its repair accepted`, async () => {
      await assert.rejects(send(make()));
      const messages = make();
      const before = JSON.stringify(messages);
      for (const form of [messages, before]) {
        const report = check(form);
        assert.deepEqual([report.dialect, report.ok, report.diagnostics[0].rule], [dialect, false, rule]);
      }
      const { output, report } = repair(messages);
      assert.deepEqual([report.diagnostics, JSON.stringify(messages)], [[], before]);
      assert.deepEqual(markersOf(output), markersOf(messages));
      assert.equal(repair(output).output, output);
      await send(output);
      await send(JSON.parse(repair(before).output));
    });
  }
}

const asks = { role: "user", content: "KEEP_question" };
const later = { role: "user", content: "KEEP_later" };
const call = (id, rest) => ({ type: "tool-call", toolCallId: id, toolName: "read", input: { id }, ...rest });
const result = (id, output = { type: "text", value: `KEEP_${id.at(-1)}` }) => ({
  type: "tool-result",
  toolCallId: id,
  toolName: "read",
  output,
});
const request = (id) => ({ type: "tool-approval-request", approvalId: `for_${id}`, toolCallId: id });
const response = (id, approved = true) => ({ type: "tool-approval-response", approvalId: `for_${id}`, approved });
const reply = (...content) => ({ role: "assistant", content });
const tool = (...content) => ({ role: "tool", content });
const picture = { type: "content", value: [{ type: "image-data", mediaType: "image/png", data: "KEEPpictures" }] };

judge(
  "ai-sdk",
  sendModelMessages,
  {
    "a batch answered in several messages": () => [
      asks,
      reply(text(""), call("a"), call("b")),
      tool(result("b")),
      tool(result("a")),
    ],
    "an approval in the last message": () => [asks, reply(call("a"), request("a")), tool(response("a"))],
    "a denial in the last message": () => [asks, reply(call("a"), request("a")), tool(response("a", false))],
    "an approval before its result": () => [
      asks,
      reply(call("a"), request("a")),
      tool(response("a")),
      tool(result("a")),
      later,
    ],
    "JSON that is null or empty": () => [
      asks,
      reply(call("a"), call("b")),
      tool(result("a", { type: "json", value: null }), result("b", { type: "error-json", value: [] })),
    ],
  },
  {
    "an unanswered call": ["missing-result", () => [asks, reply(call("a"), call("b")), tool(result("b")), later]],
    "a last call without a result": ["missing-result", () => [asks, reply(call("a"))]],
    "an unanswered approval": ["missing-result", () => [asks, reply(call("a"), request("a")), later]],
    "an approval that never ran": [
      "missing-result",
      () => [asks, reply(call("a"), request("a")), tool(response("a")), later],
    ],
    "a lost result beside an approval": [
      "missing-result",
      () => [asks, reply(call("a"), call("b"), request("b")), tool(response("b"))],
    ],
    "an approval without its request": [
      "stray-approval",
      () => [asks, reply(call("a")), tool(result("a"), response("b"))],
    ],
    "a result without its call": [
      "orphan-result",
      () => [asks, tool(result("a", { type: "json", value: ["KEEP_list"] }), result("b", picture))],
    ],
    "a user message inside a batch": [
      "content-before-results",
      () => [asks, reply(call("a")), later, tool(result("a"))],
    ],
    "a late result": [
      "displaced-result",
      () => [asks, reply(call("a")), later, reply(text("Yes.")), tool(result("a"))],
    ],
    "two results": [
      "duplicate-result",
      () => [asks, reply(call("a")), tool(result("a"), result("a", { type: "json", value: { n: "KEEP_n" } }))],
    ],
    "one id stored twice": ["duplicate-id", () => [asks, reply(call("a"), call("a")), tool(result("a"))]],
    "another provider's id": [
      "id-pattern",
      () => [asks, reply(call("read:0"), request("read:0")), tool(response("read:0"))],
    ],
    "a bare output": ["model-message-shape", () => [asks, reply(call("a")), tool(result("a", { n: "KEEP_n" }))]],
    "a result in a user message": [
      "model-message-shape",
      () => [asks, reply(call("a")), { role: "user", content: [result("a"), text("KEEP_text")] }],
    ],
    "a result in the reply": ["wrong-role", () => [asks, reply(call("a"), result("a"))]],
    "an empty error": [
      "error-result",
      () => [asks, reply(call("a")), tool(result("a", { type: "error-text", value: "" }))],
    ],
  },
);

const said = (words) => ({ id: words, role: "user", parts: [text(words)] });
const part = (id, state, rest) => ({ type: "tool-read", toolCallId: id, state, input: { id }, ...rest });
const done = (id) => part(id, "output-available", { output: `KEEP_${id.at(-1)}` });
const approved = (id) => part(id, "approval-responded", { approval: { id: `for_${id}`, approved: true } });
const step = { type: "step-start" };
const shown = (...parts) => ({ id: "reply", role: "assistant", parts: [step, ...parts] });
const chat =
  (...parts) =>
  () => [said("KEEP_question"), shown(...parts), said("KEEP_later")];

judge(
  "ai-sdk-ui",
  sendUiMessages,
  {
    "every final state": chat(
      done("a"),
      part("b", "output-error", { errorText: "No." }),
      part("c", "output-denied", { approval: { id: "for_c", approved: false } }),
      { ...done("d"), type: "dynamic-tool", toolName: "read" },
      { type: "data-weather", data: { messages: [] } },
      step,
      text(""),
    ),
    "a call whose input never arrived": chat(text("Reading."), part("a", "input-streaming")),
    "an approval in the last step": () => [said("KEEP_question"), shown(done("a"), step, approved("b"))],
  },
  {
    "a call that never ended": ["missing-result", chat(done("a"), part("b", "input-available"))],
    "a dynamic call that never ended": [
      "missing-result",
      chat(part("a", "input-available", { type: "dynamic-tool", toolName: "read" })),
    ],
    "an unanswered approval": [
      "missing-result",
      () => [said("KEEP_question"), shown(part("a", "approval-requested", { approval: { id: "for_a" } }))],
    ],
    "an approval that never ran": ["missing-result", chat(approved("a"))],
    "an approval in an earlier step": [
      "missing-result",
      () => [said("KEEP_question"), shown(approved("a"), step, text("Next."), done("b"))],
    ],
    "a call stored in two states": ["missing-result", chat(part("a", "input-available"), done("a"))],
    "a message stored twice": [
      "duplicate-id",
      () => [said("KEEP_question"), shown(done("a")), shown(done("a")), said("KEEP_later")],
    ],
    "another provider's id": ["id-pattern", chat(done("read:0"))],
    "a failure without its text": ["ui-message-shape", chat(part("a", "output-error"))],
    "content in place of parts": [
      "ui-message-shape",
      () => [{ id: "1", role: "user", content: "KEEP_question" }, shown(done("a"))],
    ],
  },
);

test("a UI message's steps are its replies, and `open` keeps an approval waiting", () => {
  const waiting = part("c", "approval-requested", { approval: { id: "for_c" } });
  const messages = [said("Go."), shown(done("a"), done("b"), step, waiting)];
  assert.deepEqual(stats(messages), { calls: 3, toolTurns: 2, parallelTurns: 1, callsPerToolTurn: 1.5, widest: 2 });
  assert.equal(repair(messages, { open: true }).output, messages);
});

test("the AI SDK's own error is placed in its history", async () => {
  const messages = [asks, reply(call("toolu_a"), call("toolu_b")), tool(result("toolu_a")), later];
  const error = await sendModelMessages(messages).catch((thrown) => thrown);
  assert.deepEqual(
    explain(error, messages).diagnostics.map(({ path }) => path),
    ["messages.1.content.1"],
  );
});

const listed = (id) => ({ type: "tool_call", id, name: "read", args: { path: "p" } });
const copy = (id) => ({ type: "tool_use", id, name: "read", input: { path: "p" } });
const ai = (...ids) => new AIMessage({ content: [text("Reading."), ...ids.map(copy)], tool_calls: ids.map(listed) });
const answer = (id, content = `KEEP_${id.at(-1)}`) => new ToolMessage({ tool_call_id: id, content });
const human = (words = "KEEP_question") => new HumanMessage(words);

judge(
  "langchain",
  sendToGraph,
  {
    "a batch stored twice over": () => [human(), ai("a", "b"), answer("b"), answer("a")],
    "calls that are only listed": () => [
      human(),
      new AIMessage({ content: "", tool_calls: [listed("a")] }),
      answer("a", ""),
    ],
    "plain messages among live ones": () => [
      "Hello.",
      ["user", "Go."],
      ai("a"),
      { role: "tool", tool_call_id: "a", content: "ok" },
    ],
  },
  {
    "an unanswered call": ["missing-result", () => [human(), ai("a", "b"), answer("b"), human("KEEP_later")]],
    "a history without any result": [
      "missing-result",
      () => [human(), ai("a"), new AIMessage("Done."), human("KEEP_later")],
    ],
    "a call that is only in the content": ["missing-result", () => [human(), new AIMessage({ content: [copy("a")] })]],
    "a result without its call": ["orphan-result", () => [answer("a"), ai("b"), answer("b")]],
    "a user message inside a batch": [
      "content-before-results",
      () => [human(), ai("a"), human("KEEP_later"), answer("a")],
    ],
    "two results": ["duplicate-result", () => [human(), ai("a"), answer("a"), answer("a", "KEEP_again")]],
    "copies with two ids": [
      "call-copies",
      () => [human(), new AIMessage({ content: [copy("")], tool_calls: [listed("a")] }), answer("a")],
    ],
    "a result for the content's id": [
      "call-copies",
      () => [human(), new AIMessage({ content: [copy("a")], tool_calls: [listed("b")] }), answer("a")],
    ],
    "one id stored twice": ["duplicate-id", () => [human(), ai("a", "a"), answer("a"), answer("a", "KEEP_again")]],
    "another provider's id": ["id-pattern", () => [human(), ai("read:0"), answer("read:0")]],
    "thinking without its text": [
      "thinking-text",
      () => [
        human(),
        new AIMessage({ content: [{ type: "thinking", signature: "c2ln" }, text("Yes.")] }),
        human("KEEP_later"),
      ],
    ],
  },
);

test("live messages come back live, and those that were not touched identical", async () => {
  class Traced extends AIMessage {}
  const traced = new Traced({
    id: "m1",
    content: [copy("read:0"), copy("b")],
    tool_calls: [listed("read:0"), listed("b")],
  });
  const withArtifact = new ToolMessage({ tool_call_id: "read:0", content: "ok", artifact: new Date(0) });
  const state = { messages: [human(), traced, withArtifact, answer("gone")], step: 3 };
  const { output } = repair(state);
  assert.deepEqual(
    output.messages.map((message) => message.constructor),
    [HumanMessage, Traced, ToolMessage, ToolMessage, HumanMessage],
  );
  const [first, edited, renamed] = output.messages;
  assert.ok(
    first === state.messages[0] &&
      renamed.artifact === withArtifact.artifact &&
      edited.tool_calls[1] === traced.tool_calls[1],
  );
  assert.deepEqual([edited.id, output.step, traced.tool_calls[0].id], ["m1", 3, "read:0"]);
  assert.deepEqual(
    [edited.content[0].id, edited.toJSON().kwargs.tool_calls[0].id],
    [renamed.tool_call_id, renamed.tool_call_id],
  );

  const kept = trim([human(), ai("a"), answer("a"), state.messages[0], traced, withArtifact], {
    maxMessages: 4,
  }).output;
  assert.ok(kept.length === 4 && kept[1] === first && kept[2] === traced);
});

test("a class that the history lacks is stood in for, and saved as the real one", async () => {
  const made = repair([human(), ai("a")]).output[2];
  assert.ok(made instanceof ToolMessage && ToolMessage.isInstance(made) && made.constructor.name === "ToolMessage");
  const loaded = await load(JSON.stringify(made));
  assert.deepEqual([loaded.constructor, loaded.tool_call_id, loaded.status], [ToolMessage, "a", "error"]);
});

test("a streamed message keeps its class and its new ids", async () => {
  const chunk = new AIMessageChunk({
    content: "",
    tool_call_chunks: [{ id: "read:0", name: "read", args: "{}", index: 0 }],
  });
  const { output } = repair([human(), chunk, answer("read:0")]);
  assert.equal(output[1].constructor, AIMessageChunk);
  assert.deepEqual(rulesOf(await load(JSON.stringify(output))), []);
});

test("stored and printed messages are repaired in a form that LangChain loads", async () => {
  const messages = [human(), ai("a", "b"), answer("b"), answer("gone"), answer("gone too")];
  await sendToGraph(mapStoredMessagesToChatMessages(repair(mapChatMessagesToStoredMessages(messages)).output));
  await sendToGraph(await load(repair(JSON.stringify(messages)).output));
  for (const printed of [inspect(messages), inspect({ messages }, { depth: null, colors: true })]) {
    assert.deepEqual(rulesOf(printed), rulesOf(messages));
    const output = JSON.parse(repair(printed).output);
    await sendToGraph(output.messages ?? output);
  }
});
