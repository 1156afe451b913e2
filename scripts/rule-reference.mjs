// Writes docs/rules.md from the rules themselves.

import { repair, rules } from "toolbatch";

const WIDTH = 76;

function oneLine(value) {
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(oneLine).join(", ")}]`;
  const fields = Object.entries(value).map(([key, field]) => `${JSON.stringify(key)}: ${oneLine(field)}`);
  return `{${fields.join(", ")}}`;
}

/** JSON in which whatever fits the page's width takes one line. */
function lines(value, indent = "", label = "", comma = "") {
  const line = `${indent}${label}${oneLine(value)}${comma}`;
  // The comma is always counted, so that a new last member leaves the others as they were.
  if (line.length - comma.length < WIDTH || value === null || typeof value !== "object") return [line];
  const isList = Array.isArray(value);
  const members = Object.entries(value).flatMap(([key, member], index, all) =>
    lines(member, `${indent}  `, isList ? "" : `${JSON.stringify(key)}: `, index < all.length - 1 ? "," : ""),
  );
  return [`${indent}${label}${isList ? "[" : "{"}`, ...members, `${indent}${isList ? "]" : "}"}${comma}`];
}

/** Both lists as one, with `-` and `+` before the lines that only one has. A comma alone is no change. */
function difference(before, after) {
  const isSame = (old, now) => before[old].replace(/,$/, "") === after[now].replace(/,$/, "");
  // The length of the longest common subsequence, from each pair of lines on.
  const common = Array.from({ length: before.length + 1 }, () => Array(after.length + 1).fill(0));
  for (let old = before.length - 1; old >= 0; old--) {
    for (let now = after.length - 1; now >= 0; now--) {
      common[old][now] = isSame(old, now)
        ? common[old + 1][now + 1] + 1
        : Math.max(common[old + 1][now], common[old][now + 1]);
    }
  }
  const marked = [];
  let [old, now] = [0, 0];
  while (old < before.length || now < after.length) {
    const hasBoth = old < before.length && now < after.length;
    if (hasBoth && isSame(old, now)) {
      marked.push(` ${after[now++]}`);
      old++;
    } else if (hasBoth ? common[old + 1][now] >= common[old][now + 1] : old < before.length) {
      marked.push(`-${before[old++]}`);
    } else {
      marked.push(`+${after[now++]}`);
    }
  }
  return marked;
}

const listing = (language, code) => `\`\`\`${language}\n${code.join("\n")}\n\`\`\``;

/** With each `owner/repository#1` as a link. */
const linked = (source) => source.replace(/([\w.-]+\/[\w.-]+)#(\d+)/g, "[$&](https://github.com/$1/issues/$2)");

function repairOf(name, broken) {
  const { output, changes } = repair(broken, { endpoint: name === "split-turn" ? "strict" : undefined });
  if (changes.length === 0) return ["Repair leaves this to you."];
  const messages = new Set(changes.map(({ message }) => message));
  return [[...messages].join(" "), listing("diff", difference(lines(broken), lines(output)))];
}

function paragraphsOf({ name, severity, cause, help, dialects, source, example }) {
  const broken = JSON.parse(example);
  const dialectNames = dialects.map((dialect) => `\`${dialect}\``).join(", ");
  return [
    `## ${name}`,
    `**${severity[0].toUpperCase()}${severity.slice(1)}.** ${cause} ${help}`,
    `- Dialects: ${dialectNames}\n- Source: ${linked(source)}`,
    "<details><summary>Example</summary>",
    listing("json", lines(broken)),
    ...repairOf(name, broken),
    "</details>",
  ];
}

export function ruleReference() {
  const byName = rules().toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const paragraphs = [
    "<!-- Generated from the rules in crates/core by `UPDATE=1 npm test`. -->",
    "# Rules",
    "Each rule has its usual severity here. A diagnostic has its own, which depends on the model and the evidence.",
    ...byName.flatMap(paragraphsOf),
  ];
  return `${paragraphs.join("\n\n")}\n`;
}
