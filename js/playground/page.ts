// The full playground.

import { FIRST_EXAMPLE, Host, load, Origin } from "./host.js";
import * as storage from "./storage.js";

const OWN_LINK = "toolbatch.own";
const here = (path: string): string => new URL(path, location.href).href;
const attribute = (url: string): string => url.replaceAll("&", "&amp;").replaceAll('"', "&quot;");

class Page extends Host {
  private session = "";
  private pasted: string | undefined;
  private isUntouched = true;
  private isUnsaved = false;
  private writes = 0;

  async start(): Promise<void> {
    const [saved, theme] = await Promise.all([
      storage.savedWork().catch(() => undefined),
      storage.savedTheme().catch(() => null),
      load(),
    ]);
    if (theme) this.root.dataset["theme"] = theme;
    try {
      this.mount(false, saved ? Origin.Saved : Origin.Example, saved ?? FIRST_EXAMPLE);
    } catch (reason) {
      this.mount(false, Origin.Example, FIRST_EXAMPLE);
      this.playground?.notify(String(reason));
    }
    // What this tab saved holds more than the link that it made.
    this.followLink(saved && history.state === OWN_LINK ? "" : undefined);
    addEventListener("hashchange", () => this.followLink());
    // A large text takes a moment to store.
    addEventListener("beforeunload", (event) => this.writes > 0 && event.preventDefault());
    addEventListener("pagehide", () => this.flush());
  }

  private followLink(link: string = location.hash.slice(1)): void {
    this.isUntouched = true;
    if (link)
      this.playground?.open(link.startsWith("example=") ? Origin.Example : Origin.Link, link.replace(/^example=/, ""));
    // The views report what has been opened before the next task.
    setTimeout(() => (this.isUntouched = false));
  }

  override changedSession(text: string): void {
    this.session = text;
    this.saveSoon();
  }

  override changedPasted(text: string | undefined): void {
    this.pasted = text;
    this.saveSoon();
  }

  /** Only looking at a link does not replace what was saved. */
  private saveSoon(): void {
    this.isUnsaved ||= !this.isUntouched;
    queueMicrotask(() => this.save());
  }

  private save(): void {
    if (!this.isUnsaved) return;
    this.isUnsaved = false;
    // From here on, a link in the address would bring back an older state on reload.
    if (location.hash) history.replaceState(null, "", location.pathname + location.search);
    this.writes++;
    storage
      .saveWork(this.session, this.pasted)
      .catch(() => this.playground?.notify("This browser does not let the playground save your work."))
      .finally(() => this.writes--);
  }

  override share(link: string): void {
    this.isUnsaved = true;
    this.save();
    history.replaceState(OWN_LINK, "", `#${link}`);
    void this.copy(location.href, "Link copied. It holds what you see here, but never your API key.");
  }

  override copyEmbed(link: string, asFrame: boolean): void {
    const code = asFrame
      ? `<iframe src="${attribute(here(`frame.html#state=${link}`))}" title="toolbatch" width="100%" height="820"></iframe>`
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
