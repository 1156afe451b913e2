import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const bin = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

export const toolbatch = (args, input = "", cwd = undefined) =>
  spawnSync(process.execPath, [bin, ...args], { input, cwd, encoding: "utf8", maxBuffer: 1 << 28 });
