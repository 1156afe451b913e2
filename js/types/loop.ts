import type { Exit, Paused, Stats } from "../core-types.js";
import type { AnySchemas, RunOptions, Usage } from "./run.js";

export interface Request {
  messages: readonly unknown[];
  tools?: readonly object[] | undefined;
}

/** The official SDK's client, or its `client.beta`. */
export interface Client<Params, Answer> {
  messages: { create(request: Params, options?: { signal?: AbortSignal | null | undefined }): PromiseLike<Answer> };
}

/** What `onTurn` may answer. */
export interface Steering<Params = Request> {
  /** Added as a user message, as soon as the history can take one. The loop goes on even if Claude was done. */
  say?: string | readonly object[] | undefined;
  /** Fields that replace the request's from now on. `messages` replaces the history. */
  request?: Partial<Params> | undefined;
  stop?: boolean | undefined;
}

export interface LoopOptions<
  Params extends Request = Request,
  Message = unknown,
  Schemas = AnySchemas,
> extends RunOptions<Schemas> {
  /** The most replies to ask for. The default is 100. */
  maxTurns?: number;
  /** Called after each reply has been answered. `usage` is the total so far. */
  onTurn?: (turn: {
    reply: Message;
    messages: Params["messages"];
    usage: Usage;
  }) => Steering<Params> | void | PromiseLike<Steering<Params> | void>;
  /** The SDK's options for each request, such as `headers`, `timeout` and `maxRetries`. */
  requestOptions?: object;
}

export interface LoopResult<Message, Messages> {
  /** Claude's last message. */
  reply: Message;
  /** The whole history, with every finished result. */
  messages: Messages;
  /** Of this loop's replies. */
  stats: Stats;
  /** Of this loop's replies, and of the loops inside its calls. */
  usage: Usage;
  exit: Exit;
  /** Pass it as `resume`, with these `messages`, to go on. */
  paused?: Paused | undefined;
  /** The container of code execution. `paused` has it too. */
  container?: string | undefined;
  /** What `onTurn` asked to say, and the history could not take before the loop ended. */
  unsaid: (string | object[])[];
}

type MessageOf<Answer> = Exclude<Answer, AsyncIterable<unknown>>;

export type Loop<Schemas = AnySchemas> = <Params extends Request, Answer>(
  client: Client<Params, Answer>,
  request: NoInfer<Params>,
  options?: LoopOptions<NoInfer<Params>, NoInfer<MessageOf<Answer>>, Schemas>,
) => Promise<LoopResult<MessageOf<Answer>, Params["messages"]>>;
