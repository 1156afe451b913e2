// Tools that were written for another library.

import { visitFrom } from "../batch/visit.js";
import { invalid } from "../error.js";
import { jsonSchemaValidator } from "../tools/json-schema.js";
import type { Untyped } from "../types/run.js";
import type { Declarations, StandardSchema, Tool } from "../types/tools.js";
import { fromAiSdk } from "./ai-sdk/import.js";
import { onlyReads, withDeclaration, type Declaration } from "./declarations.js";
import { fromLangChain } from "./langchain/import.js";

type SchemaOf<Original> = Original extends { execute?: ((input: infer Input, options: never) => unknown) | undefined }
  ? unknown extends Input
    ? unknown
    : StandardSchema<Input>
  : unknown;

type DeclarationsOf<Tools> = Tools extends readonly unknown[]
  ? Declarations
  : { [Name in keyof Tools]?: Omit<Tool<SchemaOf<Tools[Name]>>, "run"> };

/** The AI SDK's tools, by name; or a list of the official SDK's runnable tools, or of LangChain's. For `toolbox`. */
export function importTools<Tools extends Record<string, object> | readonly { name: string }[]>(
  tools: Tools,
  declarations?: NoInfer<DeclarationsOf<Tools>>,
): Record<Tools extends readonly unknown[] ? string : keyof Tools, Tool>;
export function importTools(tools: object, declarations: object = {}): Record<string, Tool> {
  const named: [string, Untyped][] = Array.isArray(tools)
    ? tools.map((tool) => [tool?.name, tool])
    : Object.entries(tools);
  const unused = new Map<string, Declaration | undefined>(Object.entries(declarations));
  const imported = new Map<string, Tool>();
  for (const [name, original] of named) {
    if (typeof name !== "string") throw invalid("Each tool in a list needs a `name`. Give the AI SDK's as an object.");
    if (imported.has(name)) throw invalid(`Two tools are named ${JSON.stringify(name)}.`);
    const declared = unused.get(name) ?? {};
    unused.delete(name);
    const tool = convert(name, original, declared);
    imported.set(name, {
      ...withDeclaration(tool, declared),
      definition: { ...tool.definition, ...declared.definition },
    });
  }
  const [stray] = unused.keys();
  if (stray !== undefined) throw invalid(`There is no tool named ${JSON.stringify(stray)} to declare.`);
  return Object.fromEntries(imported);
}

function convert(name: string, original: Untyped, declared: Declaration): Tool {
  if (typeof original?.invoke === "function") return fromLangChain(original, onlyReads(declared));
  if (typeof original?.run === "function") return fromRunnable(name, original);
  if (original?.inputSchema || original?.execute) {
    if (original.needsApproval && declared.approval !== undefined)
      throw invalid(`The tool ${JSON.stringify(name)} has \`needsApproval\`, so it cannot have \`approval\` too.`);
    return fromAiSdk(name, original);
  }
  throw invalid(`The tool ${JSON.stringify(name)} is not one of the AI SDK, the official SDK or LangChain.`);
}

function fromRunnable(name: string, original: Untyped): Tool {
  const { name: _name, run: _run, parse, close: _close, input_schema: schema, ...definition } = original;
  // `betaTool`'s own `parse` accepts anything.
  const problemsOf = schema ? jsonSchemaValidator(name, schema) : (): [] => [];
  const validate = (input: unknown): Untyped => {
    const value = parse ? original.parse(input) : input;
    const problems = value === input ? problemsOf(input) : [];
    return problems.length > 0 ? { issues: problems.map(([path, message]) => ({ path: [path], message })) } : { value };
  };
  return {
    input_schema: { "~standard": { validate } },
    json_schema: schema,
    definition,
    run: (input, context) => {
      const toolUse = { type: "tool_use", id: context.id, name, input };
      const given = visitFrom("tool-runner", context)?.options;
      return original.run(input, { toolUse, toolUseBlock: toolUse, ...given, signal: context.signal });
    },
  };
}
