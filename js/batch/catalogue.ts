// A toolbox's tools: their definitions, and what each call of them declares.

import { attempt, invalid, requireAtLeast } from "../error.js";
import { platform } from "../platform.js";
import * as core from "../wasm/toolbatch.js";
import type { ReplyBlock, ToolDefinition } from "./message-types.js";
import { jsonSchemaOf, validatorOf, type Validate } from "./schema.js";
import type { Resources, Tool, ToolboxOptions, ToolContext, Toolset } from "./tool-types.js";

/** What takes a call. */
export interface Handler {
  validate: Validate;
  run: (input: unknown, context: ToolContext) => unknown;
  needsApproval: (input: unknown) => boolean;
  /** Makes this the call that the machine is being told about. */
  choose: (input: unknown, paths: PathCache) => void;
}

/** Each path's spellings, looked up once a batch. */
export type PathCache = Map<string, string[]>;

const anyObject = validatorOf(undefined);

export class Catalogue {
  private readonly handlers = new Map<string, Handler>();
  private readonly toolsets = new Map<string, Toolset>();

  constructor(
    private readonly machine: core.Machine,
    private readonly tools: Record<string, Tool>,
    private readonly options: ToolboxOptions,
  ) {
    for (const [name, tool] of Object.entries(tools)) this.handlers.set(name, this.register(name, tool));
    for (const [name, toolset] of Object.entries(options.toolsets ?? {})) {
      if (!core.toolset_type(name))
        throw invalid(`There is no toolset ${JSON.stringify(name)}; use \`computer\` or \`browser\`.`);
      if (toolset) this.toolsets.set(name, typeof toolset === "function" ? { run: toolset } : toolset);
    }
  }

  definitions(): ToolDefinition[] {
    const tools = Object.entries(this.tools).map(([name, tool]) => {
      // A tool that Anthropic defines has a schema of its own.
      if (!["custom", ""].includes(typeOf(tool))) return { name, ...tool.definition };
      return {
        name,
        ...(tool.description !== undefined && { description: tool.description }),
        input_schema: jsonSchemaOf(name, tool),
        ...tool.definition,
      };
    });
    const toolsets = [...this.toolsets].map(([name, toolset]) => ({
      type: core.toolset_type(name),
      ...toolset.definition,
    }));
    return [...tools, ...toolsets] as ToolDefinition[];
  }

  find({ name = "", toolset_name: family }: ReplyBlock): Handler | undefined {
    if (!family) return this.handlers.get(name) ?? this.misaddressed(name);
    const toolset = this.toolsets.get(family);
    return (
      toolset && {
        validate: anyObject,
        run: (input, context) => toolset.run(name, input, context),
        needsApproval: (input) =>
          ask(
            typeof toolset.approval === "function" ? toolset.approval.bind(toolset, name) : toolset.approval,
            input,
            true,
          ),
        choose: () => this.machine.choose_other(name, family, toolset.timeoutMs ?? this.options.timeoutMs),
      }
    );
  }

  /** A call named after a toolset is one of its actions gone wrong, and halts the rest. */
  private misaddressed(family: string): Handler | undefined {
    const action = this.toolsets.has(family)
      ? this.find({ type: "tool_use", name: family, toolset_name: family })
      : undefined;
    return (
      action && {
        ...action,
        validate: (input) => ({ input, problem: "Call one of the toolset's actions, not the toolset." }),
      }
    );
  }

  private register(name: string, tool: Tool): Handler {
    if (typeof tool?.run !== "function") throw invalid(`The tool ${JSON.stringify(name)} needs a \`run\` function.`);
    for (const resources of [tool.reads, tool.writes]) {
      if (resources !== undefined && typeof resources !== "function" && !Array.isArray(resources)) {
        throw invalid(
          `\`reads\` and \`writes\` of the tool ${JSON.stringify(name)} must be lists of input fields, or functions.`,
        );
      }
    }
    requireAtLeast(1, { timeoutMs: tool.timeoutMs, concurrency: tool.concurrency });
    const readOnly = tool.readOnly ?? (tool.annotations?.readOnlyHint || undefined);
    const dependsOnInput = typeof readOnly === "function" || tool.reads !== undefined || tool.writes !== undefined;
    const fixed = JSON.stringify({ readOnly: readOnly === true });
    const timeoutMs = tool.timeoutMs ?? this.options.timeoutMs;
    const slots = Number.isFinite(tool.concurrency) ? tool.concurrency : undefined;
    const number = attempt(() => this.machine.register(name, typeOf(tool), fixed, timeoutMs, slots));
    return {
      validate: validatorOf(tool.input_schema, timeoutMs),
      run: (input, context) => tool.run(input, context),
      needsApproval: (input) => ask(tool.approval, input, true),
      choose: (input, paths) => {
        if (!dependsOnInput) return this.machine.choose(number);
        // The tool's functions come first, since they may use this toolbox themselves.
        const cwd = this.cwd();
        const declaration = JSON.stringify({
          ...(typeof readOnly === "function" ? { callIsReadOnly: ask(readOnly, input, false) } : { readOnly }),
          reads: resourcesOf(tool.reads, input, cwd, paths),
          writes: resourcesOf(tool.writes, input, cwd, paths),
        });
        this.machine.choose(number);
        attempt(() => this.machine.declare(declaration, cwd));
      },
    };
  }

  private cwd(): string {
    const { cwd } = this.options;
    return cwd === undefined ? platform.cwd() : (platform.aliases(cwd, platform.cwd())[0] ?? cwd);
  }
}

function typeOf(tool: Tool): string {
  return (tool.definition as { type?: string } | undefined)?.type ?? "";
}

/** A function that throws, or answers with a promise, gets the cautious answer. */
function ask(setting: boolean | ((input: never) => boolean) | undefined, input: unknown, cautious: boolean): boolean {
  try {
    const answer: unknown = typeof setting === "function" ? setting(input as never) : setting;
    if (answer instanceof Promise) answer.catch(() => {});
    return answer instanceof Promise ? cautious : Boolean(answer);
  } catch {
    return cautious;
  }
}

/** One entry for each declared field. Null marks one that names nothing, which core treats as unknown. */
function resourcesOf(
  resources: Resources<never> | undefined,
  input: unknown,
  cwd: string,
  paths: PathCache,
): unknown[] | undefined {
  const spell = (value: unknown): unknown => {
    if (typeof value !== "string") return typeof value === "number" ? value : null;
    let spellings = paths.get(value);
    if (!spellings)
      paths.set(value, (spellings = [value, ...platform.aliases(value, cwd)].map((path) => path.normalize())));
    return spellings;
  };
  try {
    const values =
      typeof resources === "function"
        ? [resources(input as never)]
        : resources?.map((field) => (input as Record<string, unknown>)[field]);
    if (values?.[0] instanceof Promise) values[0].catch(() => {});
    return values?.flat().map(spell);
  } catch {
    return [null];
  }
}
