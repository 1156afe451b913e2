// An element's playground. This file and all that it needs load when the first one scrolls into view.

import { FIRST_EXAMPLE, Host, load, Origin } from "../playground/host.js";

export { load };

export class Embedded extends Host {
  private snapshot: string | undefined;

  constructor(
    private readonly element: HTMLElement,
    root: HTMLElement,
  ) {
    super(root);
  }

  /** Shows the work as it stood when it was hidden, or else what the element asks for. */
  show(isViewNew: boolean): void {
    const { element } = this;
    const [state, supplied] = [element.getAttribute("state"), element.querySelector(":scope > script")?.textContent];
    const view = element.getAttribute("view") ?? undefined;
    if (this.snapshot !== undefined) this.mount(true, Origin.Saved, this.snapshot, isViewNew ? view : undefined);
    else if (state !== null) this.mount(true, Origin.Link, state, view);
    else if (typeof supplied === "string") this.mount(true, Origin.Supplied, supplied, view);
    else this.mount(true, Origin.Example, element.getAttribute("example") ?? FIRST_EXAMPLE, view);
  }

  hide(): void {
    this.snapshot = this.unmount() ?? this.snapshot;
  }

  reset(): void {
    this.unmount();
    this.snapshot = undefined;
  }

  override report(json: string): void {
    // Later, so that a listener may change or remove the element.
    queueMicrotask(() =>
      this.element.dispatchEvent(
        new CustomEvent("toolbatch-report", { detail: JSON.parse(json), bubbles: true, composed: true }),
      ),
    );
  }

  override share(link: string): void {
    // Not a literal `new URL(…, import.meta.url)`, which a bundler would take for a file to copy.
    const own = import.meta.url.replace(/[^/]*$/, "index.html");
    const url = new URL(`#${link}`, new URL(this.element.getAttribute("playground") ?? own, document.baseURI));
    if (url.protocol.startsWith("http")) open(url, "_blank", "noopener");
  }
}
