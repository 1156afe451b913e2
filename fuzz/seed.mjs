// Writes a starting corpus for each target. Build the package first.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { inspect } from "node:util";
import { inflateRawSync } from "node:zlib";
import { rules } from "toolbatch";
import { eventsOf, sseOf } from "../tests/support/events.mjs";

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");
const cases = readdirSync(new URL("../tests/fixtures/cases", import.meta.url)).map((name) =>
  JSON.parse(read(`tests/fixtures/cases/${name}`)),
);
const reports = readdirSync(new URL("../tests/fixtures/reports", import.meta.url)).map((name) =>
  JSON.parse(read(`tests/fixtures/reports/${name}`)),
);
const asText = (input) => (typeof input === "string" ? input : JSON.stringify(input));
const frozen = ["frameworks", "pastes", "transcripts"].flatMap((name) => JSON.parse(read(`tests/corpus/${name}.json`)));
const others = [...reports.map(({ text, request }) => text ?? request), ...frozen.map(({ input }) => input ?? "")].map(
  asText,
);
const requests = [...cases.map(({ request }) => request), ...rules().map(({ example }) => JSON.parse(example))];
const lines = (values) => values.map((value) => JSON.stringify(value)).join("\n");
const forms = [
  (request) => `// note\n${JSON.stringify(request, null, 1).replace(/\n\s*\]/g, ",]")}`,
  (request) => lines(request.messages ?? request),
  (request) =>
    JSON.stringify(request).replaceAll('"', "'").replaceAll("true", "True").replace("{'type':", "Block(type="),
  (request) => `[INFO] messages: ${inspect(request, { depth: null })}`,
  (request) => `Error: {"error":{}}\n\`\`\`json\n${JSON.stringify({ body: JSON.stringify(request) })}\n\`\`\``,
  (request) => lines([request, { params: request }]),
  (request) => JSON.stringify({ log: { entries: [{ request }, { request }] } }).slice(0, -9),
  (request) => `curl host -d '${JSON.stringify(request)}'`,
  (request) =>
    lines(
      (request.messages ?? request).map((message, index) => ({
        uuid: `${index}`,
        parentUuid: `${index - 1}`,
        type: message.role,
        message: { id: `${index}`, ...message },
      })),
    ),
];
const link = read("tests/fixtures/link-v1.txt").trim();
const replies = cases.map(({ request }) => request.messages[1]?.content).filter(Array.isArray);

const histories = [
  ...others,
  ...requests.flatMap((request, index) => [JSON.stringify(request), forms[index % forms.length](request)]),
];

// Each case of these tests starts with its command.
const commands = [...read("crates/shell/tests/effects.rs").matchAll(/^\s*\(?"((?:[^"\\\n]|\\.)+)"/gm)].map(
  ([, command]) => command.replace(/\\(.)/g, (_, letter) => ({ n: "\n", t: "\t" })[letter] ?? letter),
);

const corpora = {
  history: histories,
  command: histories,
  stream: replies.map((content) => sseOf(eventsOf({ content, stop_reason: "tool_use" }))),
  error_line: [
    ...[...cases, ...reports].map((entry) => `${entry.api_error ?? ""}\n${entry.text ?? ""}`),
    ...JSON.parse(read("tests/fixtures/errors.json")).map(({ error }) => error),
    ...rules().flatMap(({ apiErrors }) => apiErrors),
  ],
  share_link: [link, inflateRawSync(Buffer.from(link.slice(3), "base64url"))],
  shell: commands,
  paused: [read("tests/fixtures/paused-v1.json")],
};
for (const [target, inputs] of Object.entries(corpora)) {
  const folder = new URL(`corpus/${target}/`, import.meta.url);
  mkdirSync(folder, { recursive: true });
  inputs.forEach((input, index) => writeFileSync(new URL(`seed-${index}`, folder), input));
}
