// Makes the page's `<details>` menus close as menus do.

export function closeMenus(root: HTMLElement, except: EventTarget[] = []): void {
  for (const menu of root.querySelectorAll<HTMLDetailsElement>(".menu[open]")) {
    if (except.includes(menu)) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary")?.focus();
    menu.open = false;
  }
}

export function watchMenus(root: HTMLElement, opened: () => void): void {
  root.addEventListener("pointerdown", (event) => closeMenus(root, event.composedPath()));
  root.addEventListener("focusin", (event) => closeMenus(root, event.composedPath()));
  root.addEventListener("keydown", (event) => {
    if (event.key === "Escape") closeMenus(root);
  });
  root.addEventListener("click", (event) => {
    if ((event.target as Element).matches(".menu summary")) opened();
  });
}
