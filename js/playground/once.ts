/** Shares one download among all who ask for it. After a failure, the next to ask starts it again. */
export function once<T>(download: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => {
    loading ??= download().catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
    return loading;
  };
}
