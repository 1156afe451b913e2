// Does what core's loop says: sends requests, runs replies, and keeps the history.

import type { LoopAction } from "../core-types.js";
import { attempt, requireAtLeast, ToolbatchError } from "../error.js";
import { perform } from "../history/transfer.js";
import type { Core } from "../instance.js";
import { finite, stringifyData } from "../json.js";
import { errorText } from "../tools/output.js";
import type { Client, LoopOptions, LoopResult, Request } from "../types/loop.js";
import type { StreamedMessage } from "../types/run.js";
import { currentDriver, type Driver } from "./driver.js";
import { pausedJson } from "./options.js";
import { conclusionOf, type Place } from "./run.js";
import { unlessAborted } from "./signal.js";

type Result = LoopResult<unknown, unknown[]>;
type Step<Type> = Extract<LoopAction, { type: Type }>;

/** @internal */
export async function loop(
  place: Place,
  client: Client<Request, unknown>,
  request: Request,
  options: LoopOptions,
): Promise<Result> {
  const conversation = new Conversation(place, client, request, options);
  try {
    return await conversation.run();
  } catch (thrown) {
    throw conversation.withHistory(thrown);
  } finally {
    conversation.free();
  }
}

/** Whether a loop threw this. It then has the history, with every finished result. */
export function isLoopError<Messages = Request["messages"], Message = StreamedMessage>(
  error: unknown,
): error is Error & Omit<LoopResult<Message | undefined, Messages>, "exit"> {
  return typeof error === "object" && error !== null && Array.isArray((error as { messages?: unknown }).messages);
}

class Conversation {
  private readonly driver: Driver = currentDriver();
  private readonly machine: InstanceType<Core["Loop"]>;
  private readonly place: Place;
  private request: Request;
  private messages: unknown[];
  private reply: unknown;
  private results: unknown[] = [];
  private failure: unknown;

  constructor(
    place: Place,
    private readonly client: Client<Request, unknown>,
    request: Request,
    private readonly options: LoopOptions,
  ) {
    requireAtLeast(1, { maxTurns: options.maxTurns });
    const opening = JSON.stringify(perform({ job: "opening" }, request));
    const settings = JSON.stringify({
      maxTurns: finite(options.maxTurns),
      resume: pausedJson(options),
      parent: place.parent ?? this.driver.enclosing?.getStore(),
      definitions: place.catalogue.definitions.map((definition) =>
        "name" in definition ? definition.name : definition.type,
      ),
    });
    this.machine = attempt(() =>
      this.driver.use((engine) => new this.driver.core.Loop(opening, settings, Boolean(options.onTurn), engine)),
    );
    this.place = {
      catalogue: place.catalogue,
      nest: place.nest,
      parent: place.parent,
      driver: this.driver,
      loop: this.machine,
    };
    this.request = request;
    this.messages = [...request.messages];
  }

  async run(): Promise<Result> {
    let actions: LoopAction[] = [];
    for (;;) {
      if (actions.length === 0) actions = JSON.parse(this.use(() => this.machine.poll())) as LoopAction[];
      const action = actions.shift() as LoopAction;
      switch (action.type) {
        case "define":
          this.define(action.places);
          break;
        case "send":
          await this.send(action);
          break;
        case "resume":
          await this.answer(this.messages.at(-1), this.options);
          break;
        case "record":
          this.record(action);
          break;
        case "mend":
          this.mend();
          break;
        case "consult":
          await this.consult(action);
          break;
        case "fail":
          throw this.failure;
        case "exit":
          if (action.exit === "max_turns") this.options.signal?.throwIfAborted();
          return Object.assign(this.state(), { exit: action.exit });
      }
    }
  }

  withHistory(thrown: unknown): unknown {
    const { signal } = this.options;
    const state = this.state();
    // A signal's reason may be shared between loops, so it cannot carry one loop's history.
    if (signal?.aborted)
      return new ToolbatchError("aborted", "The loop was cancelled.", { cause: signal.reason, ...state });
    const carries =
      typeof thrown === "object" &&
      thrown !== null &&
      Object.entries(state).every(([key, value]) => Reflect.set(thrown, key, value));
    return carries ? thrown : new ToolbatchError("client", errorText(thrown), { cause: thrown, ...state });
  }

  free(): void {
    if (!this.driver.hasCrashed) this.machine.free();
  }

  private use<T>(work: () => T): T {
    return attempt(() => this.driver.use(work));
  }

  private state(): Omit<Result, "exit"> {
    const summary: unknown = this.driver.hasCrashed ? {} : JSON.parse(this.use(() => this.machine.summary()));
    return Object.assign(summary as Result, { reply: this.reply, messages: this.messages });
  }

  private define(places: number[]): void {
    const { definitions } = this.place.catalogue;
    const tools = [...(this.request.tools ?? []), ...places.map((place) => definitions[place] as object)];
    this.request = Object.assign({}, this.request, { tools });
  }

  private record({ keep, messages, withResults }: Step<"record">): void {
    this.messages.length = keep;
    for (const message of messages)
      this.messages.push(message ?? { role: "assistant", content: [...(this.reply as StreamedMessage).content] });
    if (withResults) this.messages.push(...this.results);
  }

  private mend(): void {
    const request = { ...this.request, messages: this.messages };
    this.request = perform<{ output: Request }>({ job: "mend" }, request).output;
    this.messages = [...this.request.messages];
  }

  private async send({ from, until, extra, set, omit }: Step<"send">): Promise<void> {
    const options = this.options.resume ? { ...this.options, resume: undefined } : this.options;
    const { signal, requestOptions } = options;
    signal?.throwIfAborted();
    const body: Record<string, unknown> = Object.assign({} as Record<string, unknown>, this.request, set);
    body.messages = this.messages.slice(from, until).concat(extra);
    for (const field of omit) if (field in body) delete body[field];
    let answer: unknown;
    try {
      answer = await this.client.messages.create(body as never, Object.assign({}, requestOptions, { signal }));
    } catch (error) {
      this.failure = error;
      // The SDK's errors have the response's body under this name.
      const said = stringifyData((error as { error?: unknown } | undefined)?.error);
      return this.use(() => this.machine.failed(said));
    }
    await this.answer(answer, options);
  }

  private async answer(answer: unknown, options: LoopOptions): Promise<void> {
    const conclusion = await conclusionOf(this.place, answer, options);
    this.reply = conclusion.error ? conclusion.reply : (conclusion.reply ?? answer);
    this.results = conclusion.messages;
    this.failure = conclusion.error;
  }

  private async consult({ usage }: Step<"consult">): Promise<void> {
    const { onTurn, signal } = this.options;
    const answer = onTurn?.({ reply: this.reply, messages: [...this.messages], usage: usage as Result["usage"] });
    const wasAborted = signal?.aborted;
    const { say, stop, request } = (answer && (await unlessAborted(answer, signal))) || {};
    if (!wasAborted) signal?.throwIfAborted();
    let amended: unknown;
    if (request) {
      const next = { ...this.request, messages: this.messages, ...request };
      amended = [Object.keys(request), perform({ job: "opening" }, next)];
      [this.request, this.messages] = [next, [...next.messages]];
    }
    const steering = stringifyData({
      say: typeof say === "string" ? say.toWellFormed() : say,
      stop: stop === true,
      request: amended,
    });
    this.use(() => this.machine.steered(steering));
  }
}
