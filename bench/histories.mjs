// check and repair, against pi-ai's transformMessages.

import assert from "node:assert/strict";
import { check, repair } from "toolbatch";
import { race, ratioRow } from "./measure.mjs";
import { history } from "./workloads.mjs";

const { transformMessages } = await import("./node_modules/@earendil-works/pi-ai/dist/api/transform-messages.js");
const model = { id: "claude-opus-5", provider: "anthropic", api: "anthropic-messages", input: ["text", "image"] };

/** pi-ai has its own message type. */
function toPeer({ messages }) {
  const converted = [];
  for (const { role, content } of messages) {
    if (typeof content === "string") converted.push({ role, content });
    else if (role === "assistant") {
      const blocks = content.map((block) =>
        block.type === "tool_use"
          ? { type: "toolCall", id: block.id, name: block.name, arguments: block.input }
          : block,
      );
      converted.push({
        role,
        content: blocks,
        provider: model.provider,
        api: model.api,
        model: model.id,
        stopReason: "toolUse",
      });
    } else {
      for (const block of content) {
        converted.push(
          block.type === "text"
            ? { role, content: [block] }
            : { role: "toolResult", toolCallId: block.tool_use_id, content: [{ type: "text", text: block.content }] },
        );
      }
    }
  }
  return converted;
}

/** Reading a character makes the engine copy a repaired string's pieces into one. */
const joined = ({ output }) => output.charCodeAt(output.length >> 1);

for (const size of [200, 10_000]) {
  for (const script of ["ASCII", "Cyrillic"]) {
    const objects = history(size, script, (turn) => turn === size / 4);
    const bytes = Buffer.from(JSON.stringify(objects));
    const text = bytes.toString();
    const peerObjects = toPeer(objects);
    const fromText = (json) => transformMessages(toPeer(JSON.parse(json)), model);
    const forms = [
      ["text", text, () => fromText(text), 3, 2],
      ["bytes", bytes, () => fromText(bytes.toString()), 5, 3],
      ["objects", objects, () => transformMessages(peerObjects, model), ...(script === "ASCII" ? [1, 1] : [0.5, 0.5])],
    ];
    for (const [form, input, peer, checkTarget, repairTarget] of forms) {
      assert.equal(peer().length, peerObjects.length + 1);
      assert.deepEqual(
        check(input).diagnostics.map(({ rule }) => rule),
        ["missing-result"],
      );
      assert.ok(check(repair(input).output).ok);
      const times = await race({
        peer,
        check: () => check(input),
        repair: () => repair(input),
        ...(form === "text" && { joined: () => joined(repair(input)) }),
      });
      const label = `${size.toLocaleString("en")} messages, ${script} ${form}`;
      ratioRow(`\`check\`, ${label}`, times.check, times.peer, checkTarget);
      ratioRow(`\`repair\`, ${label}`, times.repair, times.peer, repairTarget);
      if (times.joined) ratioRow("The same, with the output string then read", times.joined, times.peer);
    }
  }
}
