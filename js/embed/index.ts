// Defines `<toolbatch-playground>`. Without a DOM, as in server rendering, it does nothing.

import type { Report } from "../core-types.js";
import type { Embedded } from "./embedded.js";

declare global {
  interface GlobalEventHandlersEventMap {
    "toolbatch-report": CustomEvent<Report>;
  }
}

const TAG = "toolbatch-playground";
// Important declarations in a shadow root beat the page's, even its important ones.
const HOST_STYLE =
  ":host{all:initial!important;display:block!important;margin:16px 0!important;min-width:0!important}:host([hidden]){display:none!important}.toolbatch:not(:has(*)){min-height:640px}";

/** Pages name their theme in a class or an attribute, or only show it in their colours. */
function themeAround(element: Element): string {
  for (let node: Element | null = element; node; node = node.parentElement) {
    const names = ["theme", "data-theme", "data-color-mode", "data-bs-theme"].map((name) => node.getAttribute(name));
    const named = [...names, ...node.classList].find((name) => name === "dark" || name === "light");
    if (named) return named;
  }
  // A canvas reads any colour syntax.
  const pixel = new OffscreenCanvas(1, 1).getContext("2d") as OffscreenCanvasRenderingContext2D;
  pixel.fillStyle = getComputedStyle(element.parentElement ?? document.documentElement).color;
  pixel.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0] = pixel.getImageData(0, 0, 1, 1).data;
  return red + green + blue > 400 ? "dark" : "light";
}

function define(): void {
  class PlaygroundElement extends HTMLElement {
    static observedAttributes = ["example", "view", "state", "theme"];
    #root = Object.assign(document.createElement("div"), { className: "toolbatch embedded", textContent: "Loading…" });
    #embedded: Embedded | undefined;
    #styled: Promise<unknown> | undefined;
    #isWanted = false;
    #dark = matchMedia("(prefers-color-scheme: dark)");
    #sight = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && this.#show(), {
      rootMargin: "200px",
    });
    #themes = new MutationObserver(() => this.#follow());
    #children = new MutationObserver(() => this.#restart());
    #follow = (): void => void (this.#root.dataset["theme"] = themeAround(this));

    #afterTransition = ({ target }: Event): unknown => (target as Node).contains(this) && this.#follow();
    #isViewNew = false;

    constructor() {
      super();
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(HOST_STYLE);
      Object.assign(this.attachShadow({ mode: "open" }), { adoptedStyleSheets: [sheet] }).append(this.#root);
      // The page sees only this element, and would take typing in a field for its own shortcuts.
      this.#root.addEventListener(
        "keydown",
        (event) =>
          (event.target as Element).matches("input,textarea,select,[contenteditable]") && event.stopPropagation(),
      );
      this.#children.observe(this, { childList: true, characterData: true, subtree: true });
    }

    connectedCallback(): void {
      for (let node = this.parentElement; node; node = node.parentElement)
        this.#themes.observe(node, { attributes: true });
      this.#dark.addEventListener("change", this.#follow);
      document.addEventListener("transitionend", this.#afterTransition);
      this.#sight.observe(this);
    }

    disconnectedCallback(): void {
      this.#isWanted = false;
      this.#sight.disconnect();
      this.#themes.disconnect();
      this.#dark.removeEventListener("change", this.#follow);
      document.removeEventListener("transitionend", this.#afterTransition);
      this.#embedded?.hide();
    }

    attributeChangedCallback(name: string, before: string | null, after: string | null): void {
      if (name === "theme") this.#follow();
      else if (before !== after) this.#restart(name === "view");
    }

    /** A new view shows the same work; anything else starts over. */
    #restart(isViewNew: boolean = false): void {
      this.#isViewNew = isViewNew;
      if (isViewNew) this.#embedded?.hide();
      else this.#embedded?.reset();
      if (this.#isWanted) void this.#show();
    }

    async #show(): Promise<void> {
      this.#sight.disconnect();
      this.#isWanted = true;
      this.#follow();
      this.#styled ??= new Promise((onload) => {
        const href = new URL("./playground.css", import.meta.url).href;
        this.#root.before(
          Object.assign(document.createElement("link"), { rel: "stylesheet", href, onload, onerror: onload }),
        );
      });
      try {
        const { Embedded, load } = await import("./embedded.js");
        await Promise.all([load(), this.#styled]);
        const embedded = (this.#embedded ??= new Embedded(this, this.#root));
        if (!this.#isWanted) return;
        embedded.hide();
        embedded.show(this.#isViewNew);
        this.#isViewNew = false;
      } catch (reason) {
        const textContent = `toolbatch: ${reason instanceof Error ? reason.message : String(reason)}`;
        this.#root.replaceChildren(
          Object.assign(document.createElement("p"), { className: "verdict error", role: "alert", textContent }),
        );
      }
    }
  }
  customElements.define(TAG, PlaygroundElement);
}

if (typeof customElements !== "undefined" && !customElements.get(TAG)) define();
