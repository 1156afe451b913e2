// Reports as a compiler prints them.

import type { Change, Diagnostic, Report, Span } from "../index.js";

const EXCERPT_LENGTH = 100;
const MOST_RELATED = 3;
/** Control characters, and those that reorder or break a line. */
const UNSAFE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** For bytes that core has accepted: UTF-16 after its byte order mark, or else UTF-8. */
export function decoderFor(bytes: Uint8Array): TextDecoder {
  return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8");
}

export function printable(text: string): string {
  return text.replace(/\r$/, "").replaceAll("\t", "  ").replace(UNSAFE, escape);
}

export function printableJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(UNSAFE, (character) => (character === "\n" ? character : escape(character)))}\n`;
}

export function renderDiagnostics(name: string, bytes: Uint8Array, diagnostics: Diagnostic[]): string {
  const decoder = decoderFor(bytes);
  const place = (span: Span | undefined): string => (span ? `${name}:${span.line}:${span.column}` : name);
  const excerpt = ({ start, end }: Span): string => {
    const text = decoder
      .decode(bytes.subarray(start, Math.min(end, start + 8 * EXCERPT_LENGTH)))
      .replace(/\s*\n\s*/g, " ");
    const characters = Array.from(printable(text));
    return characters.length > EXCERPT_LENGTH || end - start > 8 * EXCERPT_LENGTH
      ? `${characters.slice(0, EXCERPT_LENGTH).join("")}…`
      : characters.join("");
  };
  const render = ({ severity, rule, message, help, path, span, related }: Diagnostic): string => {
    const lines = [
      `${place(span)}: ${severity}[${rule}]: ${printable(message)}`,
      ...(span ? [`  | ${excerpt(span)}`] : []),
      `  = at ${printable(path)}`,
      ...related.slice(0, MOST_RELATED).map((other) => `  = see ${printable(other.path)} (${place(other.span)})`),
      `  = help: ${help}`,
    ];
    return `${lines.join("\n")}\n\n`;
  };
  return diagnostics.map(render).join("");
}

export function renderSummary(name: string, { diagnostics, format, stats }: Report): string {
  const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
  const tally = ["error", "warning", "hint"].map((severity) =>
    counted(diagnostics.filter((diagnostic) => diagnostic.severity === severity).length, severity),
  );
  const verdict = tally.filter((entry) => !entry.startsWith("0")).join(", ") || "no faults";
  const calls =
    stats.calls === 0
      ? "no calls"
      : `${counted(stats.calls, "call")} in ${counted(stats.toolTurns, "tool turn")}, ${stats.callsPerToolTurn.toFixed(2)} a turn`;
  return `${name}: ${verdict} (${format}; ${calls})\n`;
}

export function renderChange(name: string, { path, rule, message }: Change): string {
  return `${name}: ${printable(path)}: ${message} [${rule}]\n`;
}
