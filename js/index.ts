export { aiSdkTools } from "./adapters/ai-sdk.js";
export { guard, type GuardOptions } from "./adapters/guard.js";
export { mcpTools, type McpClient } from "./adapters/mcp.js";
export { toolRunnerTools } from "./adapters/tool-runner.js";
export { assemble } from "./batch/assemble.js";
export type { LoopOptions, LoopResult } from "./batch/loop-types.js";
export type * from "./batch/message-types.js";
export type * from "./batch/run-types.js";
export type * from "./batch/tool-types.js";
export { toolbox, type Toolbox } from "./batch/toolbox.js";
export type {
  Change,
  CheckOptions,
  Choice,
  Diagnostic,
  Endpoint,
  ErrorCode,
  Explanation,
  Format,
  Language,
  Passage,
  Paused,
  Place,
  Report,
  Rule,
  Severity,
  Span,
  Stats,
  Status,
  Strategy,
} from "./core-types.js";
export { ToolbatchError, ToolError } from "./error.js";
export { check, explain, repair, rules, stats, trim } from "./history/index.js";
export type { HistoryInput, RepairResult, TrimOptions, TrimResult } from "./history/index.js";
export { buildRequest, snippet, type BuiltRequest, type RequestParts } from "./request.js";
