// Installing from a git URL. The working tree is committed to a repository of its own, so uncommitted work is tested too.

import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { assertSampleRuns, execute, samplesOf } from "../support/samples.mjs";

const folder = mkdtempSync(join(tmpdir(), "toolbatch-git-"));
const repository = join(folder, "toolbatch");
const url = pathToFileURL(repository).href;
// Compiled dependencies are reused, to keep the test to minutes.
const env = { ...process.env, CARGO_TARGET_DIR: resolve("target") };
const inFolder = (cwd, command, ...args) => execute(command, args, { cwd, env, maxBuffer: 1 << 26 });
after(() => rmSync(folder, { recursive: true }));

const { stdout: listed } = await inFolder(".", "git", "ls-files", "--cached", "--others", "--exclude-standard");
for (const file of listed.trim().split("\n").filter(existsSync)) cpSync(file, join(repository, file));
await inFolder(repository, "git", "init", "--quiet");
await inFolder(repository, "git", "add", ".");
const settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
await inFolder(repository, "git", ...settings, "commit", "--quiet", "-m", "Test");

function project(name, files) {
  mkdirSync(join(folder, name));
  for (const [file, content] of Object.entries(files)) writeFileSync(join(folder, name, file), content);
  return join(folder, name);
}

test("npm builds the package from a git URL, and the README's example runs", async (context) => {
  const cwd = project("node", { "package.json": "{}" });
  await inFolder(cwd, "npm", "install", `git+${url}`);
  symlinkSync(resolve("node_modules/@anthropic-ai"), join(cwd, "node_modules/@anthropic-ai"));
  await assertSampleRuns(context, samplesOf("README.md")[0], cwd);
});

test("a Rust project depends on the crate by git URL", async () => {
  const cwd = project("rust", {
    "Cargo.toml": `[package]\nname = "consumer"\nedition = "2024"\n[[bin]]\nname = "consumer"\npath = "main.rs"\n[dependencies]\ntoolbatch = { git = "${url}" }\n`,
    "main.rs": 'fn main() { print!("{}", toolbatch::check("[]", &Default::default()).unwrap().diagnostics[0].rule); }',
  });
  assert.equal((await inFolder(cwd, "cargo", "run", "--quiet")).stdout, "no-messages");
});
