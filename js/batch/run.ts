// A reply in, its answer out.

import { fromCore } from "../error.js";
import { stringifyData } from "../json.js";
import { platform, utf8 } from "../platform.js";
import type { Catalogue } from "../tools/catalogue.js";
import type { RunOptions, RunResult } from "../types/run.js";
import { Batch, type Conclusion, type Setting } from "./batch.js";
import { currentDriver, type CallId, type CoreToolbox, type Driver, type Machine } from "./driver.js";
import { coreOptions } from "./options.js";
import { isStream, lateMessage, readStream } from "./stream.js";

/** Where a batch runs. */
export interface Place {
  catalogue: Catalogue;
  /** Given by `context`; otherwise the runtime's async context is asked. */
  parent?: CallId | undefined;
  nest: (options: RunOptions) => Setting["nest"];
  driver?: Driver;
  loop?: {
    open(machine: Machine, toolbox: CoreToolbox, options: string): number;
    conclude(machine: Machine, id: number, texts: Batch): string;
  };
  /** Given for a batch inside someone else's loop. */
  visits?: Setting["visits"];
  onlyPlans?: true;
}

export function open(place: Place, options: RunOptions): Batch {
  const { catalogue, loop, onlyPlans, visits, driver = currentDriver() } = place;
  const settings = coreOptions(options);
  settings.reportsCalls ??= visits && true;
  settings.isGuest = visits && true;
  settings.onlyPlans = onlyPlans;
  settings.cwd = platform.cwd();
  settings.folder = catalogue.options.cwd;
  settings.parent = place.parent ?? driver.enclosing?.getStore();
  settings.mayBeNested = driver.enclosing ? undefined : true;
  const json = JSON.stringify(settings);
  return new Batch({
    driver,
    catalogue,
    options,
    visits,
    nest: place.nest(options),
    isSynchronous: onlyPlans === true,
    open: (machine) =>
      loop ? loop.open(machine, driver.toolboxOf(catalogue), json) : machine.open(driver.toolboxOf(catalogue), json),
    conclude: (machine, batch) => (loop ? loop.conclude(machine, batch.id, batch) : machine.conclude(batch.id, batch)),
  });
}

export function openWith(place: Place, reply: unknown, options: RunOptions): Batch {
  const json = stringifyData(reply);
  const batch = open(place, options);
  batch.tell((machine, id, now) => {
    machine.reply(id, utf8(json), now);
    if (options.signal?.aborted) machine.cancel(id, undefined, now);
  });
  return batch;
}

/** For a broken stream, `error` is what reading it threw, or else core's account. */
export async function conclusionOf(
  place: Place,
  reply: unknown,
  options: RunOptions,
): Promise<Omit<Conclusion, "error"> & { error?: unknown }> {
  if (!isStream(reply)) return openWith(place, reply, options).concluded;
  const late = lateMessage(reply, options.signal);
  const whole = late && (await late);
  if (whole) return { ...(await conclusionOf(place, whole, options)), reply: whole };
  const batch = open(place, options);
  if (options.signal?.aborted) batch.tell((machine, id, now) => machine.cancel(id, undefined, now));
  const failure = await readStream(reply, batch);
  const conclusion = await batch.concluded;
  return conclusion.error ? { ...conclusion, error: failure ?? fromCore(conclusion.error) } : conclusion;
}

export async function run(place: Place, answered: unknown, options: RunOptions): Promise<RunResult> {
  const { messages, isOneMessage, calls, paused, reply, error, isFailure, usage } = await conclusionOf(
    place,
    answered,
    options,
  );
  if (isFailure) throw error;
  const result = { message: isOneMessage ? messages[0] : undefined, messages, calls, paused } as RunResult;
  if (isStream(answered)) result.reply = (reply ?? undefined) as RunResult["reply"];
  if (error !== undefined) result.error = error;
  if (usage) result.usage = usage;
  return result;
}
