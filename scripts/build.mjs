// `node scripts/build.mjs package` builds dist/; without the argument, the manual and playground in site/ as well.

import { bundleLibrary } from "./library.mjs";
import { addPlayground, buildManual } from "./manual.mjs";
import { buildModules, LIBRARY, PLAYGROUND } from "./modules.mjs";
import { bundlePlayground } from "./playground.mjs";
import { root, start } from "./processes.mjs";
import { installPackages, installRust } from "./toolchain.mjs";
import { buildTypes } from "./types.mjs";

/** Rust is there on return. The promise is of the npm packages, which install while it compiles. */
async function installTools() {
  installRust();
  await installPackages(root, start);
}

export async function buildPackage() {
  const packages = installTools();
  await Promise.all([buildModules(PLAYGROUND, packages), buildModules(LIBRARY, packages)]);
  await Promise.all([bundlePlayground(), bundleLibrary()]);
  buildTypes();
}

/** After `buildPackage`. */
export function buildSite() {
  buildManual();
  addPlayground();
}

/** The quickest way to site/: the playground has the core built in, and needs no library. */
export async function buildSiteAlone() {
  const packages = installTools();
  await Promise.all([buildModules(PLAYGROUND, packages), packages.then(buildManual)]);
  await bundlePlayground();
  addPlayground();
}

if (process.argv[1] === import.meta.filename) {
  await buildPackage();
  if (process.argv[2] !== "package") buildSite();
}
