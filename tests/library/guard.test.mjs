import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { AnthropicBedrock, AnthropicBedrockMantle } from "@anthropic-ai/bedrock-sdk";
import { AnthropicVertex } from "@anthropic-ai/vertex-sdk";
import { check, guard } from "toolbatch";
import { startApi } from "../support/api-server.mjs";
import { clientFor, request } from "../support/clients.mjs";
import { assistant, call, question, result, text, thinking, user } from "../support/messages.mjs";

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

const orphaned = { ...request, messages: [user(result("a", "KEEP"))] };
// Without a key, AWS's client would look for the machine's own credentials.
const providerChainResolver = () => assert.fail("The client has ignored its dummy key.");
const aws = { awsRegion: "us-east-1", awsAccessKey: "NONE", providerChainResolver, maxRetries: 0 };
const google = { region: "global", projectId: "p", authClient: { getRequestHeaders: async () => new Headers() } };
const clouds = {
  Bedrock: (api, options) => new AnthropicBedrock({ baseURL: api.url, ...aws, awsSecretKey: "none", ...options }),
  Mantle: (api, options) =>
    new AnthropicBedrockMantle({ baseURL: `${api.url}/anthropic`, ...aws, awsSecretAccessKey: "none", ...options }),
  Vertex: (api, options) => new AnthropicVertex({ baseURL: `${api.url}/v1`, ...google, ...options }),
};

for (const [name, cloudFor] of Object.entries({ Anthropic: clientFor, ...clouds })) {
  test(`as middleware, guard repairs for ${name} before the request is signed`, async (context) => {
    const api = await startApi(context, []);
    await cloudFor(api, { middleware: [guard()] }).messages.create(orphaned);
    const [{ status, text: body, headers }] = api.requests;
    assert.deepEqual([status, body.includes("KEEP")], [200, true]);
    if (["Bedrock", "Mantle"].includes(name))
      assert.equal(headers["x-amz-content-sha256"], createHash("sha256").update(body).digest("hex"));
  });

  test(`as a fetch, guard refuses for ${name}`, async (context) => {
    const api = await startApi(context, []);
    const sending = cloudFor(api, { fetch: guard({ mode: "throw" }), maxRetries: 0 }).messages.create(orphaned);
    await assert.rejects(sending, (error) => (error.cause ?? error).code === "invalid_request");
    assert.equal(api.requests.length, 0);
  });
}

test("as a fetch, guard leaves a signed body alone and says why", async (context) => {
  const [api, reasons] = [await startApi(context, []), []];
  const client = clouds.Mantle(api, { fetch: guard({ onSkip: (reason) => reasons.push(reason) }) });
  await assert.rejects(client.messages.create(orphaned), { status: 400 });
  assert.deepEqual(api.requests[0].body.messages, orphaned.messages);
  assert.match(reasons.join(), /already signed.*middleware/);
});

test("the model in Vertex's address counts", async (context) => {
  const rules = [];
  const fetch = guard({ onRepair: (changes) => rules.push(...changes.map(({ rule }) => rule)) });
  const prefilled = { ...request, messages: [question, assistant(text("Well"))] };
  await clouds.Vertex(await startApi(context, []), { fetch }).messages.create(prefilled);
  assert.deepEqual(rules, ["prefill"]);
});

async function sentThrough(path, body, options) {
  let sent;
  const fetch = async (_, init) => ((sent = init.body), new Response("{}"));
  await guard({ fetch, ...options })(`http://127.0.0.1/${path}`, { method: "POST", body: JSON.stringify(body) });
  return JSON.parse(sent);
}

test("each address is repaired in its own dialect, and another publisher's is left alone", async () => {
  const toolCall = { id: "a", type: "function", function: { name: "t", arguments: "{}" } };
  const chat = {
    model: "o3",
    messages: [
      { role: "user", content: "Go." },
      { role: "assistant", tool_calls: [toolCall] },
    ],
  };
  assert.equal((await sentThrough("v1/chat/completions", chat)).messages[2].tool_call_id, "a");
  assert.deepEqual(await sentThrough("v1/projects/p/locations/l/publishers/mistralai/models/m:rawPredict", chat), chat);

  const converse = {
    toolConfig: { tools: [] },
    messages: [user({ text: "Go." }), assistant({ toolUse: { toolUseId: "a", name: "t", input: {} } })],
  };
  assert.equal((await sentThrough("model/m/converse", converse)).messages[2].content[0].toolResult.toolUseId, "a");
});

test("a Messages request that cannot be checked is never skipped in silence", async () => {
  const reasons = [];
  const onSkip = (reason) => reasons.push(reason);
  await sentThrough("v1/messages", { messages: 1 }, { onSkip });
  await sentThrough("v1/messages/batches", { requests: [] }, { onSkip });
  assert.equal(reasons.filter((reason) => reason.startsWith("guard did not check")).length, 2);
});

test("counting tokens needs no container", async () => {
  const caller = { type: "code_execution_20260120", tool_id: "srvtoolu_1" };
  const code = { type: "server_tool_use", id: "srvtoolu_1", name: "code_execution", input: {} };
  const body = {
    model: request.model,
    messages: [question, assistant(code, call("a", "t", {}, { caller })), user(result("a"))],
  };
  await assert.rejects(sentThrough("v1/messages", body, { mode: "throw" }), /container/);
  assert.deepEqual(await sentThrough("v1/messages/count_tokens", body, { mode: "throw" }), body);
});

test("guard can stand in for the global fetch", async (context) => {
  const api = await startApi(context, []);
  context.mock.method(globalThis, "fetch", guard());
  await clientFor(api).messages.create(orphaned);
  assert.equal(api.requests[0].status, 200);
});
