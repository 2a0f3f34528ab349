import type { Verdict } from "../verify/verdict.ts";

/** What stands behind the gate: a site's server, or the rest of a Hono app. */
export interface Upstream {
  /** Answers a request for the site. A failure comes back as a response, never as a rejection. */
  readonly next: (request: Request, verdict?: Verdict) => Promise<Response>;
  /** Fetches where the site's robots.txt redirects to, or gives `undefined` if it cannot go there. */
  readonly follow: (request: Request, from: URL) => Promise<Response> | undefined;
}

const VERDICT = "crawlgate-verdict";
const CRAWLER = "crawlgate-crawler";

/** The request as the site should see it: with our verdict, and never with a client's own. */
export function withVerdict(request: Request, verdict: Verdict | undefined): Request {
  if (!verdict && !hasOwnVerdict(request.headers)) return request;
  const copy = new Request(request);
  const { headers } = copy;
  if (verdict) {
    headers.set(VERDICT, verdict.kind);
    headers.set(CRAWLER, verdict.crawler.id);
  } else {
    headers.delete(VERDICT);
    headers.delete(CRAWLER);
  }
  return copy;
}

function hasOwnVerdict(headers: Headers): boolean {
  return headers.has(VERDICT) || headers.has(CRAWLER);
}

export const VALIDATORS = ["if-none-match", "if-modified-since"];

export function withoutHeaders(request: Request, names: readonly string[], init?: RequestInit): Request {
  const copy = new Request(request, init);
  for (const name of names) copy.headers.delete(name);
  return copy;
}
