import type { Step } from "../core-types.js";
import { attempt, requireAtLeast } from "../error.js";
import * as core from "../wasm/toolbatch.js";
import { blocksOf, standingCalls } from "./assemble.js";
import { Catalogue, type PathCache } from "./catalogue.js";
import { Driver } from "./driver.js";
import type { Client, LoopOptions, LoopResult, Request } from "./loop-types.js";
import { loop } from "./loop.js";
import type { Reply, ReplyStream, ToolDefinition } from "./message-types.js";
import type { PlannedCall, RunOptions, RunResult } from "./run-types.js";
import { run, withDefaults, type Engine } from "./run.js";
import type { Tool, ToolboxOptions } from "./tool-types.js";

export interface Toolbox {
  /** For the request's `tools`. */
  readonly definitions: ToolDefinition[];
  /** The options that the toolbox was made with. */
  readonly options: Readonly<ToolboxOptions>;
  /** Who waits for whom, and why. Runs nothing. */
  plan(reply: Reply, options?: Pick<RunOptions, "strategy">): PlannedCall[];
  /** Runs the reply's calls, and resolves with a valid answer whatever the tools do. */
  run(reply: Reply | ReplyStream, options?: RunOptions): Promise<RunResult>;
  /** Sends the request and answers its calls until Claude is done. A thrown error has the history as `messages`. */
  loop<Params extends Request, Answer>(
    client: Client<Params, Answer>,
    request: NoInfer<Params>,
    options?: LoopOptions,
  ): Promise<LoopResult<Exclude<Answer, AsyncIterable<unknown>>, Params["messages"]>>;
}

/** Gathers tools. Calls that conflict keep Claude's order, and all others overlap. */
export function toolbox<Schemas extends Record<string, unknown>>(
  tools: { [Name in keyof Schemas]: Tool<Schemas[Name]> },
  options: ToolboxOptions = {},
): Toolbox {
  requireAtLeast(1, { timeoutMs: options.timeoutMs, concurrency: options.concurrency });
  const driver = new Driver();
  const engine: Engine = { driver, catalogue: new Catalogue(driver.machine, tools as Record<string, Tool>, options) };
  let definitions: ToolDefinition[] | undefined;
  const box: Toolbox = {
    options,
    get definitions() {
      return (definitions ??= engine.catalogue.definitions());
    },
    plan: (reply, own) => plan(engine, reply, withDefaults(options, own)),
    run: (reply, own) => run(engine, reply, withDefaults(options, own)),
    loop: async (client, request, own) =>
      loop(engine, box.definitions, client as Client<Request, unknown>, request, withDefaults(options, own)) as never,
  };
  return box;
}

function plan({ driver: { machine }, catalogue }: Engine, reply: Reply, { strategy }: RunOptions): PlannedCall[] {
  const calls = standingCalls(blocksOf(reply));
  const paths: PathCache = new Map();
  for (const call of calls) {
    const handler = catalogue.find(call);
    if (handler) {
      const validated = handler.validate(call.input);
      handler.choose(validated instanceof Promise ? call.input : validated.input, paths);
    } else {
      machine.choose_other(call.name ?? "");
      machine.qualify(core.State.UnknownTool, "");
    }
    machine.add_to_plan();
  }
  const idOf = (index: number): string => calls[index]?.id ?? "";
  const steps = JSON.parse(attempt(() => machine.plan(strategy))) as Step[];
  return steps.map(({ waitsFor, reason }, index) => ({
    id: idOf(index),
    name: calls[index]?.name ?? "",
    waitsFor: waitsFor.map(idOf),
    reason,
  }));
}
