export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

type Timer = ReturnType<typeof setTimeout>;

/** Settles as `work` does, or rejects once `ms` have passed. */
export async function within<T>(ms: number, work: () => Promise<T>): Promise<T> {
  let timer: Timer | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer within ${ms / SECOND} s`)), ms);
  });
  try {
    return await Promise.race([work(), late]);
  } finally {
    if (timer !== undefined) clearTimeout(timer);
  }
}

/** Like `within`, with a signal that tells `work` to give up when it has failed or run out of time. */
export async function abortingAfter<T>(ms: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const abort = new AbortController();
  try {
    return await within(ms, () => work(abort.signal));
  } catch (error) {
    abort.abort();
    throw error;
  }
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
