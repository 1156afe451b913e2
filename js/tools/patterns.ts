// The validator compiles patterns in Unicode mode, which refuses many spellings that other engines take.

/** The same pattern in a spelling that Unicode mode takes, or undefined if there is none. */
export function inUnicodeMode(pattern: string): string | undefined {
  if (compiles(pattern)) return pattern;
  const ignoresCase = pattern.startsWith("(?i)");
  const tokens: string[] =
    pattern
      .slice(ignoresCase ? 4 : 0)
      .match(/\\[pPu]\{[^}]*\}|\\u\w{4}|\\x\w\w|\\k<\w+>|\\.|\(\?P?<\w+>|\{\d+(?:,\d*)?\}|./gsu) ?? [];
  let respelled = "";
  for (let index = 0; index < tokens.length; index++) {
    const end = tokens[index] === "[" ? tokens.indexOf("]", index + 1) : -1;
    if (end < 0) respelled += outsideSet(tokens[index] as string, ignoresCase);
    else respelled += respellSet(tokens.slice(index + 1, end), ignoresCase);
    index = Math.max(index, end);
  }
  return compiles(respelled) ? respelled : undefined;
}

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

const isLetter = (token: string): boolean => /^\p{L}$/u.test(token);
const escaped = (mark: string): string => `\\u{${mark.codePointAt(0)?.toString(16)}}`;
const withoutIdleEscape = (token: string): string =>
  /^\\[^A-Za-z0-9]$/su.test(token) ? escaped(token.slice(1)) : token;

function outsideSet(token: string, ignoresCase: boolean): string {
  if (token === "\\A") return "^";
  if (token === "\\Z" || token === "\\z") return "$";
  if (token === "{" || token === "}" || token === "]") return escaped(token);
  if (ignoresCase && isLetter(token)) return `[${token.toLowerCase()}${token.toUpperCase()}]`;
  return withoutIdleEscape(token).replace("(?P<", "(?<");
}

function respellSet(tokens: string[], ignoresCase: boolean): string {
  const isClass = (token = ""): boolean => /^\\[wdsp]/i.test(token);
  const members = tokens.map((token, index) =>
    token === "-" && (isClass(tokens[index - 1]) || isClass(tokens[index + 1]) || index === tokens.length - 1)
      ? escaped(token)
      : withoutIdleEscape(token),
  );
  const letters = ignoresCase
    ? (
        tokens
          .filter((token) => token.length === 1)
          .join("")
          .match(/\p{L}(-\p{L})?/gu) ?? []
      ).join("")
    : "";
  return `[${members.join("")}${letters.toLowerCase()}${letters.toUpperCase()}]`;
}
