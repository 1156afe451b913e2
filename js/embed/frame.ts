// The embed as a page, for an iframe. Its attributes come from the address: `frame.html#example=two-edits&view=run`.

import "./index.js";

const element = document.createElement("toolbatch-playground");

function follow(): void {
  const settings = new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`);
  for (const name of ["example", "view", "state", "theme"]) {
    const value = settings.get(name);
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  document.documentElement.style.colorScheme = settings.get("theme") ?? "";
}

follow();
addEventListener("hashchange", follow);
document.body.append(element);
