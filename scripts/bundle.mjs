import { root } from "./processes.mjs";

/** Runs esbuild, which is there only after the build has installed it. */
export async function bundle(options) {
  const { build } = await import("esbuild");
  await build({
    absWorkingDir: root,
    bundle: true,
    format: "esm",
    target: "es2022",
    minify: true,
    logLevel: "warning",
    ...options,
  });
}
