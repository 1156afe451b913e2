import type { ResultBlock } from "../types/messages.js";
import type { Toolbox } from "../types/tools.js";
import { invalid } from "../error.js";
import { Step } from "./ai-sdk-step.js";
import { namedDefinitions, outputOf, runGathered, type AdapterOptions, type Output } from "./gather.js";

interface CallOptions {
  toolCallId: string;
  messages: object;
  abortSignal?: AbortSignal;
}

interface Extras {
  type?: string;
  strict?: boolean;
  cache_control?: { type: string; ttl?: string };
}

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
  strict?: boolean;
  providerOptions?: { anthropic: { cacheControl: { type: string; ttl?: string } } };
  onInputStart: (options: CallOptions) => void;
  onInputAvailable: (options: CallOptions) => void;
  execute: (input: unknown, options: CallOptions) => Promise<Output>;
  toModelOutput: (result: { output: Output }) => { type: "text"; value: string } | { type: "content"; value: Part[] };
}

/** The toolbox as `tools` for the Vercel AI SDK's `generateText` and `streamText`. */
export function aiSdkTools(tools: Toolbox, options: AdapterOptions = {}): Record<string, AiSdkTool> {
  // Each step has its own list of messages.
  const steps = new WeakMap<object, Step>();
  const stepOf = ({ messages }: CallOptions): Step =>
    steps.get(messages) ?? (steps.set(messages, new Step()).get(messages) as Step);
  const entries = namedDefinitions(tools).map((definition): [string, AiSdkTool] => {
    const {
      name,
      description = "",
      input_schema,
      type = "custom",
      strict,
      cache_control: cacheControl,
    } = definition as typeof definition & Extras;
    if (type !== "custom")
      throw invalid(`The AI SDK takes the tool ${JSON.stringify(name)} only from its Anthropic provider.`);
    // A copy, because the AI SDK edits the schema that it is given.
    const schema = (): Record<string, unknown> => structuredClone(input_schema);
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
        ...(strict !== undefined && { strict }),
        ...(cacheControl && { providerOptions: { anthropic: { cacheControl } } }),
        onInputStart: (call) => void stepOf(call).announce(call.toolCallId, name, false),
        onInputAvailable: (call) => void stepOf(call).announce(call.toolCallId, name, true),
        execute: async (input, call) =>
          outputOf(
            await stepOf(call).execute(call.toolCallId, name, input, (calls) =>
              runGathered(tools, calls, { ...options, signal: call.abortSignal }),
            ),
          ),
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
