import { buildSiteAlone } from "./build.mjs";
import { at } from "./processes.mjs";

await buildSiteAlone();
// Its dependency is there only after the build has installed it.
const { serve } = await import("./serve.mjs");
const { url } = await serve(at("site"), Number(process.env.PORT ?? 8080));
console.log(`\nPlayground: ${url}/playground/\nManual:     ${url}/\n\nPress Ctrl-C to stop.`);
