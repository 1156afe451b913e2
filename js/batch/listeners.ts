/** A listener that fails must not cost the batch its results, so its error is only logged. */
export function notify(name: string, listener: ((value: never) => unknown) | undefined, value: unknown): void {
  if (!listener) return;
  (async (): Promise<unknown> => listener(value as never))().catch((error) =>
    console.error(`toolbatch: ${name} failed:`, error),
  );
}
