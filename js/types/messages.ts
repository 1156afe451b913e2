// The parts of the Messages API that toolbatch reads and writes, shaped to match the official SDK's types.

/** Any block of a reply. Only `tool_use` and `fallback` blocks are acted on. */
export interface ReplyBlock {
  type: string;
  id?: string;
  name?: string;
  input?: unknown;
  toolset_name?: string | null;
}

export interface ReplyMessage {
  content?: readonly ReplyBlock[] | string | undefined;
  stop_reason?: string | null;
}

/** Claude's message, or just its content. */
export type Reply = ReplyMessage | readonly ReplyBlock[];

/** OpenAI Chat Completions: a completion, one of its choices, or a message. */
export type ChatReply =
  | { choices: readonly object[] }
  | { finish_reason: string | null; message: object }
  | { role: "assistant"; tool_calls?: readonly object[] | undefined; refusal: string | null }
  | { tool_calls: readonly object[] };

/** Bedrock Converse: a response, its message, or that message's content. */
export type ConverseReply =
  { output: object | undefined } | { content: readonly ConverseBlock[] | undefined } | readonly ConverseBlock[];

interface ConverseBlock {
  type?: never;
  text?: string | undefined;
  toolUse?: object | undefined;
}

export type AnyReply = Reply | ChatReply | ConverseReply;

type ChatText = { type: "text"; text: string };

/** Images and files follow the `tool` messages, in a user message. */
export type ChatAnswer =
  | { role: "tool"; tool_call_id: string; content: string | ChatText[] }
  | {
      role: "user";
      name: string;
      content: (
        | ChatText
        | { type: "image_url"; image_url: { url: string } }
        | { type: "file"; file: { filename: string; file_data: string } }
      )[];
    };

type ConverseContent =
  | { text: string }
  | { image: { format: "png" | "jpeg" | "gif" | "webp"; source: { bytes: Uint8Array } } }
  | { document: { format: "pdf"; name: string; source: { bytes: Uint8Array } } };

export interface ConverseAnswer {
  role: "user";
  content: ({ toolResult: { toolUseId: string; content: ConverseContent[]; status?: "error" } } | ConverseContent)[];
}

export type AnswerTo<R> = 0 extends 1 & R
  ? ResultsMessage
  : R extends ChatReply
    ? ChatAnswer[]
    : R extends Reply
      ? ResultsMessage
      : ConverseAnswer;

/** A reply that is still arriving: an SSE body, a response that has one, or the SDK's stream of events. */
export type ReplyStream = Response | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array | string | { type: string }>;

export interface TextBlock {
  type: "text";
  text: string;
}

export interface ImageBlock {
  type: "image";
  source:
    | { type: "base64"; media_type: "image/jpeg" | "image/png" | "image/gif" | "image/webp"; data: string }
    | { type: "url"; url: string };
}

export interface DocumentBlock {
  type: "document";
  source:
    | { type: "base64"; media_type: "application/pdf"; data: string }
    | { type: "text"; media_type: "text/plain"; data: string }
    | { type: "url"; url: string };
}

export type ResultBlock =
  | TextBlock
  | ImageBlock
  | DocumentBlock
  | { type: "search_result"; source: string; title: string; content: TextBlock[] }
  | { type: "tool_reference"; tool_name: string }
  | { type: "browser_state"; tabs: { tab_id: string; title: string; url: string; active?: boolean }[] };

export interface ToolResult {
  type: "tool_result";
  tool_use_id: string;
  toolset_name?: string;
  content?: string | ResultBlock[];
  is_error?: boolean;
}

/** The answer to a batch. What a result cannot hold, such as an error's image, follows the results. */
export interface ResultsMessage {
  role: "user";
  content: [ToolResult, ...(ToolResult | TextBlock | ImageBlock | DocumentBlock)[]];
}

/** What one call gave. */
export interface Outcome {
  id: string;
  /** A string or content blocks are sent as they are, and anything else as JSON. */
  content?: unknown;
  isError?: boolean;
}

export interface ObjectSchema {
  type: "object";
  [keyword: string]: unknown;
}

export type ToolDefinition =
  | { name: string; description?: string; input_schema: ObjectSchema }
  | { type: "computer_toolset_20260801" }
  | { type: "browser_toolset_20260801" };
