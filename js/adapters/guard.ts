import type { Change, CheckOptions, Report } from "../core-types.js";
import { readable, ToolbatchError } from "../error.js";
import { check, explain, repairAs, type RepairResult } from "../history/index.js";
import { Job } from "../wasm/toolbatch.js";

type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
type Body = string | Uint8Array | ArrayBuffer;

export interface GuardOptions extends Omit<CheckOptions, "open"> {
  /** What sends the request. The default is the global `fetch`. */
  fetch?: Fetch;
  /** Told of each repaired request, before it is sent. `report` has any errors that are left. */
  onRepair?: (changes: Change[], report: Report) => unknown;
  /** `"throw"` refuses a request with errors instead of repairing it. */
  mode?: "repair" | "throw";
}

/** A `fetch` that repairs the errors in each outgoing Messages request. Your stored history is not changed. */
export function guard(options: GuardOptions = {}): Fetch {
  const send: Fetch = (input, init) => (options.fetch ?? fetch)(input, init);
  // The address says whose rules apply, whatever the model is called.
  const checkOptions = { ...options, model: options.model ?? "claude", open: false };
  return async (input, init) => {
    const body = await messagesBody(input, init);
    if (body === undefined) return send(input, init);
    if (options.mode === "throw") {
      refuseErrors(readable(() => check(body, checkOptions)));
      return send(input, init);
    }
    const sendRepaired = async ({ output, changes, report }: RepairResult<Body>): Promise<Response> => {
      await options.onRepair?.(changes, report);
      const headers = new Headers(init?.headers ?? (input instanceof Request ? input.headers : undefined));
      headers.delete("content-length");
      return send(input, { ...init, headers, body: output as BodyInit });
    };

    const first = readable(() => repairAs(Job.Guard, body, checkOptions));
    if (!first || first.converted || first.changes.length === 0) return send(input, init);
    const response = await sendRepaired(first);
    if (response.status !== 400 || explain(await response.clone().text())?.rule !== "stale-thinking") return response;
    const second = repairAs(Job.GuardAgain, body, checkOptions);
    return second.changes.some((change) => change.rule === "stale-thinking") ? sendRepaired(second) : response;
  };
}

async function messagesBody(input: string | URL | Request, init: RequestInit | undefined): Promise<Body | undefined> {
  const request = input instanceof Request ? input : undefined;
  const path = (request?.url ?? String(input)).split(/[?#]/)[0] ?? "";
  if (
    (init?.method ?? request?.method)?.toUpperCase() !== "POST" ||
    !/\/v1\/messages(\/count_tokens)?\/?$|:(streamR|r)awPredict$/.test(path)
  )
    return undefined;
  const body = init?.body ?? (await request?.clone().arrayBuffer());
  return typeof body === "string" || body instanceof Uint8Array || body instanceof ArrayBuffer ? body : undefined;
}

function refuseErrors(report: Report | undefined): void {
  const first = report?.diagnostics.find((diagnostic) => diagnostic.severity === "error");
  if (first)
    throw new ToolbatchError(
      "invalid_request",
      `The API would reject this request. ${first.path}: ${first.message} ${first.help}`,
      { report },
    );
}
