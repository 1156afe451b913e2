import type { Tool } from "../types/tools.js";
import { invalid, ToolError } from "../error.js";
import { LONGEST_TIMER } from "../platform.js";

interface McpTool {
  name: string;
  description?: string | undefined;
  inputSchema: object;
  annotations?: { readOnlyHint?: boolean | undefined } | undefined;
}

interface McpContent {
  type: string;
  text?: string;
  data?: string;
  mimeType?: string;
  resource?: { uri: string; text?: string; blob?: string; mimeType?: string };
}

/** The parts of `@modelcontextprotocol/sdk`'s `Client` that are used. */
export interface McpClient {
  listTools(params?: { cursor?: string }): Promise<{ tools: McpTool[]; nextCursor?: string | undefined }>;
  callTool(
    params: { name: string; arguments?: Record<string, unknown> },
    schema?: undefined,
    options?: { signal?: AbortSignal; timeout?: number },
  ): Promise<object>;
}

const NO_TIMEOUT = { timeout: LONGEST_TIMER };
const IMAGE_TYPES = new Set(["image/jpeg", "image/png", "image/gif", "image/webp"]);

/**
 * An MCP server's tools, for `toolbox`. MCP cannot say what a tool touches, so a tool without
 * `readOnlyHint` runs alone unless `declarations` gives its `reads` and `writes`.
 */
export async function mcpTools(
  client: McpClient,
  declarations: Record<string, Omit<Tool, "run">> = {},
): Promise<Record<string, Tool>> {
  const tools = new Map<string, Tool>();
  const extras = new Map(Object.entries(declarations));
  const cursors = new Set<string | undefined>();
  let cursor: string | undefined;
  do {
    cursors.add(cursor);
    const page = await client.listTools(cursor === undefined ? {} : { cursor });
    for (const { name, description, inputSchema, annotations } of page.tools) {
      // MCP allows dots and slashes in names, and the Messages API does not.
      const legal = name.replace(/[^\w-]/g, "_").slice(0, 128);
      if (tools.has(legal)) throw invalid(`Two MCP tools would both be named ${JSON.stringify(legal)}.`);
      const key = extras.has(name) ? name : legal;
      const declared = {
        ...(description && { description }),
        input_schema: inputSchema,
        ...(annotations && { annotations }),
        ...extras.get(key),
      };
      extras.delete(key);
      // MCP's client gives up on an abort while the server may go on writing. A writer is left to finish, and so keeps its claim.
      const canStop = !declared.writes && (declared.readOnly ?? annotations?.readOnlyHint) === true;
      const run: Tool["run"] = async (input, { signal }) =>
        toOutput(
          await client.callTool(
            { name, arguments: input },
            undefined,
            canStop ? { signal, ...(declared.timeoutMs && NO_TIMEOUT) } : NO_TIMEOUT,
          ),
        );
      tools.set(legal, { ...declared, server: client, run });
    }
    cursor = page.nextCursor;
  } while (!cursors.has(cursor));
  if (extras.size > 0) throw invalid(`The MCP server has no tool named ${JSON.stringify([...extras.keys()][0])}.`);
  return Object.fromEntries(tools);
}

function toOutput({
  content = [],
  structuredContent,
  isError,
}: {
  content?: McpContent[];
  structuredContent?: unknown;
  isError?: boolean;
}): unknown {
  const output = content.length > 0 ? content.map(toBlock) : (structuredContent ?? "");
  if (isError) throw new ToolError(output);
  return output;
}

function toBlock(item: McpContent): object {
  const text = item.text ?? item.resource?.text;
  const data = item.data ?? item.resource?.blob;
  const mediaType = item.mimeType ?? item.resource?.mimeType ?? "binary";
  if (text !== undefined) return { type: "text", text };
  if (data === undefined) return { type: "text", text: JSON.stringify(item) };
  const source = { type: "base64", media_type: mediaType, data };
  if (IMAGE_TYPES.has(mediaType)) return { type: "image", source };
  return mediaType === "application/pdf"
    ? { type: "document", source }
    : { type: "text", text: `[The tool returned ${mediaType} data, which Claude cannot read.]` };
}
