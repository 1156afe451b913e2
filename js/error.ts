import type { ErrorCode, Report } from "./core-types.js";

/** toolbatch could not do what was asked. Faults in a readable history are diagnostics instead. */
export class ToolbatchError extends Error {
  override readonly name: string = "ToolbatchError";
  readonly code: ErrorCode;
  /** From 1, for text that cannot be read. */
  declare readonly line?: number;
  /** From 1, in UTF-16 units. */
  declare readonly column?: number;
  /** From `loop`: the history, with every finished result. */
  declare readonly messages?: unknown[];
  /** From `loop`: as much of the last reply as had arrived. */
  declare readonly reply?: unknown;
  /** From `guard`: why the request was refused. */
  declare readonly report?: Report;

  constructor(code: ErrorCode, message: string, details: object = {}) {
    super(message);
    this.code = code;
    Object.assign(this, details);
  }
}

/** Throw this from a tool to fail with content blocks instead of a message. */
export class ToolError extends Error {
  override readonly name: string = "ToolError";
  readonly content: unknown;

  constructor(content: unknown) {
    super(typeof content === "string" ? content : "The tool failed.");
    this.content = content;
  }
}

export interface CoreError {
  code: ErrorCode;
  message: string;
}

export function fromCore({ code, message, ...details }: CoreError): ToolbatchError {
  return new ToolbatchError(code, message, details);
}

/** Calls into core, which throws its errors as JSON text. */
export function attempt<T>(call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    throw asError(thrown);
  }
}

export function asError(thrown: unknown): unknown {
  return typeof thrown === "string" ? fromCore(JSON.parse(thrown) as CoreError) : thrown;
}

export function invalid(message: string): ToolbatchError {
  return new ToolbatchError("invalid_argument", message);
}

/** Refuses a limit that would otherwise be rounded into something else. */
export function requireAtLeast(least: number, limits: Record<string, number | undefined>): void {
  for (const name in limits) {
    const value = limits[name];
    if (value !== undefined && !(typeof value === "number" && value >= least)) {
      throw invalid(`\`${name}\` must be a number, at least ${least}.`);
    }
  }
}
