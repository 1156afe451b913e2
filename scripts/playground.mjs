// Builds the playground and the embed into dist/playground.

import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "./bundle.mjs";
import { at, root, run, say } from "./shell.mjs";
import { optimise, wasmEnvironment } from "./wasm.mjs";

const built = (name) => join(root, "dist/playground", name);

export async function buildPlayground() {
  say("compiling the playground; the first time takes a few minutes");
  // Erasing component types makes Leptos compile faster, and smaller.
  const env = wasmEnvironment("--cfg=erase_components");
  delete env.NO_COLOR;
  run("trunk", ["build", "--quiet", "--skip-version-check"], { env });
  optimise(built("toolbatch-playground_bg.wasm"), built("playground.wasm"), "-Oz");
  for (const suffix of [".js", ".d.ts"])
    renameSync(built(`toolbatch-playground${suffix}`), at(`js/wasm/playground${suffix}`));
  for (const suffix of ["_bg.wasm", "_bg.wasm.d.ts"]) rmSync(built(`toolbatch-playground${suffix}`), { force: true });

  // The glue's default address names a file that is not shipped, and bundlers would look for it.
  const withoutDefaultAddress = {
    name: "glue",
    setup: ({ onLoad }) =>
      onLoad({ filter: /wasm.playground\.js$/ }, ({ path }) => ({
        contents: readFileSync(path, "utf8").replace(/new URL\('[^']*\.wasm', import\.meta\.url\)/, "undefined"),
      })),
  };
  const common = { outdir: built(""), plugins: [withoutDefaultAddress] };
  const entryPoints = {
    page: "js/playground/page.ts",
    embed: "js/embed/index.ts",
    embedded: "js/embed/embedded.ts",
    editor: "js/playground/editor.ts",
    playground: "www/styles/index.css",
  };
  await bundle({ ...common, entryPoints, external: ["./editor.js", "./embedded.js"] });
  await bundle({ ...common, entryPoints: { frame: "js/embed/frame.ts" }, external: ["./embedded.js"] });
  writeFileSync(
    at("dist/embed.cjs"),
    '"use strict";\nif (typeof customElements !== "undefined") import("./playground/embed.js");\n',
  );
}
