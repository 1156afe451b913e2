import { invalid, ToolError } from "../error.js";
import { withCore } from "../instance.js";
import { stringifyData } from "../json.js";
import { LONGEST_TIMER, utf8 } from "../platform.js";
import type { Untyped } from "../types/run.js";
import type { Declarations, Tool, ToolContext } from "../types/tools.js";
import { onlyReads, withDeclaration, type Declaration } from "./declarations.js";

interface McpTool {
  name: string;
  description?: string | undefined;
  inputSchema: object;
  annotations?: { readOnlyHint?: boolean | undefined } | undefined;
  execution?: { taskSupport?: string | undefined } | undefined;
}

/** The parts of the MCP SDK's `Client`, in version 1 or 2, that are used. */
export interface McpClient {
  listTools(params?: { cursor?: string }): Promise<{ tools: McpTool[]; nextCursor?: string | undefined }>;
  callTool(params: { name: string; arguments?: Record<string, unknown> }, ...rest: Untyped[]): Promise<object>;
}

/**
 * An MCP server's tools, for `toolbox`. MCP cannot say what a tool touches, so a tool without
 * `readOnlyHint` runs alone unless `declarations` gives its `reads` and `writes`.
 */
export async function mcpTools(client: McpClient, declarations: Declarations = {}): Promise<Record<string, Tool>> {
  const tools = new Map<string, Tool>();
  const unused = new Map(Object.entries(declarations));
  for (const { name, description, inputSchema, annotations, execution } of await listAll(client)) {
    // `callTool` refuses a tool that runs only as a task.
    if (execution?.taskSupport === "required") continue;
    const legal = withCore((core) => core.mcp_tool_name(name));
    if (tools.has(legal)) throw invalid(`Two MCP tools would both be named ${JSON.stringify(legal)}.`);
    const key = unused.has(name) ? name : legal;
    const listed: Declaration = {
      ...(description && { description }),
      input_schema: inputSchema,
      ...(annotations && { annotations }),
    };
    const declared = withDeclaration(listed, unused.get(key));
    unused.delete(key);
    const canStop = onlyReads(declared);
    const run: Tool["run"] = (input, context) => callTool(client, { name, arguments: input }, context, canStop);
    tools.set(legal, { ...declared, server: client, run });
  }
  const [stray] = unused.keys();
  if (stray !== undefined) throw invalid(`The MCP server has no callable tool named ${JSON.stringify(stray)}.`);
  return Object.fromEntries(tools);
}

async function listAll(client: McpClient): Promise<McpTool[]> {
  const tools: McpTool[] = [];
  // The first page has no cursor, so this ends at the last page, and at a server that goes round in a circle.
  const cursors = new Set<string | undefined>();
  let cursor: string | undefined;
  do {
    cursors.add(cursor);
    const page = await client.listTools(cursor === undefined ? {} : { cursor });
    tools.push(...page.tools);
    cursor = page.nextCursor;
  } while (!cursors.has(cursor));
  return tools;
}

async function callTool(
  client: McpClient,
  call: Parameters<McpClient["callTool"]>[0],
  context: ToolContext,
  canStop: boolean,
): Promise<unknown> {
  // The toolbox keeps the time, so the client's own limit of a minute is lifted.
  const options = { timeout: LONGEST_TIMER, onprogress: context.progress, ...(canStop && { signal: context.signal }) };
  // Version 1 takes a result schema before the options.
  const isVersion2 = client.callTool.length === 2 || "getProtocolEra" in client;
  const result = await (isVersion2 ? client.callTool(call, options) : client.callTool(call, undefined, options));
  const output: unknown = JSON.parse(withCore((core) => core.mcp_output(utf8(stringifyData(result)))));
  if ("isError" in result && result.isError) throw new ToolError(output);
  return output;
}
