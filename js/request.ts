import type { Choice, Language, Passage, Report } from "./core-types.js";

import { check } from "./history/index.js";
import { withCore } from "./instance.js";

export interface RequestParts {
  model: string;
  /** The default is 1024. */
  maxTokens?: number;
  system?: string;
  /** Ready-made passages to add to the system prompt. */
  passages?: readonly Passage[];
  /** The opening user message. */
  user?: string;
  /** The messages after it. */
  messages?: readonly object[];
  tools?: readonly object[];
  toolChoice?: Choice;
  /** The tool for a choice of type `tool`. */
  toolName?: string;
  disableParallelToolUse?: boolean;
}

export interface BuiltRequest {
  // oxlint-disable-next-line no-explicit-any -- messages and tools are whatever the caller's SDK takes
  request: { model: string; max_tokens: number; system?: string; messages: any[]; tools?: any[]; tool_choice?: any };
  /** How many calls a reply may have, in a sentence. */
  effect: string;
  /** Whether the model accepts this combination. */
  report: Report;
}

/** Builds a request, with `disable_parallel_tool_use` in the one place where it works. */
export function buildRequest(parts: RequestParts): BuiltRequest {
  const [request, effect] = JSON.parse(withCore((core) => core.build_request(JSON.stringify(parts)))) as [
    BuiltRequest["request"],
    string,
  ];
  return { request, effect, report: check(request) };
}

/** Code that sends the request. */
export function snippet(request: object, language: Language): string {
  return withCore((core) => core.snippet(JSON.stringify(request), JSON.stringify(language)));
}
