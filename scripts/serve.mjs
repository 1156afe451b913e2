import { createServer } from "node:http";
import sirv from "sirv";

/**
 * Serves a folder of public files on loopback. Pages on any origin may load them, as embeds need.
 * With port 0, or a port that is taken, the system picks one.
 */
export async function serve(folder, port = 0, headers = {}) {
  const all = Object.entries({ "access-control-allow-origin": "*", ...headers });
  const setHeaders = (response) => all.forEach(([name, value]) => response.setHeader(name, value));
  const server = createServer(sirv(folder, { dev: true, setHeaders }));
  await new Promise((resolve, reject) => {
    server.once("error", (error) => (error.code === "EADDRINUSE" ? server.listen(0, "127.0.0.1") : reject(error)));
    server.once("listening", resolve).listen(port, "127.0.0.1");
  });
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
