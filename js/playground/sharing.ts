// The address and the embed code that carry a link's work.

/** Without `frame-sizing`, the least height is the height, and it grows as the window narrows. */
const FRAME_STYLE =
  "width: 100%; border: 0; frame-sizing: content-height; min-height: clamp(760px, 1450px - 100vw, 1100px)";

/** The page's own query and user name are left out, since a host may keep a credential there. */
function besidePage(path: string): string {
  return new URL(path, location.origin + location.pathname).href;
}

function attribute(url: string): string {
  return url.replaceAll("&", "&amp;").replaceAll('"', "&quot;");
}

export function shareAddress(link: string): string {
  return besidePage(`#${link}`);
}

export function elementCode(link: string): string {
  const script = `<script type="module" src="${attribute(besidePage("embed.js"))}"></script>`;
  return `${script}\n<toolbatch-playground state="${link}"></toolbatch-playground>`;
}

export function frameCode(link: string): string {
  const source = attribute(besidePage(`frame.html#state=${link}`));
  return `<iframe src="${source}" title="toolbatch" allow="clipboard-write" style="${FRAME_STYLE}"></iframe>`;
}
