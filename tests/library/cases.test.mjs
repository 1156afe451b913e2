import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { check, explain, repair } from "toolbatch";

const folder = new URL("../fixtures/cases/", import.meta.url);
const withoutSpans = (diagnostics) =>
  JSON.parse(JSON.stringify(diagnostics, (key, value) => (key === "span" ? undefined : value)));

for (const name of readdirSync(folder)) {
  const {
    request,
    expect,
    at,
    must_keep: markers,
    api_error: apiError,
  } = JSON.parse(readFileSync(new URL(name, folder), "utf8"));

  test(name, () => {
    const text = JSON.stringify(request, null, 2);
    const { ok, diagnostics } = check(request);
    assert.equal(ok, expect !== "error");
    if (expect === "warning") assert.equal(diagnostics[0].severity, "warning");
    if (expect === "error") {
      const paths = diagnostics.flatMap((diagnostic) => [
        diagnostic.path,
        ...diagnostic.related.map((place) => place.path),
      ]);
      assert.ok(
        paths.some((path) => path.startsWith(at) || at.startsWith(path)),
        `${paths} should be near ${at}`,
      );
      assert.equal(
        new Set(diagnostics.filter(({ severity }) => severity === "error").map(({ rule }) => rule)).size,
        1,
        "one fault, one rule",
      );
    }
    for (const form of [text, Buffer.from(text)]) assert.deepEqual(withoutSpans(check(form).diagnostics), diagnostics);

    const { output, report, changes } = repair(request);
    assert.equal(JSON.stringify(request, null, 2), text, "the input is untouched");
    assert.ok(report.ok, JSON.stringify(report.diagnostics));
    assert.deepEqual(report, check(output));
    for (const marker of markers) assert.ok(JSON.stringify(output).includes(marker), marker);
    assert.equal(repair(output).output, output);
    assert.deepEqual(JSON.parse(repair(text).output), output);
    assert.deepEqual(repair(text).changes, changes);
    if (expect === "valid") assert.equal(output, request);

    // The error has its reporter's ids.
    const ownError = apiError?.replace(/\b(srvtoolu|toolu|call|tooluse)_[\w-]+/g, diagnostics[0]?.ids.at(-1));
    if (apiError && expect === "error")
      assert.equal(explain(ownError, request).diagnostics[0]?.rule, diagnostics[0].rule);
    else if (apiError) assert.ok(explain(apiError));
  });
}
