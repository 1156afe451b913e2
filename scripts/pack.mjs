import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { at, fail, output } from "./processes.mjs";

/** Packs what is already built into `folder`, and gives the tarball. A copy is packed, so that `prepare` does not build again. */
export function pack(folder) {
  const { scripts: _scripts, ...manifest } = JSON.parse(readFileSync(at("package.json"), "utf8"));
  const copy = mkdtempSync(join(tmpdir(), "toolbatch-pack-"));
  for (const name of [...manifest.files, "README.md"]) cpSync(at(name), join(copy, name), { recursive: true });
  writeFileSync(join(copy, "package.json"), JSON.stringify(manifest));
  const name =
    output("npm", ["pack", "--silent", "--pack-destination", folder], { cwd: copy }) ?? fail("`npm pack` failed");
  rmSync(copy, { recursive: true });
  return join(folder, name);
}
