// Writes docs/rules.md from the rules themselves.

import { repair, rules } from "toolbatch";

function listing(history) {
  const lines = (messages, indent) =>
    `[\n${messages.map((message) => `${indent}  ${JSON.stringify(message)}`).join(",\n")}\n${indent}]`;
  const { messages, ...rest } = history;
  const text = messages
    ? `${JSON.stringify(rest).slice(0, -1)},\n  "messages": ${messages.length > 0 ? lines(messages, "  ") : "[]"}}`
    : lines(history, "");
  return `\`\`\`json\n${text}\n\`\`\``;
}

function section({ name, severity, cause, help, example }) {
  const broken = JSON.parse(example);
  const { output, changes } = repair(broken, { endpoint: name === "split-turn" ? "strict" : undefined });
  const repaired =
    changes.length > 0
      ? `${[...new Set(changes.map(({ message }) => message))].join(" ")}\n\n${listing(output)}`
      : "Repair leaves this to you.";
  return `## ${name}\n\n**${severity[0].toUpperCase()}${severity.slice(1)}.** ${cause} ${help}\n\n<details><summary>Example</summary>\n\n${listing(broken)}\n\n${repaired}\n\n</details>`;
}

export function ruleReference() {
  const head =
    "<!-- Generated from crates/core/src/rules by `UPDATE=1 npm test`. -->\n\n# Rules\n\nEach rule has its usual severity here. A diagnostic has its own, which depends on the model and the evidence.";
  return `${[
    head,
    ...rules()
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .map(section),
  ].join("\n\n")}\n`;
}
