import type { ResultBlock } from "../batch/message-types.js";
import type { Toolbox } from "../batch/toolbox.js";
import { gatherer, namedDefinitions, type AdapterOptions, type NamedDefinition } from "./gather.js";

export type RunnableTool = NamedDefinition & {
  parse: (input: unknown) => unknown;
  run: (
    input: unknown,
    context?: { toolUse: { id: string }; signal?: AbortSignal | null | undefined },
  ) => Promise<string | ResultBlock[]>;
};

/** The toolbox as `tools` for the official SDK's `client.beta.messages.toolRunner`. */
export function toolRunnerTools(tools: Toolbox, options: AdapterOptions = {}): RunnableTool[] {
  const run = gatherer(tools, options);
  return namedDefinitions(tools).map((definition) => ({
    ...definition,
    // The toolbox validates, so that an invalid write still stops what depends on it.
    parse: (input) => input,
    run: (input, context) =>
      run(
        context?.signal,
        { type: "tool_use", id: context?.toolUse.id ?? "", name: definition.name, input },
        context?.signal,
      ),
  }));
}
