import { existsSync } from "node:fs";
import { buildPackage } from "./build.mjs";
import { lintPython } from "./python.mjs";
import { at, npx, run, say } from "./processes.mjs";
import { installBuildTools } from "./toolchain.mjs";

installBuildTools();
// The TypeScript imports declarations that the build writes.
if (!existsSync(at("js/wasm/playground.d.ts"))) await buildPackage();

say("checking format and lints");
for (const manifest of ["Cargo.toml", "fuzz/Cargo.toml"]) {
  run("cargo", ["fmt", "--all", "--check", "--manifest-path", manifest]);
  const flags = ["--locked", "--quiet", "--workspace", "--all-targets", "--manifest-path", manifest];
  run("cargo", ["clippy", ...flags, "--", "-D", "warnings"]);
}
npx(["prettier", "--check", "."]);
npx(["oxlint", "--deny-warnings"]);
npx(["tsc", "--noEmit"]);
lintPython();
