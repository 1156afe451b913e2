// The `toolbatch-report` event.

import type { ErrorCode, Report } from "../core-types.js";

/** What stands in for a report while there is no history that can be read. */
export interface Unreadable extends Omit<Report, "format" | "dialect"> {
  ok: false;
  format?: undefined;
  dialect?: undefined;
  error: { code: ErrorCode; message: string; line?: number; column?: number };
}

export type EmbedReport = (Report & { error?: undefined }) | Unreadable;

export function unreadable(error: Unreadable["error"]): Unreadable {
  const stats = { calls: 0, toolTurns: 0, parallelTurns: 0, callsPerToolTurn: 0, widest: 0 };
  return { ok: false, diagnostics: [], stats, error };
}

export function fireReport(element: Element, detail: EmbedReport): void {
  // Later, so that a listener may change or remove the element.
  queueMicrotask(() =>
    element.dispatchEvent(new CustomEvent("toolbatch-report", { detail, bubbles: true, composed: true })),
  );
}
