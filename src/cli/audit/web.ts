import { isHtml, type Page, pageFromHeaders, readPage } from "../../analysis/inspect/page.ts";
import { fetchPage, PHONE } from "../../analysis/inspect/site.ts";
import { discard } from "../../core/body.ts";
import { VERSION } from "../../core/platform.ts";
import { mediaTypeByName } from "../../core/policy/file-type.ts";
import { SECOND, sleep } from "../../core/time.ts";
import type { Upstream } from "../../gate/upstream.ts";
import { whyFetchFailed } from "../command.ts";

/** It gets the page that a phone would, and the site's log shows who asked. It claims no crawler. */
const HEADERS = {
  "user-agent": `${PHONE} crawlgate-audit/${VERSION}`,
  accept: "text/html,*/*",
  "accept-encoding": "gzip, br",
};

export function send(url: string, init: RequestInit): Promise<Response> {
  return fetch(url, { ...init, headers: HEADERS }).catch((error: unknown) => {
    throw new Error(whyFetchFailed(error));
  });
}

function get({ url, signal }: Request): Promise<Response> {
  return send(url, { signal, redirect: "manual" });
}

/** Any site, as the public reaches it. */
export const WEB: Upstream = { next: get, follow: get };

/** Only HTML is downloaded, since the headers of any other file are all that it says to crawlers. */
function fetchHeadersFirst(url: URL): Promise<Page> {
  return fetchPage(url, { ...WEB, next: headOrGet }, async (response, signal) => {
    if (isHtml(response)) return readPage(response, signal);
    discard(response);
    return pageFromHeaders(response);
  });
}

/** A URL whose name does not show a file gets GET at once, so that a page costs its server one request. */
async function headOrGet(request: Request): Promise<Response> {
  const { url, signal } = request;
  if (/html/.test(mediaTypeByName(new URL(url).pathname) ?? "html")) return get(request);
  const head = await send(url, { method: "HEAD", signal, redirect: "manual" });
  // Many servers answer HEAD with an error that GET does not get.
  const isEnough = head.status < 400 ? !isHtml(head) : head.status === 429 || head.headers.has("retry-after");
  return isEnough ? head : get(request);
}

const MAX_TRIES = 3;
const DEFAULT_WAIT_MS = 5 * SECOND;
const MAX_WAIT_MS = 60 * SECOND;
const MAX_FAILURES_IN_A_ROW = 10;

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
        if (++this.#failuresInARow === MAX_FAILURES_IN_A_ROW)
          this.#whyStopped = `${MAX_FAILURES_IN_A_ROW} fetches in a row had failed`;
        throw error;
      });
      this.#failuresInARow = 0;
      const wait = waitAskedBy(page);
      if (wait === undefined) return page;
      if (tries < MAX_TRIES && wait <= MAX_WAIT_MS)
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
