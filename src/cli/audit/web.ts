import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { isHtml, type Page, pageFromHeaders, readPage } from "../../analysis/inspect/page.ts";
import { fetchPage, fetchSiteFiles, PHONE, type SiteFiles } from "../../analysis/inspect/site.ts";
import { ownBytesOf, type SiteRobots } from "../../analysis/site-robots.ts";
import { discard } from "../../core/body.ts";
import { remember } from "../../core/collections.ts";
import { VERSION } from "../../core/platform.ts";
import { mediaTypeByName } from "../../core/policy/file-type.ts";
import { groupsFor } from "../../core/robots/match.ts";
import { parseRobots } from "../../core/robots/parse.ts";
import { SECOND, sleep } from "../../core/time.ts";
import { whyFetchFailed } from "../command.ts";
import { print } from "../terminal.ts";

const TOKEN = "crawlgate-audit";
/** It gets the page that a phone would, and the site's log shows who asked. It claims no crawler. */
const HEADERS = {
  "user-agent": `${PHONE} ${TOKEN}/${VERSION}`,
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

const publicFiles = new Map<string, Promise<SiteFiles>>();

/** An origin's robots.txt and tdmrep.json as the public gets them, fetched once. */
export function publicFilesOf(origin: string): Promise<SiteFiles> {
  return remember(publicFiles, origin, () => fetchSiteFiles(origin, { next: get, follow: get }));
}

/** `tagLines` is its `X-Robots-Tag` as it was sent, before `fetch` joined the lines. */
type ServedPage = Page & Readonly<{ tagLines?: readonly string[] }>;
type Exchange = Readonly<{
  request: { origin: string; path: string };
  response: { statusText: string; headers: unknown };
}>;

/** Only HTML is downloaded, since the headers of any other file are all that it says to crawlers. */
async function fetchHeadersFirst(url: URL): Promise<ServedPage> {
  let tagLines: string[] | undefined;
  const onHeaders = (message: unknown): void => {
    const { request, response } = message as Exchange;
    const { statusText, headers } = response;
    // HTTP/2 has no status text, and its lines are already joined here.
    if (request.origin + request.path === url.href && statusText && Array.isArray(headers))
      tagLines = headers.filter((_, at) => at % 2 && /^x-robots-tag$/i.test(headers[at - 1])).map(String);
  };
  subscribe("undici:request:headers", onHeaders);
  const page = await fetchPage(url, { next: headOrGet, follow: get }, async (response, signal) => {
    if (isHtml(response)) return readPage(response, signal);
    discard(response);
    return pageFromHeaders(response);
  }).finally(() => unsubscribe("undici:request:headers", onHeaders));
  return tagLines?.join(", ") === page.headers.get("x-robots-tag") ? { ...page, tagLines } : page;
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
  readonly #delay: number;
  #resumeAt = 0;
  #failuresInARow = 0;
  #whyStopped: string | undefined;

  constructor(origin: string, robots: SiteRobots) {
    const asked = groupsFor(parseRobots(ownBytesOf(robots)), { id: TOKEN })
      .groups.flatMap(({ extras }) => extras)
      .find(({ key }) => key === "crawl-delay");
    this.#delay = Math.min(Number.parseFloat(asked?.value ?? "") * SECOND || 0, MAX_WAIT_MS);
    if (this.#delay > 0)
      print(process.stderr, [
        `${origin} has a Crawl-delay, so it gets one request every ${this.#delay / SECOND} s. A robots.txt group for ${TOKEN} can set another.`,
      ]);
  }

  async fetch(url: URL): Promise<ServedPage> {
    for (let tries = 1; ; tries++) {
      while (Date.now() < this.#resumeAt && !this.#whyStopped) await sleep(this.#resumeAt - Date.now());
      if (this.#whyStopped) throw new Error(`the audit stopped asking, as ${this.#whyStopped}`);
      this.#resumeAt = Date.now() + this.#delay;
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
