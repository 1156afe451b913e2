// `node scripts/build.mjs package` builds dist/; without the argument, the manual and playground in site/ as well.

import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { buildLibrary } from "./library.mjs";
import { buildPlayground } from "./playground.mjs";
import { at, npx, say } from "./shell.mjs";
import { installBuildTools } from "./toolchain.mjs";
import { buildTypes } from "./types.mjs";

export async function buildPackage() {
  installBuildTools();
  await buildLibrary();
  await buildPlayground();
  buildTypes();
}

export function buildSite() {
  say("building the manual");
  npx(["vitepress", "build", "docs"]);
  cpSync(at("dist/playground"), at("site/playground"), { recursive: true });
  const page = at("site/playground/index.html");
  writeFileSync(page, readFileSync(page, "utf8").replace('id="playground"', 'id="playground" data-manual="../"'));
}

if (process.argv[1] === import.meta.filename) {
  await buildPackage();
  if (process.argv[2] !== "package") buildSite();
}
