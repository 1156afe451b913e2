// Who waits for whom across batches, toolboxes, scopes and nesting.

import assert from "node:assert/strict";
import { linkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate as yieldOnce } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { toolbox } from "toolbatch";
import { call, contents, gate, statuses, temporaryFolder } from "../support/messages.mjs";

/** Whether the calls overlap, each in a batch of its own. `start` gets the tool's `run`. */
async function overlap(start) {
  let [running, most] = [0, 0];
  const run = async () => {
    most = Math.max(most, ++running);
    await yieldOnce();
    running--;
  };
  const answers = await Promise.all(start(run));
  assert.ok(answers.flatMap(statuses).every((status) => status === "ok"));
  return most > 1;
}

const edit = (path) => [call("a", "edit", { path })];
const editor = (run, make = toolbox) => make({ edit: { writes: ["path"], run } });

test("named resources hold across toolboxes, and across the package's two builds", async () => {
  const required = createRequire(import.meta.url)("toolbatch").toolbox;
  assert.equal(await overlap((run) => [editor(run).run(edit("f")), editor(run, required).run(edit("f"))]), false);
  assert.equal(await overlap((run) => [editor(run).run(edit("f")), editor(run).run(edit("g"))]), true);
});

test("a tool that declares nothing overlaps no writer of its toolbox", async () => {
  const both = (name) => (run) => {
    const tools = toolbox({ any: { run }, edit: { writes: ["path"], run }, look: { reads: [], run } });
    return [tools.run([call("a", "any")]), tools.run([call("b", name, { path: "f" })])];
  };
  assert.deepEqual(
    [await overlap(both("any")), await overlap(both("edit")), await overlap(both("look"))],
    [false, false, true],
  );
});

test("batches of different scopes never wait for each other", async () => {
  const scoped =
    (...scopes) =>
    (run) =>
      scopes.map((scope) => editor(run).run(edit("f"), { scope }));
  assert.deepEqual([await overlap(scoped("ada", "bo")), await overlap(scoped(7, "7"))], [true, false]);
});

test("a hard link and `~` name the files that they lead to", async (context) => {
  const [file, link] = ["file", "link"].map((name) => join(temporaryFolder(context), name));
  writeFileSync(file, "");
  linkSync(file, link);
  for (const paths of [
    [file, link],
    ["~/notes", join(homedir(), "notes")],
    ["~", join(homedir(), "notes")],
  ]) {
    assert.equal(await overlap((run) => paths.map((path) => editor(run).run(edit(path)))), false, paths[1]);
  }
});

test("a wait is reported with its reason, and `maxWaitMs` bounds it", async () => {
  const [mayEnd, events] = [gate(), []];
  const tools = editor(() => mayEnd);
  const first = tools.run(edit("Notes.txt"));
  const second = await tools.run(edit("Notes.txt"), { maxWaitMs: 1, onEvent: (event) => events.push(event) });
  mayEnd.open();
  assert.deepEqual(
    [statuses(second), statuses(await first), events.map(({ type }) => type)],
    [["skipped"], ["ok"], ["wait", "settle"]],
  );
  assert.match(events[0].reason, /edit.*Notes\.txt/);
});

test("a batch inside a call has that call's claims, however it is started", async () => {
  const tools = toolbox({
    edit: { writes: ["path"], run: () => "edited" },
    task: {
      writes: ["folder"],
      run: async ({ plain }, context) => contents(await (plain ? tools : context).run(edit("src/a")))[0],
    },
  });
  const answer = await tools.run([true, false].map((plain) => call(`${plain}`, "task", { folder: "src", plain })));
  assert.deepEqual(contents(answer), ["edited", "edited"]);
});

test("two calls that each need what the other holds end at once", async () => {
  const tools = toolbox({
    edit: { writes: ["path"], run: () => "edited" },
    task: {
      writes: ["own"],
      run: async ({ other }, { run }) => (await yieldOnce(), contents(await run(edit(other)))[0]),
    },
  });
  const answer = await tools.run([
    call("a", "task", { own: "f", other: "g" }),
    call("b", "task", { own: "g", other: "f" }),
  ]);
  const [refused, edited] = contents(answer).toSorted();
  assert.match(refused, /is itself waiting for this one/);
  assert.equal(edited, "edited");
});

test("a `cwd` may be spelled as any path may", () => {
  const home = homedir();
  const reply = [call("a", "edit", { path: "a.txt" }), call("b", "edit", { path: join(home, "proj/a.txt") })];
  const edit = { writes: ["path"], run: assert.fail };
  for (const cwd of ["~/proj", "$HOME/proj", pathToFileURL(join(home, "proj")).href]) {
    for (const tools of [toolbox({ edit }, { cwd }), toolbox({ edit: { ...edit, cwd } })])
      assert.deepEqual(tools.plan(reply)[1].waitsFor, ["a"], cwd);
  }
  const apart = [reply[0], call("b", "edit", { path: "b.txt" })];
  assert.deepEqual(toolbox({ edit }, { cwd: "~/proj" }).plan(apart)[1].waitsFor, []);
});
