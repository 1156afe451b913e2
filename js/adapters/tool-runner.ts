import type { ReplyBlock, ToolResult } from "../types/messages.js";
import type { RunOptions } from "../types/run.js";
import type { Toolbox } from "../types/tools.js";
import {
  namedDefinitions,
  outputOf,
  runGathered,
  type AdapterOptions,
  type NamedDefinition,
  type Output,
} from "./gather.js";

export type RunnableTool = NamedDefinition & {
  parse: (input: unknown) => unknown;
  run: (
    input: unknown,
    context?: { toolUse: { id: string }; signal?: AbortSignal | null | undefined },
  ) => Promise<Output>;
};

interface Group {
  calls: ReplyBlock[];
  results: Promise<ToolResult[]>;
}

/** The toolbox as `tools` for the official SDK's `client.beta.messages.toolRunner`. */
export function toolRunnerTools(tools: Toolbox, options: AdapterOptions = {}): RunnableTool[] {
  let gathering: Group | undefined;
  // The runner hands over all calls of a reply without yielding, so one microtask later the batch is complete.
  const open = (signal: RunOptions["signal"]): Group => {
    const calls: ReplyBlock[] = [];
    const results = Promise.resolve().then(() => {
      gathering = undefined;
      return runGathered(tools, calls, { ...options, signal });
    });
    return { calls, results };
  };
  return namedDefinitions(tools).map((definition) => ({
    ...definition,
    // The toolbox validates, so that an invalid write still stops what depends on it.
    parse: (input) => input,
    run: async (input, context) => {
      const { calls, results } = (gathering ??= open(context?.signal));
      const index = calls.push({ type: "tool_use", id: context?.toolUse.id ?? "", name: definition.name, input }) - 1;
      return outputOf((await results)[index]);
    },
  }));
}
