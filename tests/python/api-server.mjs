// The loopback API for Python's tests. Each line of input is a script to serve, or the address of an earlier
// server; each line of output is the new server's address, or the requests that the earlier one has had.
// A script is a list of replies, or `{ first, later }`: the reply to an opening message, and that to any other.

import { createInterface } from "node:readline";
import { startApi } from "../support/api-server.mjs";

const servers = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  const asked = JSON.parse(line);
  const script = asked.first ? ({ messages }) => (messages.length === 1 ? asked.first : asked.later) : asked;
  const api = servers.get(asked) ?? (await startApi({ after() {} }, script));
  servers.set(api.url, api);
  console.log(JSON.stringify(api));
}
process.exit();
