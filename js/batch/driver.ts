// Polls one toolbox's scheduler, and hands each action to its batch.

import { LONGEST_TIMER } from "../platform.js";
import * as core from "../wasm/toolbatch.js";

export interface Listener {
  /** Performs an action now. Only a batch's own code may ask for this, so that tools keep its async context. */
  perform(action: number, refusal: string | undefined): void;
  /** Has the batch perform an action in its own time. */
  post(action: number, refusal: string | undefined): void;
  readonly hasMail: boolean;
}

const HAS_REFUSAL = 16;

export class Driver {
  readonly machine: core.Machine = new core.Machine();
  readonly listeners = new Map<number, Listener>();
  /** The time of the last poll. */
  now = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private deadline = Infinity;

  /** Takes every action that is due. `caller` is the batch whose code is running, if any. */
  pump(caller?: Listener): void {
    const { machine } = this;
    this.now = performance.now();
    for (let action = machine.poll(this.now); action >= 0; action = machine.poll(this.now)) {
      const listener = this.listeners.get(machine.polled_batch());
      const refusal = action & HAS_REFUSAL ? machine.take_refusal() : undefined;
      if (listener === caller && !listener?.hasMail) listener?.perform(action, refusal);
      else listener?.post(action, refusal);
    }
    const deadline = machine.deadline();
    if (deadline !== this.deadline) this.wakeAt(deadline);
  }

  private wakeAt(deadline: number): void {
    clearTimeout(this.timer);
    this.deadline = deadline;
    if (deadline === Infinity) return;
    this.timer = setTimeout(
      () => {
        this.deadline = Infinity;
        this.machine.tick(performance.now());
        this.pump();
      },
      Math.min(Math.ceil(deadline - this.now), LONGEST_TIMER),
    );
  }
}
