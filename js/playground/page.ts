// The full playground.

import { Host, load, Origin } from "./host.js";
import * as storage from "./storage.js";

const here = (path: string): string => new URL(path, location.href).href;
const attribute = (url: string): string => url.replaceAll("&", "&amp;").replaceAll('"', "&quot;");

class Page extends Host {
  async start(): Promise<void> {
    const [saved, theme] = await Promise.all([
      storage.savedWork().catch(() => undefined),
      storage.savedTheme().catch(() => null),
      load(),
    ]);
    if (theme) this.root.dataset["theme"] = theme;
    try {
      this.mount(false, saved ? Origin.Saved : Origin.Example, saved ?? "two-cities");
    } catch (reason) {
      this.mount(false, Origin.Example, "two-cities");
      this.playground?.notify(String(reason));
    }
    // The views note where they start before a link changes them, so that Undo brings the saved work back.
    setTimeout(() => this.followLink());
    addEventListener("hashchange", () => this.followLink());
    addEventListener("pagehide", () => this.flush());
  }

  private followLink(): void {
    const link = location.hash.slice(1);
    if (link)
      this.playground?.open(link.startsWith("example=") ? Origin.Example : Origin.Link, link.replace(/^example=/, ""));
  }

  override saveSession(text: string): void {
    this.saved(storage.saveSession(text));
  }

  override savePasted(text: string | undefined): void {
    this.saved(storage.savePasted(text));
  }

  /** Once work is saved, a link in the address would bring back an older state on reload. */
  private saved(saving: Promise<void>): void {
    saving.then(
      () => location.hash && history.replaceState(null, "", location.pathname + location.search),
      () => this.playground?.notify("This browser does not let the playground save your work."),
    );
  }

  override share(link: string): void {
    history.replaceState(null, "", `#${link}`);
    void this.copy(location.href, "Link copied. It holds everything on this page except your API key.");
  }

  override copyEmbed(link: string, asFrame: boolean): void {
    const code = asFrame
      ? `<iframe src="${attribute(here(`frame.html#state=${link}`))}" title="toolbatch" width="100%" height="720"></iframe>`
      : `<script type="module" src="${attribute(here("embed.js"))}"></script>\n<toolbatch-playground state="${link}"></toolbatch-playground>`;
    void this.copy(code, "Embed code copied.");
  }

  override toggleTheme(): void {
    const { dataset } = this.root;
    const isDark = dataset["theme"] ? dataset["theme"] === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    storage.saveTheme((dataset["theme"] = isDark ? "light" : "dark")).catch(() => {});
  }

  override docsUrl(): string | undefined {
    return this.root.dataset["manual"];
  }
}

const root = document.querySelector("#playground") as HTMLElement;
new Page(root)
  .start()
  .catch((error: unknown) => (root.textContent = `The playground could not start: ${String(error)}`));
