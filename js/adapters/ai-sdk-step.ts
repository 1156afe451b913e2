// One step of the AI SDK. It announces a reply's calls in order, but may execute them in any.

import type { ReplyBlock, ToolResult } from "../types/messages.js";

type Run = (calls: ReplyBlock[]) => Promise<ToolResult[]>;

interface Entry {
  block: ReplyBlock;
  /** False while its input has not been parsed. Such a call is never executed, but its failure counts. */
  isParsed: boolean;
  answer?: ((result: Promise<ToolResult | undefined>) => void) | undefined;
}

/** How long to wait for an announced call, which the SDK's own approval may have withheld. */
const PATIENCE_MS = 1000;

export class Step {
  private readonly entries = new Map<string, Entry>();
  private awaited = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private previous: Promise<unknown> = Promise.resolve();

  announce(id: string, name: string, isParsed: boolean): Entry {
    const entry = this.entries.get(id) ?? {
      block: { type: "tool_use", id, name, input: { INVALID_JSON: "" } },
      isParsed: false,
    };
    if (isParsed && !entry.isParsed) this.awaited++;
    entry.isParsed ||= isParsed;
    this.entries.set(id, entry);
    return entry;
  }

  execute(id: string, name: string, input: unknown, run: Run): Promise<ToolResult | undefined> {
    const entry = this.announce(id, name, true);
    entry.block.input = input;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.start(run), --this.awaited > 0 ? PATIENCE_MS : 0);
    return new Promise((resolve) => (entry.answer = resolve));
  }

  private start(run: Run): void {
    const due = [...this.entries.values()].filter((entry) => entry.answer || !entry.isParsed);
    this.entries.clear();
    this.awaited = 0;
    // A straggler runs after the batch that it missed.
    const results = this.previous.then(() => run(due.map((entry) => entry.block)));
    this.previous = results.catch(() => {});
    due.forEach((entry, index) => entry.answer?.(results.then((all) => all[index])));
  }
}
