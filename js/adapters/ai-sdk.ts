import type { ResultBlock } from "../batch/message-types.js";
import type { Toolbox } from "../batch/toolbox.js";
import { gatherer, namedDefinitions, type AdapterOptions } from "./gather.js";

type Output = string | ResultBlock[];
type Part =
  | { type: "text"; text: string }
  | { type: "file"; mediaType: string; data: { type: "data"; data: string } | { type: "url"; url: URL } };

export interface AiSdkTool {
  description: string;
  inputSchema: {
    "~standard": {
      version: 1;
      vendor: string;
      validate: (value: unknown) => { value: unknown };
      jsonSchema: Record<"input" | "output", () => Record<string, unknown>>;
    };
  };
  execute: (
    input: unknown,
    options: { toolCallId: string; messages: unknown; abortSignal?: AbortSignal },
  ) => Promise<Output>;
  toModelOutput: (result: { output: Output }) => { type: "text"; value: string } | { type: "content"; value: Part[] };
}

/** The toolbox as `tools` for the Vercel AI SDK's `generateText` and `streamText`. */
export function aiSdkTools(tools: Toolbox, options: AdapterOptions = {}): Record<string, AiSdkTool> {
  const run = gatherer(tools, options);
  const entries = namedDefinitions(tools).map(({ name, description = "", input_schema }): [string, AiSdkTool] => {
    // A copy, because the AI SDK edits the schema that it is given.
    const schema = (): Record<string, unknown> => structuredClone(input_schema ?? { type: "object" });
    return [
      name,
      {
        description,
        // The toolbox validates, so that an invalid write still stops what depends on it.
        inputSchema: {
          "~standard": {
            version: 1,
            vendor: "toolbatch",
            validate: (value) => ({ value }),
            jsonSchema: { input: schema, output: schema },
          },
        },
        execute: (input, { toolCallId, messages, abortSignal }) =>
          run(messages, { type: "tool_use", id: toolCallId, name, input }, abortSignal),
        toModelOutput: ({ output }) =>
          typeof output === "string" ? { type: "text", value: output } : { type: "content", value: output.map(toPart) },
      },
    ];
  });
  return Object.fromEntries(entries);
}

function toPart(block: ResultBlock): Part {
  if (block.type === "text") return { type: "text", text: block.text };
  if (block.type === "image" || block.type === "document") {
    const { source } = block;
    if (source.type === "base64")
      return { type: "file", mediaType: source.media_type, data: { type: "data", data: source.data } };
    if (source.type === "url")
      return {
        type: "file",
        mediaType: block.type === "image" ? "image/*" : "application/pdf",
        data: { type: "url", url: new URL(source.url) },
      };
  }
  return { type: "text", text: JSON.stringify(block) };
}
