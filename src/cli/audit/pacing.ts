import type { Page } from "../../analysis/inspect/page.ts";
import { SECOND, sleep } from "../../core/time.ts";
import { fetchHeadersFirst } from "./web.ts";

const MOST_TRIES = 3;
const DEFAULT_WAIT_MS = 5 * SECOND;
const LONGEST_WAIT_MS = 60 * SECOND;
const MOST_FAILURES_IN_A_ROW = 10;

/** Fetches one site's pages. It waits when the site asks for that, and leaves alone a site that keeps failing. */
export class PacedFetcher {
  #resumeAt = 0;
  #failuresInARow = 0;
  #whyStopped: string | undefined;

  async fetch(url: URL): Promise<Page> {
    for (let tries = 1; ; tries++) {
      while (Date.now() < this.#resumeAt && !this.#whyStopped) await sleep(this.#resumeAt - Date.now());
      if (this.#whyStopped) throw new Error(`the audit stopped asking, as ${this.#whyStopped}`);
      const page = await fetchHeadersFirst(url).catch((error: unknown) => {
        if (++this.#failuresInARow === MOST_FAILURES_IN_A_ROW)
          this.#whyStopped = `${MOST_FAILURES_IN_A_ROW} fetches in a row had failed`;
        throw error;
      });
      this.#failuresInARow = 0;
      const wait = waitAskedBy(page);
      if (wait === undefined) return page;
      if (tries < MOST_TRIES && wait <= LONGEST_WAIT_MS)
        this.#resumeAt = Math.max(this.#resumeAt, Date.now() + wait);
      // A 503 may be this page's alone. A 429 is about the audit, and says nothing of what crawlers get.
      else if (page.status === 503) return page;
      else this.#whyStopped = "the site answered 429 (too many requests). Try --concurrency 1";
    }
  }
}

function waitAskedBy({ status, headers }: Page): number | undefined {
  const retryAfter = headers.get("retry-after") ?? "";
  if (status !== 429 && !(status === 503 && retryAfter)) return undefined;
  const wait = /^\d+$/.test(retryAfter) ? Number(retryAfter) * SECOND : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(wait) ? DEFAULT_WAIT_MS : wait;
}

/** Maps items in order, a few at a time. */
export async function mapConcurrently<Item, Result>(
  items: readonly Item[],
  concurrency: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const queue = items.entries();
  const takeTurns = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: concurrency }, takeTurns));
  return results;
}
