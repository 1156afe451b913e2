import assert from "node:assert/strict";
import { test } from "node:test";
import { sizes } from "../../scripts/sizes.mjs";

test("downloads stay within their budgets", () => {
  for (const { name, size, budget } of sizes()) assert.ok(size <= budget, `${name}: ${size} KB is over ${budget} KB`);
});
