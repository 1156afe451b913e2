// check and repair, against pi-ai's transformMessages.

import assert from "node:assert/strict";
import { check, repair } from "toolbatch";
import { dialects, model } from "./dialects.mjs";
import { race, ratioRow } from "./measure.mjs";
import { history } from "./workloads.mjs";

const { transformMessages } = await import("./node_modules/@earendil-works/pi-ai/dist/api/transform-messages.js");

const TARGETS = { text: [3, 2], bytes: [5, 3], objects: [0.33] };
const PNG = `iVBORw0KGgoA${"AAAB".repeat(12_000)}`;

/** Reverses the results of every batch, and gives one result in twenty a picture. */
function jumbled(request) {
  let count = 0;
  for (const message of request.messages.filter(({ content }) => content.at(-1).type === "tool_result")) {
    message.content.reverse();
    for (const result of message.content.filter(() => ++count % 20 === 0)) {
      const source = { type: "base64", media_type: "image/png", data: PNG };
      result.content = [
        { type: "text", text: result.content },
        { type: "image", source },
      ];
    }
  }
  return request;
}

/** Reading a character makes the engine copy a repaired string's pieces into one. */
const joined = ({ output }) => output.charCodeAt(output.length >> 1);

async function compare(label, request, { dialect = "anthropic", forms = ["text", "bytes"], targets = TARGETS }) {
  const { write, toPeer } = dialects[dialect];
  const bytes = Buffer.from(JSON.stringify(write(request)));
  const text = bytes.toString();
  const objects = JSON.parse(text);
  const peerObjects = toPeer(objects);
  const fromText = (json) => transformMessages(toPeer(JSON.parse(json)), model);
  const contests = {
    text: [text, () => fromText(text)],
    bytes: [bytes, () => fromText(bytes.toString())],
    objects: [objects, () => transformMessages(peerObjects, model)],
  };
  for (const form of forms) {
    const [input, peer] = contests[form];
    const report = check(input);
    assert.equal(peer().length, peerObjects.length + 1);
    assert.equal(report.dialect, dialect);
    assert.ok(report.diagnostics.some(({ rule }) => rule === "missing-result"));
    assert.ok(check(repair(input).output).ok);
    const times = await race({
      peer,
      check: () => check(input),
      ...(dialect === "anthropic" && { repair: () => repair(input) }),
      ...(form === "text" && forms.includes("objects") && { joined: () => joined(repair(input)) }),
    });
    ratioRow(`\`check\`, ${label} ${form}`, times.check, times.peer, targets[form][0]);
    if (times.repair) ratioRow(`\`repair\`, ${label} ${form}`, times.repair, times.peer, targets[form][1]);
    if (times.joined) ratioRow("The same, with the output string then read", times.joined, times.peer);
  }
}

for (const size of [200, 10_000]) {
  const damaged = (script) => history(size, script, (turn) => turn === size / 4);
  const label = (kind) => `${size.toLocaleString("en")} messages, ${kind}`;
  const forms = ["text", "bytes", "objects"];
  await compare(label("ASCII"), damaged("ASCII"), { forms });
  await compare(label("Cyrillic"), damaged("Cyrillic"), { forms, targets: { ...TARGETS, text: [2, 2] } });
  await compare(label("with images and out of order,"), jumbled(damaged("ASCII")), {});
  for (const dialect of Object.keys(dialects).slice(1)) await compare(label(dialect), damaged("ASCII"), { dialect });
}
