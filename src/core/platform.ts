import manifest from "../../package.json" with { type: "json" };

/** What the engine asks of the platform. It is passed in at the edge, so the core runs anywhere. */
export type Platform = Readonly<{
  fetch: Fetch;
  /** Milliseconds since the epoch. */
  now: () => number;
  log: Log;
}>;

export type Fetch = (url: string, init?: RequestInit) => Promise<Response>;

export type Log = (event: string, fields: Record<string, string | number | boolean | undefined>) => void;

/** Keeps work alive after the response has gone: a Worker's execution context. */
export interface Tasks {
  waitUntil(work: Promise<unknown>): void;
}

/** The part of a KV namespace that crawlgate uses. */
export interface KeyValueStore {
  get(key: string): Promise<string | null>;
  put(key: string, value: string): Promise<void>;
}

export const nativePlatform: Platform = {
  fetch: (url, init) => fetch(url, init),
  now: () => Date.now(),
  // One line of JSON, which Workers Logs indexes by field.
  log: (event, fields) => console.log(JSON.stringify({ crawlgate: event, ...fields })),
};

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export const VERSION: string = manifest.version;
