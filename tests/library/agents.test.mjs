// What a real agent needs of `loop`: sub-agents, hooks, progress, approval and early starts.

import assert from "node:assert/strict";
import { AsyncResource } from "node:async_hooks";
import { test } from "node:test";
import { setImmediate as yieldOnce } from "node:timers/promises";
import { check, isLoopError, toolbox } from "toolbatch";
import { startApi } from "../support/api-server.mjs";
import { clientFor, lastSent, request } from "../support/clients.mjs";
import { eventsOf, sseOf } from "../support/events.mjs";
import { assistant, call, contents, gate, question, statuses, text, user } from "../support/messages.mjs";

/** The first reply starts three sub-agents, and each of those makes one edit. */
async function team(context, edit, options) {
  const api = await startApi(context, ({ messages }) => {
    const prompt = messages[0].content[0].text;
    if (messages.length > 1) return [text("Done.")];
    return prompt === "Go."
      ? [..."abc"].map((id) => call(id, "task", { prompt: id }))
      : [call(`edit_${prompt}`, "edit", { path: "f", line: prompt })];
  });
  const client = clientFor(api);
  const delegate = async ({ prompt }, { loop }) =>
    (await loop(client, { ...request, messages: [user(text(prompt))] })).exit;
  const tools = toolbox({ task: { delegates: true, run: delegate }, edit: { writes: ["path"], ...edit } });
  return tools.loop(client, request, options);
}

test("sub-agents overlap, their edits do not, and their usage and events reach the caller", async (context) => {
  let file = "";
  const [events, allStarted] = [[], gate()];
  const onEvent = (event) => {
    events.push(event);
    if (events.filter(({ type, name }) => type === "start" && name === "task").length === 3) allStarted.open();
  };
  const run = async ({ line }) => {
    const before = file;
    await allStarted.then(yieldOnce);
    file = before + line;
  };
  const { usage } = await team(context, { run }, { onEvent });
  assert.deepEqual([[...file].toSorted(), usage.input_tokens], [["a", "b", "c"], 8]);
  const edits = events.filter(({ type, name }) => type === "settle" && name === "edit");
  assert.deepEqual(
    edits.map(({ id, parent }) => id === `edit_${parent}`),
    [true, true, true],
  );
});

test("sub-agents do not starve their calls of slots", async (context) => {
  const { messages } = await team(context, { run: () => "" }, { concurrency: 1 });
  assert.deepEqual(
    messages[2].content.map(({ content }) => content),
    ["done", "done", "done"],
  );
});

test("sub-agents inherit approval, one decision at a time", async (context) => {
  let asking = 0;
  const asked = [];
  const approve = async ({ parent }) => {
    asked.push([parent, ++asking]);
    await yieldOnce();
    asking--;
    return true;
  };
  await team(context, { approval: true, run: () => "" }, { approve, serialApproval: true });
  assert.deepEqual(asked.toSorted(), [
    ["a", 1],
    ["b", 1],
    ["c", 1],
  ]);
});

test("cancelling a loop reaches its sub-agents' tools", async (context) => {
  const [controller, wasAborted] = [new AbortController(), gate()];
  const run = (_, { signal }) => {
    signal.addEventListener("abort", wasAborted.open);
    controller.abort();
    return wasAborted;
  };
  await assert.rejects(
    team(context, { run }, { signal: controller.signal }),
    (error) => isLoopError(error) && check(error.messages).ok,
  );
  await wasAborted;
});

const act = toolbox({ act: { run: () => "ok" } });

test("text, stream events and each result arrive as they come", async (context) => {
  for (const stream of [true, false]) {
    const api = await startApi(context, [[text('On it, "now".'), call("a", "act")]]);
    const [deltas, types, results] = [[], new Set(), []];
    await act.loop(
      clientFor(api),
      { ...request, stream },
      {
        onText: (delta) => deltas.push(delta),
        onStreamEvent: ({ type }) => types.add(type),
        onEvent: ({ type, result }) => type === "settle" && results.push(result),
        requestOptions: { headers: { "x-trace": "7" } },
      },
    );
    assert.deepEqual(
      [deltas.join(""), types.has("content_block_delta"), results],
      ['On it, "now".Done.', stream, lastSent(api)],
    );
    assert.equal(api.requests[1].headers["x-trace"], "7");
  }
});

test("`onTurn` can speak, change the request and stop", async (context) => {
  const api = await startApi(context, [[call("a", "act")], [text("Finished.")], [call("b", "act")]]);
  const steering = [{ say: "Be quick.", request: { max_tokens: 7 } }, { say: "One more." }, { stop: true }];
  const totals = [];
  const onTurn = ({ usage }) => (totals.push(usage.output_tokens), steering.shift());
  const { exit, messages } = await act.loop(clientFor(api), request, { onTurn });
  assert.deepEqual(
    [exit, totals, api.requests.map(({ body }) => body.max_tokens)],
    ["stopped", [1, 2, 3], [100, 7, 7]],
  );
  assert.match(api.requests[1].text, /tool_result.*Be quick/);
  assert.match(api.requests[2].text, /Finished.*One more/);
  assert.deepEqual([check(messages).ok, messages.at(-1).content[0].tool_use_id], [true, "b"]);
});

test("after a cancel, the error has the text so far", async (context) => {
  const controller = new AbortController();
  const client = clientFor(await startApi(context, [[text("The first words, and many more after them.")]]));
  const shown = [];
  const onText = (delta) => (shown.push(delta), controller.abort());
  const error = await act
    .loop(client, { ...request, stream: true }, { signal: controller.signal, onText })
    .catch((thrown) => thrown);
  assert.deepEqual([error.code, error.reply.content[0].text, error.messages[0]], ["aborted", shown.join(""), question]);
});

test("a tool reports progress, by `context` or by yielding", async () => {
  const tools = toolbox({
    told: { run: (_, { progress }) => (progress(1), "end") },
    returns: {
      async *run() {
        yield 2;
        return "end";
      },
    },
    yields: {
      async *run() {
        yield "one";
        yield "two";
      },
    },
  });
  const progress = [];
  const onEvent = (event) => event.type === "progress" && progress.push(event.progress);
  const answer = await tools.run(
    ["told", "returns", "yields"].map((name) => call(name, name)),
    { onEvent },
  );
  assert.deepEqual(
    [contents(answer), progress],
    [
      ["end", "end", "one\ntwo"],
      [1, 2, "one", "two"],
    ],
  );
});

test("an input that is edited on approval waits for what it now conflicts with", async () => {
  const [order, mayEnd] = [[], gate()];
  const run = async ({ path, slow }) => {
    if (slow) await mayEnd;
    order.push(`${path} ${slow}`);
  };
  const tools = toolbox({ edit: { writes: ["path"], approval: async ({ slow }) => !slow, run } });
  const approve = () => {
    setImmediate(() => setImmediate(mayEnd.open));
    return { approved: true, input: { path: "f", slow: false } };
  };
  await tools.run([call("a", "edit", { path: "f", slow: true }), call("b", "edit", { path: "g", slow: false })], {
    approve,
  });
  assert.deepEqual(order, ["f true", "f false"]);
});

test("with `eager`, a writer starts mid-stream, and a withdrawal says that it ran", async () => {
  const hasRun = gate();
  const tools = toolbox({ write: { writes: ["path"], run: () => (hasRun.open(), "written") } });
  const fallback = { type: "fallback", from: { model: "a" }, to: { model: "b" } };
  const content = [call("a", "write", { path: "f" }), text("Hm."), fallback, call("b", "write", { path: "g" })];
  async function* stream() {
    for (const event of eventsOf({ role: "assistant", content, stop_reason: "tool_use", usage: {} })) {
      if (event.content_block?.type === "fallback") await hasRun;
      yield event;
    }
  }
  const answer = await tools.run(stream(), { eager: true });
  assert.deepEqual([statuses(answer), answer.calls[0].withdrawn], [["ok", "ok"], true]);
  assert.match(JSON.stringify(answer.message), /withdrawn.*written/);
  assert.deepEqual(
    answer.message.content.map((block) => block.tool_use_id),
    ["b"],
  );
  assert.ok(check([question, assistant(...answer.reply.content.slice(2)), answer.message]).ok);
});

test("sub-agents with toolboxes of their own do not race, even through tools that declare nothing", async () => {
  let file = "";
  async function append({ line }) {
    const before = file;
    await yieldOnce();
    file = before + line;
  }
  const boxes = [{}, {}, { writes: ["line"] }].map((declared) => toolbox({ append: { ...declared, run: append } }));
  const run = async ({ kind }) => statuses(await boxes[kind].run([call("e", "append", { line: `${kind}` })]));
  await toolbox({ task: { delegates: true, run } }).run(boxes.map((_, kind) => call(`t${kind}`, "task", { kind })));
  assert.equal(file, "012");
});

test("`say` sends no blank text, and refuses what is no content", async (context) => {
  const client = clientFor(await startApi(context, []));
  const saying = (...answers) => toolbox({}).loop(client, request, { onTurn: () => ({ say: answers.shift() }) });
  for (const blank of ["\n", false, [text(" ")]]) assert.equal((await saying(blank)).messages.length, 2);
  assert.deepEqual((await saying([text(""), text("More.")])).messages[2], user(text("More.")));
  for (const wrong of [7, ["More."], { text: "More." }]) await assert.rejects(saying(wrong), /`say` must be/);
});

test("a signal ends a wait for `onTurn`, and for a stream that was already under way", async (context) => {
  const controller = new AbortController();
  const onTurn = () => (setImmediate(() => controller.abort()), gate());
  const looping = toolbox({}).loop(clientFor(await startApi(context, [])), request, {
    onTurn,
    signal: controller.signal,
  });
  await assert.rejects(looping, (error) => error.code === "aborted" && error.messages.length === 2);

  const sse = sseOf(eventsOf({ id: "m", content: [call("a", "look")], stop_reason: "tool_use" }).slice(0, -2));
  const stalled = new ReadableStream({ start: (source) => source.enqueue(Buffer.from(sse)) });
  const fetch = async () => new Response(stalled, { headers: { "content-type": "text/event-stream" } });
  const stream = clientFor({ url: "http://127.0.0.1" }, { fetch }).messages.stream(request);
  await stream.emitted("streamEvent");
  const tools = toolbox({ look: { readOnly: true, run: assert.fail } });
  const second = new AbortController();
  setImmediate(() => second.abort());
  assert.deepEqual((await tools.run(stream, { signal: second.signal })).messages, []);
  assert.ok(stream.controller.signal.aborted);
});

test("a sub-agent's search does not see a file that its sibling has half written", async () => {
  const [emptied, asked] = [gate(), gate()];
  let file = "old";
  const tools = toolbox({
    write: { writes: ["path"], run: () => ((file = ""), emptied.open(), asked.then(() => (file = "new"))) },
    search: { readOnly: true, run: () => `Saw "${file}"` },
    writer: { delegates: true, run: (_, { run }) => run([call("w", "write", { path: "notes" })]) },
    reader: {
      delegates: true,
      async run(_, { run }) {
        await emptied;
        // Another conversation's search is not held up.
        const stranger = await outside(() => tools.run([call("o", "search")]));
        const own = run([call("s", "search")]);
        asked.open();
        return [...contents(stranger), ...contents(await own)].join();
      },
    },
  });
  const outside = AsyncResource.bind((work) => work());
  assert.equal(contents(await tools.run([call("a", "writer"), call("b", "reader")]))[1], 'Saw "",Saw "new"');
});

test("writers of two sub-agents can each delegate a search", async () => {
  const haveStarted = { a: gate(), b: gate() };
  const inside = async (run, block) => contents(await run([block]))[0];
  const tools = toolbox({
    search: { readOnly: true, run: () => "Found." },
    task: { delegates: true, run: ({ block }, { run }) => inside(run, block) },
    fix: {
      writes: ["path"],
      async run({ path }, { run }) {
        haveStarted[path].open();
        await Promise.all(Object.values(haveStarted));
        return inside(run, call("t", "task", { block: call("s", "search") }));
      },
    },
  });
  const reply = ["a", "b"].map((path) => call(path, "task", { block: call("f", "fix", { path }) }));
  assert.deepEqual(contents(await tools.run(reply)), ["Found.", "Found."]);
});

test("a paused loop goes on in its container", async (context) => {
  const caller = { type: "code_execution_20260120", tool_id: "srvtoolu_a" };
  const code = { type: "server_tool_use", id: "srvtoolu_a", name: "code_execution", input: {} };
  const api = await startApi(context, [
    { content: [code, call("a", "deploy", {}, { caller })], container: { id: "container_a" } },
  ]);
  const tools = toolbox({ deploy: { approval: true, run: () => "Deployed." } });
  const { messages, paused } = await tools.loop(clientFor(api), request);
  await tools.loop(clientFor(api), { ...request, messages }, { resume: JSON.stringify(paused), approve: () => true });
  assert.equal(api.requests[1].body.container, "container_a");
});

test("words stay unsaid when the reply that would have made room for them is refused", async (context) => {
  const search = { type: "server_tool_use", id: "srvtoolu_a", name: "web_search", input: {} };
  const found = { type: "web_search_tool_result", tool_use_id: "srvtoolu_a", content: [] };
  const api = await startApi(context, [[search, call("a", "look")], { content: [found], stop_reason: "refusal" }]);
  const words = ["Hey."];
  const tools = toolbox({ look: { run: () => "Seen." } });
  const { exit, unsaid } = await tools.loop(clientFor(api), request, { onTurn: () => ({ say: words.pop() }) });
  assert.deepEqual([exit, unsaid.length, api.requests.length], ["refused", 1, 2]);
});
