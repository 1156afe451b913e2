import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { check, explain, repair } from "toolbatch";

const fixture = (path) => JSON.parse(readFileSync(new URL(`../fixtures/${path}`, import.meta.url), "utf8"));
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

for (const name of readdirSync(new URL("../fixtures/reports/", import.meta.url))) {
  const {
    text,
    request,
    ui_messages: ui,
    expect,
    names,
    must_keep: markers,
    api_error: error,
  } = fixture(`reports/${name}`);
  const inputs = [text ?? request, ui]
    .filter(Boolean)
    .flatMap((input) => [input, asText(input), Buffer.from(asText(input))]);

  test(name, () => {
    for (const input of inputs) {
      if (expect === "refused") {
        assert.throws(() => check(input), { code: "unsupported_format", message: new RegExp(names) });
        continue;
      }
      assert.equal(check(input).ok, expect !== "error");
      const { output, report } = repair(input);
      assert.deepEqual([report.ok, report], [true, check(output)]);
      for (const marker of markers)
        assert.ok(asText(Buffer.isBuffer(output) ? `${output}` : output).includes(marker), marker);
    }
    if (expect !== "error") return;
    const [{ rule }] = check(inputs[0]).diagnostics;
    const together = `${error}\n\n${inputs[1]}`;
    assert.deepEqual(
      [explain(error, inputs[0]).diagnostics[0].rule, explain(together).diagnostics[0].rule],
      [rule, rule],
    );
    assert.equal(check(together).diagnostics[0].rule, rule);
  });
}

test("every reported error is explained, however it is wrapped", () => {
  const expected =
    `missing-result orphan-result server-result-orphan content-before-results server-content thinking-dropped
    thinking-dropped thinking-dropped thinking-text cache-placement call-name call-input extra-field extra-field
    empty-message duplicate-id duplicate-result empty-text empty-text empty-text undefined-tool schema-keyword
    tool-schema tool-name extra-field damaged-body not-history missing-result missing-result orphan-result
    error-result json-content tool-config content-beside-results missing-result orphan-result missing-result
    missing-result`.split(/\s+/);
  const body = (message) => JSON.stringify({ type: "error", error: { type: "invalid_request_error", message } });
  for (const wrap of [
    (message) => message,
    (message) => `API Error: 400 ${body(message)}`,
    (message) => new Error(body(message)),
  ]) {
    assert.deepEqual(
      fixture("errors.json").map(({ error }) => explain(wrap(error))?.rule),
      expected,
    );
  }
});
