import { spawn, spawnSync } from "node:child_process";
import { constants, setPriority } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const at = (path) => join(root, path);
// On Windows, npm's commands are batch files.
const needsShell = (command) => process.platform === "win32" && ["npm", "npx"].includes(command);
const inTheOpen = (command) => ({ cwd: root, stdio: ["ignore", 2, 2], shell: needsShell(command) });

/** Progress goes to standard error, since `npm pack --json` owns standard output. */
export function say(text) {
  console.error(`toolbatch: ${text}`);
}

export function fail(text) {
  say(text);
  process.exit(1);
}

function failed(command, args, error) {
  fail(`\`${command} ${args.join(" ")}\` failed${error ? `: ${error.message}` : ""}`);
}

/** Runs a command in the open, and stops the script if it fails. */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { ...inTheOpen(command), ...options });
  if (status !== 0) failed(command, args, error);
}

const running = new Set();
process.on("exit", () => running.forEach((child) => child.kill()));

/** As `run`, beside other work. One that is not urgent mostly takes the time that the others leave. */
export function start(command, args, { isUrgent = true, ...options } = {}) {
  const child = spawn(command, args, { ...inTheOpen(command), ...options });
  running.add(child);
  if (!isUrgent && child.pid) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
  return new Promise((resolve) => {
    child.on("error", (error) => failed(command, args, error));
    child.on("close", (status) => {
      running.delete(child);
      if (status !== 0) failed(command, args);
      resolve();
    });
  });
}

/** A command's output, or undefined if it is missing or fails. */
export function output(command, args, options = {}) {
  const { status, stdout } = spawnSync(command, args, {
    cwd: root,
    encoding: "utf8",
    shell: needsShell(command),
    ...options,
  });
  return status === 0 ? stdout.trim() : undefined;
}

/** Runs a tool from node_modules. */
export function npx(args, options) {
  run("npx", ["--no", "--", ...args], options);
}
