// Writes a starting corpus for each target. Build the package first.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { inflateRawSync } from "node:zlib";
import { rules } from "toolbatch";
import { eventsOf, sseOf } from "../tests/support/events.mjs";

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");
const cases = readdirSync(new URL("../tests/fixtures/cases", import.meta.url)).map((name) =>
  JSON.parse(read(`tests/fixtures/cases/${name}`)),
);
const requests = [...cases.map(({ request }) => request), ...rules().map(({ example }) => JSON.parse(example))];
const lines = (values) => values.map((value) => JSON.stringify(value)).join("\n");
const dialects = [
  (request) => `// note\n${JSON.stringify(request, null, 1).replace(/\n\s*\]/g, ",]")}`,
  (request) => lines(request.messages ?? request),
  (request) =>
    JSON.stringify(request).replaceAll('"', "'").replaceAll("true", "True").replace("{'type':", "Block(type="),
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

const corpora = {
  history: requests.flatMap((request, index) => [JSON.stringify(request), dialects[index % dialects.length](request)]),
  stream: replies.map((content) => sseOf(eventsOf({ content, stop_reason: "tool_use" }))),
  error_line: [...cases.map((entry) => entry.api_error ?? ""), ...rules().flatMap(({ apiErrors }) => apiErrors)],
  share_link: [link, inflateRawSync(Buffer.from(link.slice(3), "base64url"))],
  paused: [read("tests/fixtures/paused-v1.json")],
};
for (const [target, inputs] of Object.entries(corpora)) {
  const folder = new URL(`corpus/${target}/`, import.meta.url);
  mkdirSync(folder, { recursive: true });
  inputs.forEach((input, index) => writeFileSync(new URL(`seed-${index}`, folder), input));
}
