import { rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { buildPackage } from "./build.mjs";
import { pack } from "./pack.mjs";
import { at, run } from "./shell.mjs";
import { installTestTools } from "./test-tools.mjs";
import { installPackages } from "./toolchain.mjs";

const bench = at("bench");
const chosen = process.argv.slice(2);

await buildPackage();
installTestTools();
installPackages(bench);
const tarball = pack(tmpdir());
rmSync(join(bench, "node_modules/toolbatch"), { recursive: true, force: true });
run("npm", ["install", "--no-save", "--ignore-scripts", "--silent", tarball], { cwd: bench });
rmSync(tarball);

console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}\n`);
console.log("| Work | toolbatch | Compared with | Result | Target | |\n|---|--:|--:|--:|--:|---|");
for (const part of chosen.length > 0
  ? chosen
  : ["replay", "batches", "overhead", "histories", "footprint", "playground", "scaling", "python"]) {
  run(process.execPath, [`${part}.mjs`], { cwd: bench, stdio: "inherit" });
}
