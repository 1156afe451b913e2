import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { npx, output, run, say } from "./processes.mjs";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome.exe"];
const ON_MACOS = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

function findChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  return [process.env.CHROMIUM, ...onPath, ON_MACOS].find((file) => file && existsSync(file));
}

/** Sets CHROMIUM to the system's browser. Without one, the tests use Playwright's. */
export function installChromium() {
  const isRoot = process.getuid?.() === 0;
  if (!findChromium() && isRoot && output("apt-get", ["--version"])) {
    say("installing Chromium");
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
    run("apt-get", ["update", "-qq"]);
    run("apt-get", ["install", "-y", "-qq", "chromium"], { env });
  }
  const found = findChromium();
  if (found) process.env.CHROMIUM = found;
  else npx(["playwright-core", "install", "chromium"]);
}
