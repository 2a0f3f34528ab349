import type { Verdict } from "../core/verify/verdict.ts";

/** What stands behind the gate: a site's server, or the rest of a Hono app. */
export type Upstream = Readonly<{
  /** Answers a request for the site. A failure comes back as a response, never as a rejection. */
  next: (request: Request, verdict?: Verdict) => Promise<Response>;
  /** Fetches where the site's robots.txt redirects to, or gives `undefined` if it cannot go there. */
  follow: (request: Request, from: URL) => Promise<Response> | undefined;
  /** `next` can be called only once for a request, as in a Hono app. */
  isAskedOnce?: true;
}>;

const VERDICT = "crawlgate-verdict";
const CRAWLER = "crawlgate-crawler";
export const SECRET = "crawlgate-secret";
/** Servers hand `Crawlgate_Verdict` and `Crawlgate.Verdict` to an app under the same name as the real header. */
const OWN_HEADER = /^crawlgate[\W_](?:verdict|crawler|secret)$/;

/**
 * Ends the user agent when the dashboard fetches the site from another host, such as workers.dev. That fetch passes
 * through the site's Route, and needs the site's own answer. Anyone may send it: marks hide nothing from a person.
 */
export const WANTS_NO_MARKS = " crawlgate-unmarked";

/** The request as the site should see it: with our verdict, and never with a client's own copy of our headers. */
export function withVerdict(request: Request, verdict: Verdict | undefined): Request {
  const forged = namesLike(OWN_HEADER, request.headers);
  if (!verdict && forged.length === 0) return request;
  const copy = withoutHeaders(request, forged);
  if (verdict) {
    const { headers } = copy;
    headers.set(VERDICT, verdict.kind);
    headers.set(CRAWLER, verdict.crawler.id);
  }
  return copy;
}

export function namesLike(pattern: RegExp, headers: Headers): string[] {
  return [...headers.keys()].filter((name) => pattern.test(name));
}

/** A WebSocket is no document, and the runtime cannot copy a response with a status such as 999. */
export function canBeCopied({ status }: Response): boolean {
  return status >= 200 && status <= 599;
}

export const VALIDATORS = ["if-none-match", "if-modified-since"];
/** The headers that let the site answer with less than the whole response. */
export const CONDITIONS = [...VALIDATORS, "if-match", "if-unmodified-since", "if-range", "range"];
/** The headers that describe the origin's own bytes, and are false of a body that has been added to. */
export const OF_THE_BYTES = [
  "content-length",
  "accept-ranges",
  "content-digest",
  "repr-digest",
  "digest",
  "content-md5",
];

export function withoutHeaders(request: Request, names: readonly string[], init?: RequestInit): Request {
  const copy = new Request(request, init);
  for (const name of names) copy.headers.delete(name);
  return copy;
}

/** A CDN obeys these in place of Cache-Control. */
const CDN_HEADERS = ["cdn-cache-control", "cloudflare-cdn-cache-control", "surrogate-control"];

/** Makes this Cache-Control the only word on how a response may be cached. */
export function overrideCaching(headers: Headers, cacheControl: string): void {
  headers.set("cache-control", cacheControl);
  for (const name of CDN_HEADERS) headers.delete(name);
}

export function isRead({ method }: Request): boolean {
  return method === "GET" || method === "HEAD";
}
