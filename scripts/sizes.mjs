import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { root } from "./shell.mjs";

const gzipped = (...files) =>
  files.reduce((bytes, file) => bytes + gzipSync(readFileSync(join(root, "dist", file)), { level: 9 }).length, 0) /
  1000;

/** Gzipped kilobytes. The tests fail above `budget`. The library is over its target, so its budget only stops growth. */
export const sizes = () => [
  { name: "Library, wasm and JavaScript", size: gzipped("toolbatch.wasm", "browser.js"), target: 200, budget: 305 },
  {
    name: "Embed, before an edit",
    size: gzipped(
      ...["embed.js", "embedded.js", "playground.wasm", "playground.css"].map((name) => `playground/${name}`),
    ),
    target: 450,
    budget: 450,
  },
  { name: "Embed's loader", size: gzipped("playground/embed.js"), target: 3, budget: 3 },
];
