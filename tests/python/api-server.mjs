// The loopback API for Python's tests. Each line of input is a script to serve, or the address of an earlier
// server; each line of output is the new server's address, or the requests that the earlier one has had.

import { createInterface } from "node:readline";
import { startApi } from "../support/api-server.mjs";

const servers = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  const asked = JSON.parse(line);
  const api = servers.get(asked) ?? (await startApi({ after() {} }, asked));
  servers.set(api.url, api);
  console.log(JSON.stringify(api));
}
process.exit();
