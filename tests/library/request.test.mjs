import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { buildRequest, snippet } from "toolbatch";
import { python } from "../../scripts/python.mjs";
import { startApi } from "../support/api-server.mjs";
import { execute, pointedAt } from "../support/samples.mjs";

const awkward =
  'It\'s "so" $(echo no) `echo no` ${no} \\n \\ \nREQUEST\n\'\'\' """ </script> \u0000\u001b\u009b\u2028 😀 true null';
const schema = JSON.parse('{"type":"object","properties":{"__proto__":{"enum":[true,false,null,1.5,{},[]]}}}');
const { request } = buildRequest({
  model: "claude-opus-5",
  system: awkward,
  passages: ["light"],
  user: awkward,
  tools: [{ name: "t", input_schema: schema }],
  toolChoice: "tool",
  toolName: "t",
  disableParallelToolUse: true,
});

const runners = {
  curl: ["sh", "-c"],
  typescript: [process.execPath, "--input-type=module", "--eval"],
  python: [python, "-c"],
};

for (const [language, [command, ...args]] of Object.entries(runners)) {
  const skip = command === python && !existsSync(python) && "`npm test` has not set up Python yet";

  test(`the exported ${language} runs with a large max_tokens`, { skip }, async (context) => {
    const api = await startApi(context, []);
    await execute(command, [...args, snippet({ ...request, max_tokens: 32_000 }, language)], { env: pointedAt(api) });
    assert.equal(api.requests[0].body.max_tokens, 32_000);
  });

  test(`the exported ${language} delivers the same request`, { skip }, async (context) => {
    const api = await startApi(context, []);
    const code = snippet(request, language);
    assert.doesNotMatch(code.replaceAll("\n", ""), /\p{Cc}/u);
    await execute(command, [...args, code], { env: pointedAt(api) });
    assert.deepEqual(
      api.requests.map(({ body }) => body),
      [request],
    );
  });
}

test("the flag goes where it works, and nowhere else", () => {
  assert.deepEqual(request.tool_choice, { type: "tool", name: "t", disable_parallel_tool_use: true });
  assert.deepEqual(
    buildRequest({ model: "m", user: "Hi", toolChoice: "none", disableParallelToolUse: true }).request.tool_choice,
    { type: "none" },
  );
  assert.throws(() => buildRequest({ model: "m", tool_choice: "any" }), { code: "invalid_argument" });
});
