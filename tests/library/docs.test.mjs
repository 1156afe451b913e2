import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { ruleReference } from "../../scripts/rule-reference.mjs";
import { sizes } from "../../scripts/sizes.mjs";
import { assertSampleRuns, samplesOf } from "../support/samples.mjs";

for (const page of readdirSync("docs").filter((name) => name.endsWith(".md"))) {
  for (const [index, code] of samplesOf(`docs/${page}`).entries()) {
    test(`${page}, sample ${index + 1}, prints what it says`, (context) => assertSampleRuns(context, code, "."));
  }
}

test("every link between pages leads to a heading", () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const anchorsOf = (page) =>
    [...readFileSync(page, "utf8").matchAll(/^#+ (.*)/gm)].map(([, heading]) => slug(heading));
  const pages = ["README.md", "CHANGELOG.md", ...readdirSync("docs").map((name) => `docs/${name}`)];
  const broken = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) =>
      [...readFileSync(page, "utf8").matchAll(/\]\(([\w/-]+\.md)?#([\w-]+)\)/g)]
        .filter(([, target, anchor]) => !anchorsOf(target ? join(dirname(page), target) : page).includes(anchor))
        .map(([link]) => `${page}: ${link}`),
    );
  assert.deepEqual(broken, []);
});

test("the rule reference is current", () => {
  if (process.env.UPDATE) writeFileSync("docs/rules.md", ruleReference());
  assert.ok(readFileSync("docs/rules.md", "utf8") === ruleReference(), "run `UPDATE=1 npm test`");
});

test("downloads stay within their budgets", () => {
  for (const { name, size, budget } of sizes()) assert.ok(size <= budget, `${name}: ${size} KB is over ${budget} KB`);
});
