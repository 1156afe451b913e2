import type { Analyser } from "../platform.js";
import { shellOver } from "../shell/access.js";
import type { AccessFunction } from "../types/tools.js";

/** Compiles the bash parser when the first command comes. */
export function analyserOver(load: () => WebAssembly.Module): Analyser {
  let access: AccessFunction | undefined;
  return {
    effects(command, cwd) {
      access ??= shellOver(load())("command");
      try {
        return JSON.stringify(access({ command }, { cwd, session: cwd === undefined }));
      } catch {
        // As in a batch, a command that breaks the parser is one that is not understood.
        return undefined;
      }
    },
  };
}
