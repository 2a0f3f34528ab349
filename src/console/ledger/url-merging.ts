import { type KnownUrl, lastFetchedAt } from "../../core/known-url.ts";
import type { CrawlerFetch } from "../../gate/counting/counter.ts";

/** Even a sitemap that could fill the list leaves this share of it to what crawlers have just fetched. */
const SHARE_FOR_RECENT = 0.1;

/** The object has 128 MB of memory. This is reached before the number of URLs only if they average 500 characters. */
const MAX_CHARACTERS = 10_000_000;

/** Rules see neither the scheme nor the port, so those do not make another URL. */
export function urlKeyOf({ host, target }: Pick<KnownUrl, "host" | "target">): string {
  return host + target;
}

/** A fetch that crawlgate refused has no answer. It makes no URL known, and is noted on one that is. */
export function afterFetch(known: KnownUrl | undefined, fetch: CrawlerFetch): KnownUrl | undefined {
  const { crawler, at, origin, host, target, status, answer } = fetch;
  const { marks = "", mediaType = "", ...more } = answer ?? {};
  const seen: KnownUrl = { origin, host, target, fetches: {}, mediaType, ...more };
  const url = known ?? (answer && seen);
  if (!url) return undefined;
  const earlier = url.fetches[crawler];
  const isSecure = url.origin.startsWith("https:");
  // A redirect from http to https says nothing about the page itself.
  const isUpgrade = isSecure && origin.startsWith("http:") && status >= 300 && status < 400 && status !== 304;
  if (isUpgrade || at < (earlier?.at ?? 0)) return url;
  // A refusal or a 304 leaves the crawler with the marks that it had.
  const keepsMarks = !answer || (status === 304 && (earlier !== undefined || mediaType !== url.mediaType));
  const notTheFile = status >= 300 && status !== 304 ? { status, mediaType } : undefined;
  return {
    // An error page or a 304 does not show what the file is.
    ...(status < 300 ? seen : url),
    origin: isSecure || url.listedAt !== undefined ? url.origin : origin,
    listedAt: url.listedAt,
    fetches: {
      ...url.fetches,
      [crawler]: keepsMarks ? { marks: "", ...earlier, at, status } : { at, status, marks, notTheFile },
    },
  };
}

/** The URLs to keep: those fetched last, then the sitemap's, then the rest by how lately they were fetched. */
export function keptUrls(urls: readonly KnownUrl[], most: number, fetchedSince: number): KnownUrl[] {
  const dated = urls
    .map((url) => ({ url, at: lastFetchedAt(url) }))
    .filter(({ url, at }) => url.listedAt !== undefined || at > fetchedSince);
  const lengthOf = (url: KnownUrl): number => url.host.length + url.target.length;
  if (dated.length <= most && urls.reduce((sum, url) => sum + lengthOf(url), 0) <= MAX_CHARACTERS)
    return dated.map(({ url }) => url);
  const newestFirst = dated.sort((a, b) => b.at - a.at);
  const recent = newestFirst.slice(0, most * SHARE_FOR_RECENT).filter(({ at }) => at > 0);
  const inOrder = new Set([
    ...recent,
    ...newestFirst.filter(({ url }) => url.listedAt !== undefined),
    ...newestFirst,
  ]);
  let characters = 0;
  return [...inOrder].slice(0, most).flatMap(({ url }) => {
    characters += lengthOf(url);
    return characters <= MAX_CHARACTERS ? [url] : [];
  });
}
