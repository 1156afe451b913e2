import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { ruleReference } from "../../scripts/rule-reference.mjs";
import { assertSampleRuns, samplesOf } from "../support/samples.mjs";

const pages = readdirSync("docs").filter((name) => name.endsWith(".md"));

for (const page of pages) {
  for (const [index, code] of samplesOf(`docs/${page}`).entries()) {
    test(`${page}, sample ${index + 1}, prints what it says`, (context) => assertSampleRuns(context, code, "."));
  }
}

function anchorsOf(page) {
  const headings = [...readFileSync(page, "utf8").matchAll(/^#+ (.*)/gm)].map(([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

test("every link between pages leads to a page, and to its heading", () => {
  const broken = [];
  for (const page of ["README.md", "CHANGELOG.md", ...pages.map((name) => `docs/${name}`)]) {
    for (const [link, name, anchor] of readFileSync(page, "utf8").matchAll(/\]\(([\w/-]+\.md)?(?:#([\w-]+))?\)/g)) {
      const target = name ? join(dirname(page), name) : page;
      const leadsThere = existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
      if (!leadsThere) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
});

test("the rule reference is current", () => {
  if (process.env.UPDATE) writeFileSync("docs/rules.md", ruleReference());
  assert.ok(readFileSync("docs/rules.md", "utf8") === ruleReference(), "run `UPDATE=1 npm test`");
});
