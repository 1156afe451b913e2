import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { npx, output, run, say } from "./shell.mjs";
import { cache } from "./toolchain.mjs";

/** Sets CHROMIUM and PYTHON for the tests. */
export function installTestTools() {
  const isRoot = process.getuid?.() === 0;
  const findChromium = () => {
    const names = ["chromium", "chromium-browser", "google-chrome", "chrome.exe"];
    const onPath = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
    return [process.env.CHROMIUM, ...onPath, "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"].find(
      (file) => file && existsSync(file),
    );
  };
  if (!findChromium() && isRoot && output("apt-get", ["--version"])) {
    say("installing Chromium");
    run("apt-get", ["update", "-qq"]);
    run("apt-get", ["install", "-y", "-qq", "chromium"], {
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    });
  }
  // Without a browser of the system's, the tests use Playwright's.
  if (findChromium()) process.env.CHROMIUM = findChromium();
  else npx(["playwright-core", "install", "chromium"]);

  const python = join(cache, "python", process.platform === "win32" ? "Scripts" : "bin", "python");
  if (
    output(python, ["-c", "import anthropic"]) === undefined &&
    output("python3", ["-m", "venv", join(cache, "python")]) !== undefined
  ) {
    say("installing Anthropic's Python SDK, to run the exported Python");
    run(python, ["-m", "pip", "install", "-q", "anthropic"]);
  }
  if (existsSync(python)) process.env.PYTHON = python;
}
