import type { Context } from "hono";
import { BUILT_IN, type Catalogue, type CrawlerId } from "../core/crawlers/catalogue.ts";
import type { Crawler, Purpose } from "../core/crawlers/crawler.ts";
import type { Verdict } from "../core/verify/verdict.ts";
import { overrideCaching } from "./upstream.ts";

/** A built-in crawler's id, which an editor completes, or the id of one of the policy's own. */
export type AnyCrawlerId = CrawlerId | (string & {});

/** The crawler behind each request that `isVerifiedCrawler` may answer yes for. */
const provenCrawlers = new WeakMap<Context, Crawler>();

/**
 * Whether the request is from a verified crawler with one of these purposes or ids. It is never true for a crawler
 * that the public can send to a URL, such as Google-InspectionTool or ChatGPT-User, even when that one is named.
 *
 * Once it has answered yes, the response is `Cache-Control: private, no-store`, whatever the app sets later.
 * Call it before the response starts to stream.
 *
 * @example
 * app.get("/articles/:slug", (c) => c.html(isVerifiedCrawler(c, "search") ? wholeArticle : firstParagraph));
 */
export function isVerifiedCrawler(
  c: Context,
  ...purposesOrIds: readonly [Purpose | AnyCrawlerId, ...(Purpose | AnyCrawlerId)[]]
): boolean {
  const crawler = provenCrawlers.get(c);
  if (!crawler) return false;
  const names = purposesOrIds.map((name) => name.toLowerCase());
  if (!names.includes(crawler.purpose) && !names.includes(crawler.id)) return false;
  keepOutOfCaches(c);
  return true;
}

/** Tells `isVerifiedCrawler` the verdict on this request. */
export function recordVerdict(c: Context, verdict: Verdict, catalogue: Catalogue): void {
  if (verdict.kind === "verified" && !isSteerable(verdict, catalogue)) provenCrawlers.set(c, verdict.crawler);
}

function isSteerable({ crawler, evidence: { feed } }: Verdict, { feeds }: Catalogue): boolean {
  // A policy can give a built-in crawler another purpose, but that does not change who can send it.
  if (crawler.isSteerable || BUILT_IN.crawlers.get(crawler.id)?.isSteerable) return true;
  // A list of an operator's whole network also holds the addresses that fetch for its users.
  return feed?.result === "yes" && feed.feed !== undefined && feeds.get(feed.feed)?.isSteerable === true;
}

const PRIVATE = "private, no-store";

/**
 * Setting the header once is not enough, since a handler or a middleware can replace it before a cache looks.
 * Every cache middleware, and Hono itself, takes the response from `c.res`, so the headers are set on each read.
 */
function keepOutOfCaches(c: Context): void {
  c.header("cache-control", PRIVATE);
  const prototype: object = Object.getPrototypeOf(c);
  Object.defineProperty(c, "res", {
    configurable: true,
    get(): Response {
      const response: Response = Reflect.get(prototype, "res", c);
      overrideCaching(response.headers, PRIVATE);
      return response;
    },
    set(response: Response | undefined): void {
      // The headers of a fetched response cannot be changed, and those of a copy can.
      Reflect.set(prototype, "res", response && new Response(response.body, response), c);
    },
  });
}
