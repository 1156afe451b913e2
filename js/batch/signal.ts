/** Waits for `work`, unless the signal is aborted meanwhile. That gives `undefined`. */
export function unlessAborted<T>(
  work: T | PromiseLike<T>,
  signal: AbortSignal | null | undefined,
): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    signal?.addEventListener("abort", giveUp);
    Promise.resolve(work)
      .finally(() => signal?.removeEventListener("abort", giveUp))
      .then(resolve, reject);
  });
}
