import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import * as toolbatch from "toolbatch";
import { assertMatches, perform } from "../support/corpus.mjs";

const folder = new URL("../corpus/", import.meta.url);

for (const file of readdirSync(folder).filter((name) => name.endsWith(".json"))) {
  for (const testCase of JSON.parse(readFileSync(new URL(file, folder), "utf8"))) {
    test(`${file}: ${testCase.name}`, async () => assertMatches(await perform(toolbatch, testCase), testCase.expect));
  }
}
