import type { Reply, ReplyStream } from "./message-types.js";
import type { RunOptions, RunResult } from "./run-types.js";

/** The part of https://standardschema.dev that toolbatch uses. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => StandardResult<Output> | Promise<StandardResult<Output>>;
    readonly types?: { readonly output: Output } | undefined;
    readonly jsonSchema?: { readonly input: (options: { target: "draft-2020-12" }) => Record<string, unknown> };
  };
}

export type StandardResult<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | {
      readonly issues: readonly {
        readonly message: string;
        readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
      }[];
    };

// oxlint-disable-next-line no-explicit-any -- a JSON Schema has no static type, and `unknown` would need a cast for each field
type Untyped = any;

export type InputOf<Schema> = Schema extends { "~standard": { types?: { output: infer Output } | undefined } }
  ? Output
  : Untyped;

/** The input fields that name resources, or a function that gives the resources. */
export type Resources<Input> = readonly string[] | ((input: Input) => readonly string[]);

export interface ToolContext {
  /** The call's id. */
  id: string;
  /** Aborted on a timeout or cancellation. */
  signal: AbortSignal;
  /** Runs a batch inside this call, with its claims, its slot and its signal. */
  run: (reply: Reply | ReplyStream, options?: RunOptions) => Promise<RunResult>;
}

export interface Tool<Schema = unknown> {
  description?: string;
  /** JSON Schema, or a Standard Schema such as zod's. Input is validated before the tool runs. */
  input_schema?: Schema;
  /** What Claude is shown, for a Standard Schema that cannot write JSON Schema itself. */
  json_schema?: object;
  /** More fields for the definition, such as `strict`, `cache_control`, or the `type` of a tool that Anthropic defines. */
  definition?: object;
  run: (input: InputOf<Schema>, context: ToolContext) => unknown;
  /** It changes nothing. Without `reads`, it may read anything. */
  readOnly?: boolean | ((input: InputOf<Schema>) => boolean);
  reads?: Resources<InputOf<Schema>>;
  writes?: Resources<InputOf<Schema>>;
  /** MCP's hints. `readOnlyHint` counts as `readOnly`. */
  annotations?: { readOnlyHint?: boolean | undefined };
  /** Whether a call needs a decision from `approve`. */
  approval?: boolean | ((input: InputOf<Schema>) => boolean);
  timeoutMs?: number;
  /** The most calls of this tool at once, over all batches of the toolbox. */
  concurrency?: number;
}

export type ToolsetRun = (action: string, input: Untyped, context: ToolContext) => unknown;

export interface Toolset {
  run: ToolsetRun;
  /** More fields for the definition, such as `configs`. */
  definition?: object;
  approval?: boolean | ((action: string, input: Untyped) => boolean);
  timeoutMs?: number;
}

/** Each run option given here is the default for every batch. */
export interface ToolboxOptions extends Omit<RunOptions, "signal" | "resume"> {
  /** What relative paths are relative to. In Node the default is the process's folder. */
  cwd?: string;
  /** The limit for tools without their own. The default is none. */
  timeoutMs?: number;
  toolsets?: { computer?: ToolsetRun | Toolset | undefined; browser?: ToolsetRun | Toolset | undefined };
}
