// The embed as a page, for an iframe. Its attributes come from the address: `frame.html#example=two-edits&view=run`.

import "./index.js";
import { watchTheme, type Theme } from "./theme.js";

const element = document.createElement("toolbatch-playground");
let pageTheme: Theme | undefined;

function follow(): void {
  const settings = new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`);
  if (pageTheme) settings.append("theme", pageTheme);
  for (const name of ["example", "view", "state", "theme"]) {
    const value = settings.get(name);
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  document.documentElement.style.colorScheme = settings.get("theme") ?? "";
}

// A page on another origin shows only its `color-scheme`, which this one inherits as its preference.
if (frameElement) {
  const left = new AbortController();
  addEventListener("pagehide", ({ persisted }) => {
    if (!persisted) left.abort();
  });
  const followPage = (theme: Theme): void => {
    if (theme === pageTheme) return;
    pageTheme = theme;
    follow();
  };
  watchTheme(frameElement, frameElement as HTMLElement, followPage, left.signal);
}

follow();
addEventListener("hashchange", follow);
document.body.style.margin = element.style.margin = "0";
document.body.append(element);
// A browser that has `frame-sizing` then fits the frame to its content.
if (parent !== window) {
  const resizable = window as { requestResize?: () => void };
  new ResizeObserver(() => resizable.requestResize?.()).observe(element);
}
